//! What each workload does in a run. The rest of the runner reaches them through [`Workloads`].

pub mod codec;
pub mod command;
pub mod harness;
pub mod suite;

use bench_format::ids::CellId;
use bench_format::plan::Work;
use bench_format::run::Sample;
use bench_format::schedule::Turn;

use self::codec::Codecs;
use self::command::Commands;
use self::harness::Harnesses;
use self::suite::Slices;
use crate::base::error::Error;
use crate::measure::executor::Executor;
use crate::measure::report::Reported;
use crate::measure::seen::Seen;

#[derive(Clone, Copy)]
pub enum Purpose {
    Sample(Turn),
    /// The untimed run that follows a sample, for this many iterations in one process.
    Iterations(u32),
}

/// What the workloads keep from one run to the next.
pub struct Workloads {
    commands: Commands,
    pub codecs: Codecs,
    slices: Slices,
    pub harnesses: Harnesses,
}

impl Workloads {
    pub fn new(slices: Slices, harnesses: Harnesses) -> Self {
        Self {
            harnesses,
            commands: Commands::default(),
            codecs: Codecs::default(),
            slices,
        }
    }

    pub fn run(
        &mut self,
        executor: &mut Executor,
        cell: CellId,
        purpose: Purpose,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        let plan = executor.launcher.plan;
        match (&plan.cells[cell].work, purpose) {
            (Work::Command(command), Purpose::Sample(turn)) => {
                self.commands.run(executor, turn, command, seen)
            }
            (Work::Command(command), Purpose::Iterations(count)) => {
                command::iterate(executor, cell, command, count, seen)
            }
            (&Work::Codec(codec, operation), Purpose::Sample(turn)) => {
                self.codecs.run(executor, turn, codec, operation, seen)
            }
            (&Work::Codec(codec, operation), Purpose::Iterations(count)) => {
                self.codecs.iterate(executor, codec, operation, count, seen)
            }
            (&Work::Suite(suite), Purpose::Sample(turn)) => {
                let command = &plan.suites[suite].suite.command;
                suite::run(
                    executor,
                    &mut self.commands,
                    turn,
                    command,
                    &self.slices[&suite],
                    seen,
                )
            }
            (Work::Benchmark(_), _) => self.harnesses.run(executor, cell, seen),
            (Work::Harness(_), _) => {
                self.harnesses.record_failure(cell, seen);
                Ok(())
            }
            (Work::Suite(_), Purpose::Iterations(_)) => unreachable!("a suite has no iterations"),
        }
    }

    /// Puts into the bundle what it keeps of a run, now that the outcome is known.
    pub fn keep(
        &mut self,
        executor: &Executor,
        turn: Turn,
        sample: &Sample,
        cases: &[Reported],
    ) -> Result<(), Error> {
        match executor.launcher.plan.cells[turn.cell].work {
            Work::Command(_) | Work::Harness(_) | Work::Benchmark(_) => {}
            Work::Codec(..) => self.codecs.keep_new_store(executor, sample)?,
            Work::Suite(_) => suite::keep_results(executor, turn, cases)?,
        }
        command::keep_answers(executor, turn, sample)
    }
}
