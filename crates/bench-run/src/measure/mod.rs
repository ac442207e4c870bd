//! The measuring loop: ask the schedule, run, journal.

mod cases;
mod codec;
mod command;
mod logs;
mod mismatch;
mod outputs;
mod quiz;
mod report;
mod trial;

use std::collections::BTreeMap;

use bench_format::digest::{Digest, listing_digest};
use bench_format::plan::Operation;
use bench_format::run::StoreRecord;
use bench_format::sample::{Incident, Outcome, Sample};
use bench_format::schedule::Schedule;
use bench_format::text::{counted, grouped};
use serde_json::value::RawValue;

use self::codec::Store;
use self::report::Report;
use crate::bundle::Bundle;
use crate::error::{AtPath, Error};
use crate::guard::Guard;
use crate::hooks::Hooks;
use crate::launch::Launcher;
use crate::page_cache::PageCache;
use crate::progress::{Counting, Progress};
use crate::suite::Slices;
use crate::supervisor::{Job, Observation, Supervisor, now_ns};
use crate::{files, storage};

pub struct Measurer<'a> {
    launcher: Launcher<'a>,
    progress: &'a Progress,
    bundle: &'a mut Bundle,
    hooks: &'a mut Hooks,
    supervisor: Supervisor,
    /// By cell, made at its first run.
    jobs: Vec<Option<Job>>,
    /// By cell: whether a run has been `ok`.
    has_succeeded: Vec<bool>,
    page_cache: Option<PageCache>,
    guard: Option<Guard>,
    slices: Slices,
    /// By `encode` cell.
    stores: BTreeMap<usize, Store>,
    /// The store of a first `encode`, until its outcome is known.
    new_store: Option<Store>,
}

/// What was seen of one run, which for a codec may be many processes.
#[derive(Default)]
struct Seen {
    observation: Observation,
    report: Report,
    stored_bytes: Option<u64>,
    files_sha256: Option<Digest>,
    input_sha256: Option<Digest>,
    tokens: Option<[u64; 2]>,
    /// This is the untimed run that follows one, for this many in-process iterations.
    iterations: Option<u32>,
}

impl Seen {
    /// The run went wrong in a way that its exit status does not show.
    fn fault(&mut self, incident: Incident, cause: impl std::fmt::Display) {
        self.observation.incident.get_or_insert(incident);
        self.observation.stderr_tail += &format!("\n{cause}");
    }
}

impl<'a> Measurer<'a> {
    pub fn new(
        launcher: Launcher<'a>,
        progress: &'a Progress,
        bundle: &'a mut Bundle,
        hooks: &'a mut Hooks,
        guard: Option<Guard>,
        slices: Slices,
    ) -> Result<Self, Error> {
        let cells = &launcher.plan().cells;
        let (jobs, has_succeeded) = (vec![None; cells.len()], vec![false; cells.len()]);
        let is_cold = launcher.plan().cells_run().any(|cell| cells[cell].is_cold);
        let page_cache = is_cold.then(PageCache::open).flatten();
        if is_cold && page_cache.is_none() {
            progress.warn("this process may not drop the page cache, so the cold cells are skipped");
        }
        Ok(Self {
            launcher,
            progress,
            bundle,
            hooks,
            supervisor: Supervisor::start()?,
            jobs,
            has_succeeded,
            page_cache,
            guard,
            slices,
            stores: BTreeMap::new(),
            new_store: None,
        })
    }

    pub fn drops_cache(&self) -> bool {
        self.page_cache.is_some()
    }

    pub fn into_stores(self) -> Vec<StoreRecord> {
        self.stores.into_values().map(|store| store.record).collect()
    }

    /// Runs the whole schedule. Times count from `epoch_ns`.
    pub fn measure(&mut self, seed: Digest, epoch_ns: u64) -> Result<(), Error> {
        let plan = self.launcher.plan();
        plan.cells_run().try_for_each(|cell| self.answer(cell).map(drop))?;
        let runs = plan.runs();
        let count = if runs.is_empty() {
            counted(runs.end, "run")
        } else {
            format!("{} to {} runs", grouped(runs.start), grouped(runs.end))
        };
        let step = format!("measuring {}: {count}", counted(plan.cells_run().count() as u64, "cell"));
        self.progress.counted_step(&step, runs.start, Counting::Runs);
        let corpus_listings: Vec<_> =
            self.launcher.corpora.iter().map(|corpus| listing_digest(&corpus.record.files)).collect();
        let mut schedule = Schedule::new(plan, seed, self.drops_cache());
        let mut seq = 0;
        self.guard.as_mut().map(Guard::reset).transpose()?;
        while let Some(turn) = schedule.due() {
            let cell = &plan.cells[turn.cell];
            let key = RawValue::from_string(schedule.key(turn.cell).into()).expect("a cell is JSON");
            let mut sample = Sample::skipped(seq, &key, turn.round, turn.warmup, now_ns() - epoch_ns);
            if !turn.skipped {
                self.progress.doing(&format!("running {}", turn.describe(plan)));
                let log_start = self.begin_log(turn)?;
                let seen = self.run(turn.cell)?;
                self.keep_cases(turn, &seen.report.cases)?;
                let mut remarks = fill(&mut sample, seen, epoch_ns);
                if let Some(guard) = &mut self.guard {
                    let (launches, story) = guard.launches(self.launcher, turn.cell)?;
                    (sample.launches, remarks) = (launches, remarks + &story);
                }
                (sample.physical_bytes, sample.file_count) = storage::usage(self.launcher, turn.cell).unzip();
                let failure = schedule.failure(
                    &sample,
                    turn.cell,
                    cell.decodes().map(|corpus| corpus_listings[corpus]),
                );
                sample.outcome = failure.as_ref().map_or(Outcome::Ok, |(outcome, _)| *outcome);
                self.keep_store_if(turn.cell, sample.outcome == Outcome::Ok)?;
                if sample.outcome == Outcome::Ok {
                    self.keep_answers(turn.cell, &sample)?;
                }
                // That a format cannot hold some data is a result, which the verdict shows.
                if cell.level.is_none() || sample.unsupported.is_none() {
                    self.end_log(turn, log_start, &remarks, failure.map(|(_, cause)| cause))?;
                }
            }
            self.bundle.journal(&sample)?;
            schedule.record(&sample);
            self.progress.advance(1);
            seq += 1;
        }
        self.progress.end_bar();
        Ok(())
    }

