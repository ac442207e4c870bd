//! The part of a plan that one run covers, after `--gates` and `--shard`.

use std::collections::HashSet;
use std::ops::{Deref, RangeInclusive};
use std::sync::Arc;

use typed_index_collections::TiVec;

use super::cells::Work;
use super::checks::Check;

use super::run_counts::{self, RunCounts};
use super::shards;
use super::whole::Plan;
use crate::cell::{self, Cell};
use crate::fault::Fault;
use crate::ids::{CellId, CheckId};
use crate::metric::Metric;
use crate::run::{Inventory, Shard, Weights};

#[derive(Clone)]
pub struct PlanView {
    plan: Arc<Plan>,
    shard: Option<Shard>,
    checks: Vec<CheckId>,
    /// Those that read each cell, as subject or as baseline.
    checks_of: TiVec<CellId, Vec<CheckId>>,
    counts: TiVec<CellId, RunCounts>,
    pub(super) has_data_formats: bool,
}

impl Deref for PlanView {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl PlanView {
    /// `gates` names those to run; `None` is all of them.
    pub(crate) fn new(plan: Plan, gates: Option<&[String]>) -> Result<Self, Fault> {
        plan.require_gates(gates.unwrap_or_default())
            .map_err(|message| Fault::at(&[], message))?;
        let is_chosen = |id| gates.is_none_or(|gates| gates.contains(id));
        let checks: Vec<_> = plan
            .all_checks
            .keys()
            .filter(|&check| is_chosen(&plan.gate_of(check).id))
            .collect();
        let mut checks_of: TiVec<CellId, _> = plan.cells.iter().map(|_| Vec::new()).collect();
        for &check in &checks {
            plan.sides(check)
                .cells()
                .for_each(|cell| checks_of[cell].push(check));
        }
        // A run that could pass as a whole must run every cell, since any of them could fail.
        let only_gated = plan
            .gates
            .iter()
            .any(|gate| !gate.advisory && !is_chosen(&gate.id));
        Ok(Self {
            counts: run_counts::allot(&plan, &checks_of, only_gated)?,
            has_data_formats: plan.codecs.iter().any(|codec| codec.level.is_some()),
            plan: plan.into(),
            shard: None,
            checks,
            checks_of,
        })
    }

    /// Only the cells of `shard`.
    pub fn for_shard(&self, shard: Shard, weights: Option<&Weights>) -> Self {
        let others = shards::cells_of_others(self, self.cells_run(), &self.checks, shard, weights);
        Self {
            shard: Some(shard),
            ..self.without(others)
        }
    }

    /// A suite that is given no case would run them all, so a cell with an empty slice is not run.
    pub fn without_empty_slices(&self, inventories: &[Inventory]) -> Self {
        let empty: HashSet<_> = inventories
            .iter()
            .filter(|inventory| inventory.slice == 0)
            .map(|inventory| &inventory.cell)
            .collect();
        self.without(
            self.cells_run()
                .filter(|&cell| self.is_slice(cell) && empty.contains(&self.cells[cell].key)),
        )
    }

    /// Cells that a check compares are only ever left out together.
    fn without(&self, cells: impl IntoIterator<Item = CellId>) -> Self {
        let mut view = self.clone();
        for cell in cells {
            view.counts[cell] = RunCounts::default();
            view.checks_of[cell].clear();
        }
        view.checks
            .retain(|&check| view.counts[self.sides(check).subject].most_samples > 0);
        view
    }

    pub fn shard(&self) -> Option<Shard> {
        self.shard
    }

    pub fn is_run(&self, cell: CellId) -> bool {
        self.counts[cell].most_samples > 0
    }

    pub fn cells_run(&self) -> impl Iterator<Item = CellId> {
        self.cells.keys().filter(|&cell| self.is_run(cell))
    }

    /// The cells that are run, and whose benchmarks are not cells yet.
    pub fn harnesses(&self) -> impl Iterator<Item = CellId> {
        self.cells_run()
            .filter(|&cell| matches!(self.cells[cell].work, Work::Harness(_)))
    }

    pub fn counts(&self, cell: CellId) -> RunCounts {
        self.counts[cell]
    }

    /// The fewest and the most runs, warm-ups included, if none fails.
    pub fn total_runs(&self) -> RangeInclusive<u64> {
        let total = |samples: fn(&RunCounts) -> u32| {
            self.counts
                .iter()
                .map(|counts| u64::from(counts.warmups) + u64::from(samples(counts)))
                .sum()
        };
        total(|counts| counts.earliest_stop)..=total(|counts| counts.most_if_quick)
    }

    pub fn checks(&self) -> impl Iterator<Item = (CheckId, &Check)> {
        self.checks
            .iter()
            .map(|&check| (check, &self.all_checks[check]))
    }

    pub fn checks_of(&self, cell: CellId) -> &[CheckId] {
        &self.checks_of[cell]
    }

    /// Whether other shards run this cell too, on other cases.
    pub fn is_slice(&self, cell: CellId) -> bool {
        self.shard.is_some() && self.subject_of(cell).workload.is_sliced()
    }

    /// The cell as a verdict names it: a slice also says which one it is.
    pub fn label(&self, cell: CellId) -> Cell {
        let key = self.cells[cell].key.clone();
        match self.shard {
            Some(shard) if self.is_slice(cell) => key.with(cell::SHARD, &shard.to_string()),
            _ => key,
        }
    }

    pub fn gated_metrics(&self, cell: CellId) -> impl Iterator<Item = &Metric> {
        self.checks_of[cell]
            .iter()
            .filter_map(|&check| self.gate_of(check).rule.metric())
    }

    /// Whether a gate or the ranking reads this metric of the cell.
    pub fn reads(&self, cell: CellId, metric: &Metric) -> bool {
        self.gated_metrics(cell)
            .chain(&self.protocol.rank)
            .any(|read| read == metric)
    }
}
