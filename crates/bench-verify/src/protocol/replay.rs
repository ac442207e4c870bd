//! Rebuilds the schedule and the stop rule, and holds each sample against them.

use std::collections::HashMap;

use bench_format::cell::Cell;
use bench_format::digest::{Digest, listing_digest};
use bench_format::layout::SAMPLES;
use bench_format::plan::{Operation, Plan};
use bench_format::run::Run;
use bench_format::sample::{Outcome, Sample};
use bench_format::schedule::{Schedule, Turn};
use bench_format::verdict::ProblemCode as Code;

use super::Runs;
use crate::problems::Problems;
use crate::series::{CellRuns, Failure};

pub(crate) struct Replay<'a> {
    plan: &'a Plan,
    complete: bool,
    drops_cache: bool,
    schedule: Schedule<'a>,
    /// By corpus: the digest of its listing.
    listings: Vec<Option<Digest>>,
    cells: Vec<CellRuns>,
    lines: u64,
    previous_end_ns: u64,
    previous_turn: Option<Turn>,
    divergence: Option<Divergence>,
}

/// The first sample that is not the one that was due. The later ones tell what was done to it.
struct Divergence {
    code: Code,
    message: String,
    due: Option<Turn>,
    start_ns: u64,
    keeps_its_place: bool,
}

impl<'a> Replay<'a> {
    pub fn new(plan: &'a Plan, run: &Run) -> Self {
        let listings =
            plan.spec.corpus.keys().map(|name| Some(listing_digest(&run.corpora.get(name)?.files)));
        let footprints: HashMap<_, _> =
            run.footprints.iter().map(|size| ((size.subject.as_str(), size.name.clone()), size)).collect();
        let footprint =
            |cell| footprints.get(&(plan.subject_name(cell), plan.storage_name(cell, &run.params)?)).copied();
        Self {
            plan,
            complete: run.complete,
            drops_cache: run.drops_cache,
            schedule: Schedule::new(plan, run.seed, run.drops_cache),
            listings: listings.collect(),
            cells: (0..plan.cells.len()).map(|cell| CellRuns::new(plan, cell, footprint(cell))).collect(),
            lines: 0,
            previous_end_ns: 0,
            previous_turn: None,
            divergence: None,
        }
    }

    pub fn observe(&mut self, sample: &Sample, problems: &mut Problems) {
        self.lines += 1;
        if let Some(divergence) = self.divergence.take() {
            self.divergence = Some(self.explain_further(divergence, sample));
            return;
        }
        match self.schedule.due() {
            Some(turn) if self.is_turn(sample, turn) => self.accept(sample, turn, problems),
            due => self.divergence = Some(self.diverge(sample, due)),
        }
    }

    pub fn finish(mut self, problems: &mut Problems) -> Runs {
        let mut in_order = self.divergence.is_none();
        if let Some(Divergence { code, message, .. }) = &self.divergence {
            let cause = match code {
                Code::SampleRepeated => "a sample is repeated",
                Code::SampleAdded => "a sample was added",
                Code::SampleMoved => "samples were moved",
                Code::SampleRelabelled => "a sample was relabelled",
                Code::WarmupRelabelled => "a warm-up and a sample are passed off as each other",
                _ => "a sample is missing",
            };
            problems.add(*code, format!("{message}: {cause}"));
        } else if let Some(due) = self.schedule.due().filter(|_| self.complete) {
            in_order = false;
            let mid_round =
                self.previous_turn.is_some_and(|last| (last.round, last.warmup) == (due.round, due.warmup));
            let (code, cause) = if mid_round {
                (Code::SampleMissing, "a sample is missing")
            } else {
                (Code::RunCut, "the run was cut short")
            };
            let due = due.describe(self.plan);
            problems.add(
                code,
                format!(
                    "{SAMPLES} ends after line {}, and the stop rule calls for {due}: {cause}",
                    self.lines
                ),
            );
        }
        Runs { cells: self.cells, sign_tests: self.schedule.into_sign_tests(), in_order }
    }

    fn is_turn(&self, sample: &Sample, turn: Turn) -> bool {
        (sample.round, sample.warmup) == (turn.round, turn.warmup)
            && (sample.cell.get() == self.schedule.key(turn.cell)
                || cell_of(sample) == self.plan.cells[turn.cell].key)
    }

