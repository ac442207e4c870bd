//! Deals a plan's cells to shards. It is frozen for each format version.

use typed_index_collections::TiVec;

use super::protocol::Layout;
use super::whole::Plan;
use crate::ids::{CellId, CheckId};
use crate::run::{Shard, Weights, weights_of};

/// Those of `cells` that fall to other shards. Every shard has each `sliced` cell.
pub(super) fn cells_of_others(
    plan: &Plan,
    cells: impl Iterator<Item = CellId>,
    checks: &[CheckId],
    shard: Shard,
    weights: Option<&Weights>,
) -> Vec<CellId> {
    let mut dealt: Vec<_> = cells
        .filter(|&cell| !plan.subject_of(cell).workload.is_sliced())
        .collect();
    let durations: Vec<_> = dealt
        .iter()
        .map(|&cell| *weights?.cell_ns.get(usize::from(cell))?)
        .collect();

    let mut groups = Groups::of(plan, checks);
    let mut by_leader = vec![0; plan.cells.len()];
    for (&cell, weight) in dealt.iter().zip(weights_of(&durations)) {
        by_leader[usize::from(groups.leader(cell))] += weight;
    }
    let is_ours = shard.deal(&by_leader);
    dealt.retain(|&cell| !is_ours[usize::from(groups.leader(cell))]);
    dealt
}

/// Cells that must share a host: those that a gate or an answer compares, a codec's two halves,
/// and all phases. Each cell points to an earlier one of its group, or to itself.
struct Groups(TiVec<CellId, CellId>);

impl Groups {
    fn of(plan: &Plan, checks: &[CheckId]) -> Self {
        let mut groups = Self(plan.cells.keys().collect());
        match plan.protocol.layout {
            Layout::Phases => groups.0.fill(CellId::from(0)),
            Layout::Rounds(_) => {
                let compared = checks
                    .iter()
                    .map(|&check| plan.sides(check))
                    .filter_map(|sides| Some((sides.subject, sides.baseline?)));
                let answered = plan
                    .cells
                    .keys()
                    .filter_map(|cell| Some((cell, plan.cells[cell].answers_as()?)));
                let halves = plan.codecs.iter().map(|codec| (codec.encode, codec.decode));
                for (one, other) in compared.chain(answered).chain(halves) {
                    let (one, other) = (groups.leader(one), groups.leader(other));
                    groups.0[one.max(other)] = one.min(other);
                }
            }
        }
        groups
    }

    /// The first cell of the group.
    fn leader(&mut self, mut cell: CellId) -> CellId {
        while self.0[cell] != cell {
            self.0[cell] = self.0[self.0[cell]];
            cell = self.0[cell];
        }
        cell
    }
}
