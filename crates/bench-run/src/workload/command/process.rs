//! One run of a command.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;

use bench_format::digest::Digest;
use bench_format::fixed_time::FixedTime;
use bench_format::ids::CellId;
use bench_format::limits;
use bench_format::metric::Metric;
use bench_format::plan::command::Command;
use bench_format::run::Incident;
use bench_format::schedule::Turn;
use bench_harness::signs;

use super::extract::Extractor;
use crate::base::error::{AtPath, Error};
use crate::linux::supervisor::{Job, Output};
use crate::measure::executor::{Executor, ask_for_iterations};
use crate::measure::launch::Paths;
use crate::measure::outputs;
use crate::measure::seen::Seen;

#[derive(Default)]
pub struct Commands(HashMap<CellId, Prepared>);

/// What a cell's first run leaves for the others.
struct Prepared {
    job: Job,
    extractors: Vec<Extractor>,
    fixed_time: Option<FixedTime>,
}

fn reads_output(command: &Command) -> bool {
    !command.extract.is_empty() || command.server.is_some()
}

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
        let (launcher, prepared) = (
            executor.launcher,
            self.0.get_mut(&turn.cell).expect("it has just run"),
        );
        let looks = std::mem::take(&mut prepared.job.shows_stdout);
        if !seen.ended_as_expected(&launcher.plan.subject_of(turn.cell).expect) {
            return Ok(());
        }
        let stdout = match &prepared.job.output {
            Output::Saved(path) if looks || reads_output(command) => {
                let mut bytes = Vec::new();
                File::open(path)
                    .and_then(|file| file.take(limits::OUTPUT_BYTES).read_to_end(&mut bytes))
                    .doing("read", path)?;
                String::from_utf8_lossy(&bytes).into()
            }
            _ => std::mem::take(&mut seen.observation.stdout_head),
        };
        if looks {
            let in_output = || {
                signs::in_output(&stdout)
                    .or_else(|| signs::in_output(&seen.observation.stderr_tail))
            };
            prepared.fixed_time = in_output()
                .or_else(|| FixedTime::of_words(prepared.job.argv.iter().map(String::as_str)));
        }
        let is_own_harness = seen.report.names_benchmarks && !command.is_no_harness;
        seen.fixed_time = if is_own_harness {
            Some(FixedTime::Own)
        } else {
            prepared.fixed_time
        };
        if reads_output(command)
            && let Err(cause) = read_output(&prepared.extractors, &stdout, seen)
        {
            seen.fault(Incident::NoResult, cause);
        }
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
        let Prepared { job, .. } = self.0.entry(cell).or_insert_with(|| {
            let mut job = launcher.timed(cell, &command.line, Paths::default());
            if keeps_stdout || reads_output(command) {
                job.output = Output::Saved(launcher.output_file());
            }
            job.copy_to = executor.logs.of_phase(cell);
            let mut metrics = launcher
                .plan
                .gated_metrics(cell)
                .chain(&launcher.plan.protocol.rank);
            job.shows_stdout = !command.is_no_harness && metrics.any(Metric::grows_with_duration);
            Prepared {
                job,
                extractors: Extractor::all(command).expect("they have been checked"),
                fixed_time: None,
            }
        });
        executor.drop_page_cache(cell)?;
        seen.observation = executor.supervisor.run(job)?;
        if reads_output(command) && seen.observation.incident.is_none() {
            let path = launcher.output_file();
            seen.observation.stdout_sha256 = Some(
                File::open(&path)
                    .and_then(Digest::of_reader)
                    .doing("read", &path)?
                    .0,
            );
        }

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

fn read_output(extractors: &[Extractor], stdout: &str, seen: &mut Seen) -> Result<(), String> {
    let observation = &seen.observation;
    let outputs = [stdout, &observation.stderr_tail];
    if let Some(line) = outputs.into_iter().find_map(signs::failed_requests) {
        return Err(format!("some requests failed: {line}"));
    }
    if extractors.is_empty() {
        return Ok(());
    }
    if observation.stdout_bytes > limits::OUTPUT_BYTES {
        return Err(format!(
            "`extract` reads at most {} MiB of stdout",
            limits::OUTPUT_BYTES >> 20
        ));
    }
    // Of a long stderr only the end is kept, in which a match need not be the only one.
    let is_whole = observation.stderr_tail.len() as u64 >= observation.stderr_bytes;
    let outputs = [stdout, if is_whole { outputs[1] } else { "" }];
    extractors
        .iter()
        .try_for_each(|extractor| extractor.take(outputs, &mut seen.report.metrics))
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