    fn accept(&mut self, sample: &Sample, turn: Turn, problems: &mut Problems) {
        let (plan, line) = (self.plan, self.lines);
        let mut require = |holds, code, cause: &dyn Fn() -> String| {
            problems.require(holds, code, || {
                format!("{SAMPLES}, line {line} ({}): {}", turn.describe(plan), cause())
            });
        };
        require(sample.seq == line - 1, Code::SampleMoved, &|| format!("its `seq` is {}", sample.seq));
        let end_ns = sample.start_ns.checked_add(sample.wall_ns.unwrap_or(0));
        let follows = sample.start_ns >= self.previous_end_ns && end_ns.is_some();
        require(follows, Code::SampleOverlap, &|| "it starts before the run before it ends".into());
        self.previous_end_ns = end_ns.unwrap_or(u64::MAX);

        let cell = &plan.cells[turn.cell];
        let failure = match turn.skipped {
            true if cell.is_cold && !self.drops_cache => {
                Some((Outcome::Skipped, "the runner may not drop the page cache".into()))
            }
            true => Some((Outcome::Skipped, "an earlier run failed".into())),
            false => self.schedule.failure(
                sample,
                turn.cell,
                cell.decodes().and_then(|corpus| self.listings[corpus]),
            ),
        };
        let outcome = failure.as_ref().map_or(Outcome::Ok, |(outcome, _)| *outcome);
        require(sample.outcome == outcome, Code::OutcomeMismatch, &|| {
            let cause = failure.as_ref().map_or("nothing went wrong", |(_, cause)| cause);
            format!("it is marked `{}`, but is `{outcome}`: {cause}", sample.outcome)
        });
        match failure {
            Some((outcome, cause)) => {
                let Turn { round, warmup, .. } = turn;
                let (wall_ns, files_sha256) = (sample.wall_ns, sample.files_sha256);
                self.cells[turn.cell].failure =
                    Some(Failure { outcome, round, warmup, wall_ns, cause, files_sha256 });
            }
            None => {
                require(sample.wall_ns > Some(0), Code::SampleZeroLength, &|| {
                    "it is `ok`, and took no time".into()
                });
                let stored = sample.stored_bytes.is_some() && sample.files_sha256.is_some();
                let lacks_store = cell.operation == Some(Operation::Encode) && !stored;
                require(!lacks_store, Code::OutcomeMismatch, &|| "it is `ok`, and stored nothing".into());
                self.cells[turn.cell].add(sample, cell);
            }
        }
        self.schedule.record(sample);
        self.previous_turn = Some(turn);
    }

    fn diverge(&self, sample: &Sample, due: Option<Turn>) -> Divergence {
        let key = cell_of(sample);
        let cell = self.plan.cells.iter().position(|cell| cell.key == key);
        let is_repeat = cell.map(|cell| &self.cells[cell]).is_some_and(|runs| {
            (1..=if sample.warmup { runs.warmups } else { runs.samples }).contains(&sample.round.into())
        });
        let code = match due {
            Some(due)
                if cell == Some(due.cell)
                    && (sample.round, sample.warmup) == (due.round, !due.warmup)
                    && sample.seq == self.lines - 1 =>
            {
                Code::WarmupRelabelled
            }
            _ if is_repeat => Code::SampleRepeated,
            None => Code::SampleAdded,
            Some(_) if cell.is_none() => Code::SampleRelabelled,
            Some(_) => Code::SampleMissing,
        };
        let found = format!("{key}, {} {}", if sample.warmup { "warm-up" } else { "round" }, sample.round);
        let wanted = due.map_or("no more".into(), |due| due.describe(self.plan));
        let message =
            format!("{SAMPLES}, line {} is {found}, and the schedule calls for {wanted}", self.lines);
        Divergence {
            code,
            message,
            due,
            start_ns: sample.start_ns,
            keeps_its_place: sample.seq == self.lines - 1,
        }
    }

    /// If the sample that was due turns up after all, it is not missing.
    fn explain_further(&self, mut divergence: Divergence, sample: &Sample) -> Divergence {
        if divergence.code == Code::SampleMissing
            && divergence.due.is_some_and(|due| self.is_turn(sample, due))
        {
            let in_time_order = divergence.keeps_its_place && sample.start_ns > divergence.start_ns;
            divergence.code = if in_time_order { Code::SampleRelabelled } else { Code::SampleMoved };
        }
        divergence
    }
}

/// Stage 2 has shown that it parses.
fn cell_of(sample: &Sample) -> Cell {
    serde_json::from_str(sample.cell.get()).unwrap_or_default()
}
