//! Narrows a plan to one shard's cells.

use super::{Answer, Plan};
use crate::cases::Inventory;
use crate::cell::{self, Cell};
use crate::shard::{Shard, Weights, weights_of};
use crate::spec::Order;

impl Plan {
    /// Leaves only the cells of `shard`: its share of the groups, and every `sliced` cell.
    pub fn keep_shard(&mut self, shard: Shard, weights: Option<&Weights>) {
        let dealt: Vec<_> = self.cells_run().filter(|&cell| !self.subject_of(cell).sliced).collect();
        let durations: Vec<_> = dealt.iter().map(|&cell| *weights?.cell_ns.get(cell)?).collect();
        let leaders = self.leaders();
        let mut by_leader = vec![0; self.cells.len()];
        dealt
            .iter()
            .zip(weights_of(&durations))
            .for_each(|(&cell, weight)| by_leader[leaders[cell]] += weight);
        let is_ours = shard.deal(&by_leader);
        self.leave_out(dealt.into_iter().filter(|&cell| !is_ours[leaders[cell]]).collect());
        self.shard = Some(shard);
    }

    /// A suite that is given no case would run them all, so a cell with an empty slice is not run.
    pub fn leave_out_empty_slices(&mut self, inventories: &[Inventory]) {
        let empty = inventories.iter().filter(|inventory| inventory.slice == 0);
        let empty: std::collections::HashSet<_> = empty.map(|inventory| &inventory.cell).collect();
        let is_idle = |&cell: &usize| self.is_slice(cell) && empty.contains(&self.cells[cell].key);
        self.leave_out(self.cells_run().filter(is_idle).collect());
    }

    /// Whether other shards run this cell too, on other cases.
    pub fn is_slice(&self, cell: usize) -> bool {
        self.shard.is_some() && self.subject_of(cell).sliced
    }

    /// The cell as a verdict names it: a slice also says which one it is.
    pub fn label(&self, cell: usize) -> Cell {
        let key = self.cells[cell].key.clone();
        match self.shard.filter(|_| self.is_slice(cell)) {
            Some(shard) => key.with(cell::SHARD, &shard.to_string()),
            None => key,
        }
    }

    fn leave_out(&mut self, cells: Vec<usize>) {
        if cells.is_empty() {
            return;
        }
        for cell in cells {
            let cell = &mut self.cells[cell];
            (cell.warmups, cell.least_samples, cell.most_samples) = (0, 0, 0);
        }
        self.checks.retain(|check| self.cells[check.cell].most_samples > 0);
        self.index_checks();
    }

    /// By cell: the first of those that it must share a host with. Those are the cells that a gate
    /// or an answer compares, a codec's two halves, and all phases.
    fn leaders(&self) -> Vec<usize> {
        if self.spec.protocol.order == Order::Sequential {
            return vec![0; self.cells.len()];
        }
        let compared = self.checks.iter().filter_map(|check| Some((check.cell, check.baseline?)));
        let tied = self.cells.iter().enumerate().map(|(index, cell)| match cell.answer {
            Some(Answer::SameAs(canonical)) => (index, canonical),
            _ => (index, self.with_partner(index).start),
        });
        let mut leaders: Vec<_> = (0..self.cells.len()).collect();
        for pair in compared.chain(tied) {
            let [a, b] = [pair.0, pair.1].map(|cell| leader(&mut leaders, cell));
            leaders[a.max(b)] = a.min(b);
        }
        (0..self.cells.len()).map(|cell| leader(&mut leaders, cell)).collect()
    }
}

fn leader(leaders: &mut [usize], mut cell: usize) -> usize {
    while leaders[cell] != cell {
        leaders[cell] = leaders[leaders[cell]];
        cell = leaders[cell];
    }
    cell
}
