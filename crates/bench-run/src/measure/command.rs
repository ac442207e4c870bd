//! One run of a subject that is a command.

use bench_format::spec::Command;

use super::{Measurer, Seen};
use crate::error::{AtPath, Error};
use crate::launch::Paths;
use crate::supervisor::Output;

impl Measurer<'_> {
    pub(super) fn run_command(
        &mut self,
        cell: usize,
        command: &Command,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        let plan = self.launcher.plan();
        let answer = plan.cells[cell].keeps_output.then(|| self.output_file());
        let mut job =
            self.jobs[cell].take().unwrap_or_else(|| self.launcher.timed(cell, command, Paths::default()));
        if let Some(path) = &answer {
            job.output = Output::Saved(path.clone());
        }
        job.copy_to = self.phase_log(cell);
        self.cool(cell)?;
        match self.slices.contains_key(&cell) {
            true => self.run_suite(cell, &job, seen)?,
            false => seen.observation = self.supervisor.run(&job)?,
        }
        self.jobs[cell] = Some(job);
        if let Some(path) = answer.filter(|_| seen.observation.incident.is_none()) {
            seen.observation.stdout_sha256 = Self::digest_of(&path)?;
            if plan.counts_tokens(cell)
                && !self.has_succeeded[cell]
                && seen.observation.stdout_sha256.is_some()
            {
                seen.tokens = bench_data::count_tokens(&std::fs::read(&path).doing("read", &path)?);
            }
        }
        self.read_report(None, seen);
        Ok(())
    }
}
