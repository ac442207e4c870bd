//! One run of a command.

use std::collections::HashMap;
use std::fs;

use bench_format::ids::CellId;
use bench_format::plan::command::Command;
use bench_format::schedule::Turn;

use crate::base::error::{AtPath, Error};
use crate::linux::supervisor::{Job, Output};
use crate::measure::executor::{Executor, ask_for_iterations};
use crate::measure::launch::Paths;
use crate::measure::outputs;
use crate::measure::seen::Seen;

/// Each cell's job, made at its first run.
#[derive(Default)]
pub struct Commands(HashMap<CellId, Job>);

impl Commands {
    pub fn run(
        &mut self,
        executor: &mut Executor,
        turn: Turn,
        command: &Command,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        self.run_process(executor, turn, command, seen)?;
        executor.read_report(None, seen);
        Ok(())
    }

    /// Leaves the report unread.
    pub fn run_process(
        &mut self,
        executor: &mut Executor,
        turn: Turn,
        command: &Command,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        let (launcher, cell) = (executor.launcher, turn.cell);
        let keeps_stdout = launcher.plan.cells[cell].keeps_stdout();
        let job = self.0.entry(cell).or_insert_with(|| {
            let mut job = launcher.timed(cell, &command.line, Paths::default());
            if keeps_stdout {
                job.output = Output::Saved(launcher.output_file());
            }
            job.copy_to = executor.logs.of_phase(cell);
            job
        });
        executor.drop_page_cache(cell)?;
        seen.observation = executor.supervisor.run(job)?;

        if keeps_stdout && seen.observation.incident.is_none() {
            let path = launcher.output_file();
            seen.observation.stdout_sha256 = outputs::digest_of(&path)?;
            if launcher.plan.counts_tokens(cell)
                && turn.is_first()
                && seen.observation.stdout_sha256.is_some()
            {
                seen.tokens = bench_data::count_tokens(&fs::read(&path).doing("read", &path)?);
            }
        }
        Ok(())
    }
}

pub fn iterate(
    executor: &mut Executor,
    cell: CellId,
    command: &Command,
    count: u32,
    seen: &mut Seen,
) -> Result<(), Error> {
    let mut job = executor
        .launcher
        .timed(cell, &command.line, Paths::default());
    ask_for_iterations(&mut job, count);
    executor.drop_page_cache(cell)?;
    seen.observation = executor.supervisor.run(&job)?;
    executor.read_report(None, seen);
    Ok(())
}
