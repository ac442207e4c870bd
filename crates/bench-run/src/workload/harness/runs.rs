//! One run of a benchmark. The first of a batch starts the process, and the others take their results from it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use bench_format::IndexMap;
use bench_format::cell::BENCHMARK;
use bench_format::ids::CellId;
use bench_format::plan::PlanView;
use bench_format::run::Incident;
use bench_harness::{Harness, Outcome, Pace, Program};

use super::host::{Failure, empty_scratch, job_of, scratch_folder, stdout_of};
use crate::base::error::{AtPath, Error};
use crate::linux::supervisor::{Job, Observation, Supervisor};
use crate::measure::executor::Executor;
use crate::measure::launch::Launcher;
use crate::measure::seen::Seen;

/// Of the stdout of a process that failed. Harnesses print their errors there.
const LINES_SHOWN: usize = 30;

pub(super) struct Benchmark {
    /// Its place among the side's.
    pub program: usize,
    /// As the harness has it.
    pub name: String,
    pub pace: Pace,
}

#[derive(Default)]
pub struct Harnesses {
    sides: HashMap<CellId, (Vec<Program>, IndexMap<String, Benchmark>)>,
    pub(super) failures: HashMap<CellId, Failure>,
    /// The cells of the next process.
    due: Vec<CellId>,
    /// What the last process gave the cells that have not had their turn.
    waiting: HashMap<CellId, Seen>,
}

fn batch_of(plan: &PlanView, cell: CellId) -> Option<(CellId, &str)> {
    plan.cells[cell]
        .benchmark()
        .map(|benchmark| (benchmark.harness, benchmark.batch.as_str()))
}

fn harness_of(plan: &PlanView, cell: CellId) -> &'static dyn Harness {
    bench_harness::of(
        plan.subject_of(cell)
            .workload
            .harness()
            .expect("it is a harness's cell")
            .kind,
    )
}

impl Harnesses {
    pub(super) fn add(
        &mut self,
        cell: CellId,
        programs: Vec<Program>,
        benchmarks: IndexMap<String, Benchmark>,
    ) {
        self.sides.insert(cell, (programs, benchmarks));
    }

    pub fn programs(&self, launcher: Launcher, cell: CellId) -> impl Iterator<Item = PathBuf> {
        let programs = self
            .sides
            .get(&cell)
            .into_iter()
            .flat_map(|(programs, _)| programs);
        programs.map(move |program| job_of(launcher, cell, &program.call).program)
    }

    /// The run of a harness that could not be listed.
    pub fn record_failure(&self, cell: CellId, seen: &mut Seen) {
        let Failure { incident, cause } = &self.failures[&cell];
        seen.fault(*incident, cause);
    }

    /// Before each run. `rest_of_round` starts with the cell that is due.
    pub fn look_ahead(&mut self, plan: &PlanView, rest_of_round: impl Iterator<Item = CellId>) {
        let mut cells = rest_of_round.peekable();
        let first = cells.peek().filter(|cell| !self.waiting.contains_key(cell));
        if let Some(batch) = first.and_then(|&cell| batch_of(plan, cell)) {
            self.due = cells
                .take_while(|&cell| batch_of(plan, cell) == Some(batch))
                .collect();
        }
    }

    pub fn run(
        &mut self,
        executor: &mut Executor,
        cell: CellId,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        if !self.waiting.contains_key(&cell) {
            self.run_due(executor)?;
        }
        let own = self.waiting.remove(&cell).expect("the cell was due");
        *seen = Seen {
            input_sha256: seen.input_sha256,
            beside_server: seen.beside_server,
            ..own
        };
        Ok(())
    }

    fn run_due(&mut self, executor: &mut Executor) -> Result<(), Error> {
        let (launcher, cells) = (executor.launcher, std::mem::take(&mut self.due));
        let (job, names) = self.job(launcher, &cells)?;
        let process = executor.supervisor.run(&job)?;
        let stdout = stdout_of(launcher);
        let mut results =
            harness_of(launcher.plan, cells[0]).read(&names, &stdout, &scratch_folder(launcher));
        let ending = || Observation {
            exit_code: process.exit_code,
            signal: process.signal,
            incident: process.incident,
            ..Observation::default()
        };
        let has_succeeded = process.incident.is_none() && process.exit_code == Some(0);
        let printed = || {
            let lines: Vec<_> = stdout.lines().collect();
            format!(
                "{}\n{}",
                lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n"),
                process.stderr_tail
            )
        };

        let mut waiting = HashMap::new();
        for (&cell, name) in cells.iter().zip(names) {
            let mut seen = Seen {
                observation: ending(),
                shares_process: true,
                ..Seen::default()
            };
            match results.as_mut().map(|results| results.remove(name)) {
                _ if !has_succeeded => seen.observation.stderr_tail = printed(),
                Ok(Some(Outcome::Measured(measurement))) => {
                    (seen.timing, seen.report.metrics) = (measurement.timing, measurement.metrics)
                }
                Ok(Some(Outcome::Failed(cause))) => seen.fault(Incident::NoResult, cause),
                Ok(Some(Outcome::Skipped)) => seen.fault(
                    Incident::NoResult,
                    "the harness skipped it, though it ran it before",
                ),
                Ok(None) => seen.fault(
                    Incident::NoResult,
                    format!("{}the harness gave no result for it", printed()),
                ),
                Err(cause) => seen.fault(Incident::NoResult, format!("{}{cause}", printed())),
            }
            waiting.insert(cell, seen);
        }
        if let Some(Seen { observation, .. }) = waiting.get_mut(&cells[0]) {
            let stderr_tail = std::mem::take(&mut observation.stderr_tail);
            *observation = Observation {
                incident: observation.incident,
                stderr_tail,
                ..process
            };
        }
        self.waiting = waiting;
        Ok(())
    }

    /// For cells of one batch, with the harness's names for them.
    fn job(&self, launcher: Launcher, cells: &[CellId]) -> Result<(Job, Vec<&str>), Error> {
        let plan = launcher.plan;
        let (programs, benchmarks) = &self.sides[&plan.origin_of(cells[0])];
        let benchmark =
            |cell: CellId| &benchmarks[plan.cells[cell].key.get(BENCHMARK).unwrap_or_default()];
        let names: Vec<_> = cells
            .iter()
            .map(|&cell| benchmark(cell).name.as_str())
            .collect();
        let (first, scratch) = (benchmark(cells[0]), empty_scratch(launcher)?);
        let call =
            harness_of(plan, cells[0]).call(&programs[first.program], &names, first.pace, &scratch);
        Ok((
            job_of(launcher, cells[0], &call.doing("write in", &scratch)?),
            names,
        ))
    }

    /// Runs each of the harness's benchmarks that is among `succeeded` once more. Returns the first process that fails, or else the last.
    pub fn run_again(
        &self,
        launcher: Launcher,
        supervisor: &mut Supervisor,
        harness: CellId,
        succeeded: &BTreeSet<CellId>,
    ) -> Result<Observation, Error> {
        let plan = launcher.plan;
        let cells: Vec<_> = succeeded
            .iter()
            .copied()
            .filter(|&cell| plan.origin_of(cell) == harness)
            .collect();
        let mut observation = Observation::default();
        for batch in cells.chunk_by(|&a, &b| batch_of(plan, a) == batch_of(plan, b)) {
            observation = supervisor.run(&self.job(launcher, batch)?.0)?;
            if observation.incident.is_some() || observation.exit_code != Some(0) {
                break;
            }
        }
        Ok(observation)
    }
}
