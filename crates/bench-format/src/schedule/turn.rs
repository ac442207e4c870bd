//! One run that the schedule calls for.

use crate::ids::CellId;
use crate::plan::{Plan, PlanView};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub cell: CellId,
    /// From 1, among the warm-ups or among the samples.
    pub round: u32,
    pub warmup: bool,
    /// From 1, among all of the cell's runs.
    pub number: u64,
    /// The run is repeated, untimed, to count its instructions.
    pub is_counted: bool,
    /// The cell cannot run, and gets one `skipped` sample.
    pub skip: Option<Skip>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Skip {
    #[strum(to_string = "the runner may not drop the page cache")]
    CannotDropCache,
    #[strum(to_string = "an earlier run failed")]
    EarlierFailure,
    #[strum(to_string = "another subject's benchmarks could not be listed")]
    OthersUnlisted,
}

impl Turn {
    /// The last sample that the cell is sure to have, unless it fails or time runs out.
    pub fn is_earliest_stop(&self, plan: &PlanView) -> bool {
        !self.warmup && self.round == plan.counts(self.cell).earliest_stop
    }

    pub fn is_first(&self) -> bool {
        self.number == 1
    }

    /// `xz kafka encode, warm-up 1`.
    pub fn describe(&self, plan: &Plan) -> String {
        let kind = if self.warmup { "warm-up" } else { "round" };
        format!("{}, {kind} {}", plan.cells[self.cell].key, self.round)
    }
}
