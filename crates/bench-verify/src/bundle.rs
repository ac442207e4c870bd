//! A bundle whose seal and schemas hold, and whose samples have been replayed.

use std::collections::BTreeMap;

use bench_format::TiVec;
use bench_format::ids::{CellId, CheckId, CorpusId};
use bench_format::paired::Standing;
use bench_format::plan::PlanView;
use bench_format::run::{CorpusRecord, Run};

use crate::cell_runs::CellRuns;
use crate::seal::Sealed;

pub(crate) struct Bundle {
    pub sealed: Sealed,
    pub plan: PlanView,
    pub run: Run,
    pub cells: TiVec<CellId, CellRuns>,
    pub standings: BTreeMap<CheckId, Standing>,
}

impl Bundle {
    /// Stage 3 demands a record of each.
    pub fn corpus(&self, corpus: CorpusId) -> &CorpusRecord {
        &self.run.corpora[&self.plan.corpora[corpus].name]
    }

    /// The cells that had a run that was `ok`.
    pub fn cells_that_ran(&self) -> impl Iterator<Item = CellId> {
        self.plan
            .cells_run()
            .filter(|&cell| self.cells[cell].has_run())
    }

    pub fn advice_on_stderr(&self) -> String {
        format!(
            "its stderr is in {}.logs, beside the bundle where it was made",
            self.run.id
        )
    }

    pub fn advice_if_incomplete(&self) -> &'static str {
        let mut phases = self.run.phases.iter();
        if phases.any(|phase| phase.name == bench_format::run::PhaseName::SetUp && !phase.finished)
        {
            "fix the hook whose output bench-run printed, and run again"
        } else {
            "run again, to the end"
        }
    }
}
