//! The measuring loop: ask the schedule, run, journal.

use std::collections::BTreeSet;

use bench_format::TiVec;
use bench_format::digest::{Digest, listing_digest};
use bench_format::ids::{CellId, CorpusId};
use bench_format::plan::Work;
use bench_format::run::{Incident, Outcome, Sample};
use bench_format::schedule::{Schedule, Turn};
use bench_format::text::{counted, counted_range};
use serde_json::value::RawValue;

use super::iterations;
use crate::base::error::Error;
use crate::base::files;
use crate::base::progress::Counting;
use crate::linux::clock::now_ns;
use crate::measure::executor::Executor;
use crate::measure::guard::Guard;
use crate::measure::seen::Seen;
use crate::measure::storage;
use crate::workload::{Purpose, Workloads};

pub(super) struct Rounds<'r, 'a> {
    executor: &'r mut Executor<'a>,
    workloads: &'r mut Workloads,
    guard: Option<Guard>,
    schedule: Schedule<'a>,
    corpus_listings: TiVec<CorpusId, Digest>,
    /// The samples' times count from here.
    epoch_ns: u64,
}

impl<'r, 'a> Rounds<'r, 'a> {
    pub fn new(
        executor: &'r mut Executor<'a>,
        workloads: &'r mut Workloads,
        guard: Option<Guard>,
        seed: Digest,
        epoch_ns: u64,
    ) -> Self {
        let launcher = executor.launcher;
        Self {
            schedule: Schedule::new(launcher.plan, seed, executor.can_drop_cache()),
            corpus_listings: launcher
                .corpora
                .iter()
                .map(|corpus| listing_digest(&corpus.record.files))
                .collect(),
            executor,
            workloads,
            guard,
            epoch_ns,
        }
    }

    /// Runs the whole schedule, and returns the cells that have had a run that was `ok`.
    pub fn run_all(mut self) -> Result<BTreeSet<CellId>, Error> {
        let (plan, progress) = (self.executor.launcher.plan, self.executor.progress);
        let (cells, runs) = (
            counted(plan.cells_run().count() as u64, "cell"),
            plan.total_runs(),
        );
        progress.counted_step(
            &format!("measuring {cells}: {}", counted_range(&runs, "run")),
            *runs.start(),
            Counting::Runs,
        );
        if let Some(guard) = &mut self.guard {
            guard.reset()?;
        }

        let mut succeeded = BTreeSet::new();
        for seq in 0.. {
            let Some(turn) = self.schedule.due() else {
                break;
            };
            let key =
                RawValue::from_string(self.schedule.key(turn.cell).into()).expect("a cell is JSON");
            let mut sample =
                Sample::skipped(seq, &key, turn.round, turn.warmup, now_ns() - self.epoch_ns);
            if turn.skip.is_none() {
                progress.doing(&format!("running {}", turn.describe(plan)));
                self.take_sample(turn, &mut sample)?;
            }
            if sample.outcome == Outcome::Ok {
                succeeded.insert(turn.cell);
            }
            self.executor.bundle.journal(&sample)?;
            self.schedule.record(&sample);
            progress.advance(1);
        }
        progress.end_bar();
        Ok(succeeded)
    }

    fn take_sample(&mut self, turn: Turn, sample: &mut Sample) -> Result<(), Error> {
        let launcher = self.executor.launcher;
        let log_start = self.executor.logs.begin(turn)?;
        let mut seen = self.run(turn)?;
        let cases = std::mem::take(&mut seen.report.cases);
        let mut remarks = seen.fill(sample, self.epoch_ns);
        if let Some(guard) = &mut self.guard {
            let (launches, story) = guard.launches(launcher, turn.cell)?;
            sample.launches = launches;
            remarks += &story;
        }
        (sample.physical_bytes, sample.file_count) = storage::usage(launcher, turn.cell).unzip();

        let miss = self
            .schedule
            .check(turn, sample, |corpus| self.corpus_listings[corpus])
            .err();
        sample.outcome = miss.as_ref().map_or(Outcome::Ok, |miss| miss.outcome);
        self.workloads.keep(self.executor, turn, sample, &cases)?;

        // That a data format cannot hold some data is a result, which the verdict shows.
        let plan = launcher.plan;
        let is_data_format = matches!(plan.cells[turn.cell].work, Work::Codec(codec, _) if plan.codecs[codec].level.is_some());
        if is_data_format && sample.unsupported.is_some() {
            return Ok(());
        }
        self.executor.logs.end(
            turn,
            log_start,
            &remarks,
            miss.as_ref().map(|miss| miss.cause.as_str()),
        )
    }

    fn run(&mut self, turn: Turn) -> Result<Seen, Error> {
        let (launcher, cell) = (self.executor.launcher, turn.cell);
        let mut seen = Seen::default();
        if !self.executor.prepare(cell, &mut seen)? {
            return Ok(seen);
        }
        seen.input_sha256 = self.digest_of_input(cell)?;
        self.workloads
            .run(self.executor, cell, Purpose::Sample(turn), &mut seen)?;
        iterations::run(self.executor, self.workloads, cell, &mut seen)?;

        let is_suite = matches!(launcher.plan.cells[cell].work, Work::Suite(_));
        if !is_suite && seen.report.has_failed_case() {
            seen.fault(
                Incident::BadReport,
                "it reported a failed case; with a `list`, the bundle keeps each result",
            );
        }
        // A reason for refusing the data may quote it.
        if let Some(reason) = &mut seen.report.unsupported {
            let plan = launcher.plan;
            let is_retained = plan.cells[cell]
                .corpus
                .is_some_and(|corpus| plan.corpora[corpus].retain);
            let is_public = is_retained || plan.corpora.iter().all(|corpus| corpus.retain);
            seen.observation.stderr_tail += &format!("\n{reason}");
            *reason = if is_public {
                launcher.fit_for_bundle(reason)
            } else {
                "see its log".into()
            };
        }
        Ok(seen)
    }

    fn digest_of_input(&mut self, cell: CellId) -> Result<Option<Digest>, Error> {
        let launcher = self.executor.launcher;
        let Some(input) = &launcher.plan.subject_of(cell).input else {
            return Ok(None);
        };
        let read = || files::digest_of_tree(&launcher.path(cell, input));
        let digest = match &mut self.guard {
            Some(guard) => guard.with_watch_suspended(read)?,
            None => read(),
        };
        Ok(digest
            .inspect_err(|error| {
                self.executor
                    .progress
                    .warn(&format!("`input`, {input}: {error}"))
            })
            .ok())
    }
}
