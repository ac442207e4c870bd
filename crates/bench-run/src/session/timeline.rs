//! The runner's own phases, timed.

use std::fs;
use std::path::Path;

use bench_format::run::{PhaseName, RunnerPhase};

use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::linux::clock::now_ns;

pub struct Timeline<'a> {
    pub epoch_ns: u64,
    pub phases: Vec<RunnerPhase>,
    progress: &'a Progress,
}

impl<'a> Timeline<'a> {
    pub fn start(progress: &'a Progress) -> Self {
        Self {
            epoch_ns: now_ns(),
            phases: Vec::new(),
            progress,
        }
    }

    pub fn time<T>(
        &mut self,
        name: PhaseName,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = now_ns();
        self.progress.doing(&name.to_string());
        let result = work();
        let (start_ns, wall_ns) = (start - self.epoch_ns, now_ns() - start);
        self.phases.push(RunnerPhase {
            name,
            start_ns,
            wall_ns,
            finished: result.is_ok(),
        });
        result
    }

    pub fn announce(&self) {
        self.progress.step(
            &self
                .phases
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        );
    }

    /// For a run that ends with no bundle to hold them. A refusal that left no log ran nothing.
    pub fn keep_with(&self, logs: &Path, error: &Error) {
        if logs.exists() || !matches!(error, Error::Refused(_)) {
            self.announce();
            let json = serde_json::json!(self.phases).to_string();
            fs::create_dir_all(logs)
                .and_then(|()| fs::write(logs.join("phases.json"), json))
                .ok();
        }
    }
}