    /// Runs the subject's `prepare`, if it has one. False if that failed.
    fn prepare(&mut self, cell: usize, seen: &mut Seen) -> Result<bool, Error> {
        let plan = self.launcher.plan();
        let Some(prepare) = &plan.subject_of(cell).prepare else { return Ok(true) };
        let log = format!("subject-{}-prepare", plan.cells[cell].subject);
        match self.hooks.run(
            "`prepare`",
            &log,
            self.launcher.guarded(cell, self.launcher.hook(cell, prepare)),
        ) {
            Err(error @ Error::Hook { .. }) => seen.fault(Incident::PrepareFailed, error),
            prepared => drop(prepared?),
        }
        Ok(seen.observation.incident.is_none())
    }

    fn run(&mut self, cell: usize) -> Result<Seen, Error> {
        let (plan, mut seen) = (self.launcher.plan(), Seen::default());
        if !self.prepare(cell, &mut seen)? {
            return Ok(seen);
        }
        if let Some(input) = &plan.subject_of(cell).input {
            let path = self.launcher.spec.folder().join(self.launcher.fill(cell, input));
            let read = || files::digest_of_tree(&path);
            let digest = self.guard.as_mut().map_or_else(|| Ok(read()), |guard| guard.looking_away(read))?;
            seen.input_sha256 =
                digest.map_err(|error| self.progress.warn(&format!("`input`, {input}: {error}"))).ok();
        }
        match (plan.cells[cell].operation, plan.command_of(cell)) {
            (Some(Operation::Encode), _) => self.encode(cell, &mut seen)?,
            (None, Some(command)) => self.run_command(cell, command, &mut seen)?,
            _ => self.decode(cell, &mut seen)?,
        }
        self.iterate(cell, &mut seen)?;
        if let Some(reason) = &mut seen.report.unsupported {
            let is_public = plan.spec.corpus.values().all(|corpus| corpus.retain) || plan.retains(cell);
            seen.observation.stderr_tail += &format!("\n{reason}");
            *reason = if is_public { self.launcher.fit_for_bundle(reason) } else { "see its log".into() };
        }
        Ok(seen)
    }

    /// Comes last before a run, since all else reads files.
    fn cool(&mut self, cell: usize) -> Result<(), Error> {
        let cache = self.page_cache.as_mut().filter(|_| self.launcher.plan().cells[cell].is_cold);
        cache.map_or(Ok(()), |cache| cache.drop_all().doing("drop", "the page cache".as_ref()))
    }

    fn read_report(&self, file: Option<usize>, seen: &mut Seen) {
        if let Err(error) = seen.report.take(&self.launcher.report_file(), file) {
            seen.fault(Incident::BadReport, error);
        }
    }
}

/// Returns the end of stderr, which stays out of the bundle.
fn fill(sample: &mut Sample, seen: Seen, epoch_ns: u64) -> String {
    let observation = seen.observation;
    (sample.incident, sample.input_sha256) = (observation.incident, seen.input_sha256);
    if let Some((bytes, method)) = observation.peak_rss {
        sample.start_ns = observation.start_ns - epoch_ns;
        (sample.peak_rss_bytes, sample.peak_rss_method) = (Some(bytes), Some(method));
        sample.wall_ns = Some(observation.wall_ns);
        (sample.cpu_ns, sample.user_ns) = (Some(observation.cpu_ns), Some(observation.user_ns));
        (sample.exit_code, sample.signal) = (observation.exit_code, observation.signal);
        (sample.stdout_bytes, sample.stdout_sha256) =
            (Some(observation.stdout_bytes), observation.stdout_sha256);
        (sample.stderr_bytes, sample.stdin_consumed) =
            (Some(observation.stderr_bytes), observation.stdin_consumed);
        (sample.stored_bytes, sample.files_sha256) = (seen.stored_bytes, seen.files_sha256);
        (sample.tokens, sample.unsupported) = (seen.tokens, seen.report.unsupported);
        (sample.read_bytes, sample.reported) = (observation.read_bytes, seen.report.metrics);
    }
    observation.stderr_tail
}
