//! The measuring loop: ask the schedule, run, journal.

use std::collections::{BTreeSet, HashMap};

use bench_format::TiVec;
use bench_format::digest::{Digest, listing_digest};
use bench_format::ids::{CellId, CorpusId};
use bench_format::plan::Work;
use bench_format::run::{Incident, Outcome, Recorded, Sample};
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
use crate::measure::instructions::Counter;
use crate::measure::outputs;
use crate::measure::seen::Seen;
use crate::measure::servers::Servers;
use crate::measure::storage::Storage;
use crate::workload::{Purpose, Workloads};

pub(super) struct Rounds<'r, 'a> {
    pub executor: &'r mut Executor<'a>,
    pub workloads: &'r mut Workloads,
    pub guard: &'r Guard,
    pub servers: &'r mut Servers,
    pub storage: &'r mut Storage,
    pub counter: Option<Counter>,
    pub schedule: Schedule<'a>,
    /// The samples' times count from here.
    pub epoch_ns: u64,
}

impl Rounds<'_, '_> {
    /// Runs the whole schedule, and returns the cells that have had a run that was `ok`.
    pub fn run_all(mut self, records: &mut Vec<Recorded>) -> Result<BTreeSet<CellId>, Error> {
        let (launcher, progress) = (self.executor.launcher, self.executor.progress);
        let plan = launcher.plan;
        let (cells, runs) = (
            counted(plan.cells_run().count() as u64, "cell"),
            plan.total_runs(),
        );
        progress.counted_step(
            &format!("measuring {cells}: {}", counted_range(&runs, "run")),
            *runs.start(),
            Counting::Runs,
        );
        let listings = launcher
            .corpora
            .iter()
            .map(|corpus| listing_digest(&corpus.record.files))
            .collect();

        let (mut succeeded, mut recorded) = (BTreeSet::new(), BTreeSet::new());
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
                self.take_sample(turn, &mut sample, &listings)?;
            }
            self.executor.bundle.journal(&sample)?;
            self.schedule.record(turn, &sample);
            progress.advance(1);
            if sample.outcome != Outcome::Ok {
                continue;
            }
            succeeded.insert(turn.cell);
            // Late, so that a record warms a cache for few runs; but before another cell can change what it reads.
            if turn.is_earliest_stop(plan) {
                outputs::take_records(self.executor, turn.cell, records)?;
                recorded.insert(turn.cell);
            }
        }
        progress.end_bar();
        for &cell in succeeded.difference(&recorded) {
            outputs::take_records(self.executor, cell, records)?;
        }
        let places: HashMap<_, _> = succeeded
            .iter()
            .map(|&cell| (&plan.cells[cell].key, cell))
            .collect();
        records.sort_by_key(|record| places[&record.cell]);
        Ok(succeeded)
    }

    fn take_sample(
        &mut self,
        turn: Turn,
        sample: &mut Sample,
        listings: &TiVec<CorpusId, Digest>,
    ) -> Result<(), Error> {
        let plan = self.executor.launcher.plan;
        let log_start = self.executor.logs.begin(turn)?;
        self.guard.begin_run(plan, turn.cell);
        let seen = self.run(turn);
        // Even after an interrupt, so that `cleanup` is free.
        let launches = self.guard.end_run(plan, turn.cell, sample);
        let mut seen = seen?;
        let cases = std::mem::take(&mut seen.report.cases);
        let remarks = seen.fill(sample, self.epoch_ns) + &launches;

        let miss = self
            .schedule
            .check(turn, sample, |corpus| listings[corpus])
            .err();
        sample.outcome = miss.as_ref().map_or(Outcome::Ok, |miss| miss.outcome);
        self.workloads.keep(self.executor, turn, sample, &cases)?;

        // That a data format cannot hold some data is a result, which the verdict shows.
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
        let plan = launcher.plan;
        let mut seen = Seen::default();
        if !launcher.can_run(cell) {
            seen.observation.incident = Some(Incident::BuildFailed);
            return Ok(seen);
        }
        if !self.servers.provide(self.executor, cell, &mut seen)?
            || !self.executor.prepare(cell, &mut seen)?
        {
            return Ok(seen);
        }
        seen.input_sha256 = self.digest_of_input(cell);
        seen.beside_server |= self.executor.has_server()?;
        self.workloads
            .harnesses
            .look_ahead(plan, self.schedule.rest_of_round());
        self.servers
            .around(self.executor, cell, &mut seen, |executor, seen| {
                self.workloads
                    .run(executor, cell, Purpose::Sample(turn), seen)
            })?;
        self.storage
            .measure(launcher, turn, &mut seen, self.executor.progress)?;
        if let Some(count) = plan.subject_of(cell).workload.iterations() {
            iterations::run(self.executor, self.workloads, cell, count, &mut seen)?;
            self.storage.note_writes(launcher, cell);
        }

        if !matches!(plan.cells[cell].work, Work::Suite(_)) && seen.report.has_failed_case() {
            seen.fault(
                Incident::BadReport,
                "it reported a failed case; with a `list`, the bundle keeps each result",
            );
        }
        if turn.is_counted
            && let Some(counter) = &mut self.counter
        {
            counter.count(self.executor, turn, &mut seen)?;
            self.storage.note_writes(launcher, cell);
        }
        // A reason for refusing the data may quote it.
        if let Some(reason) = &mut seen.report.unsupported {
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

    fn digest_of_input(&self, cell: CellId) -> Option<Digest> {
        let launcher = self.executor.launcher;
        let input = launcher.plan.subject_of(cell).input.as_ref()?;
        let digest = files::digest_of_tree(&launcher.path(cell, input));
        digest
            .inspect_err(|error| {
                self.executor
                    .progress
                    .warn(&format!("`input`, {input}: {error}"))
            })
            .ok()
    }
}
