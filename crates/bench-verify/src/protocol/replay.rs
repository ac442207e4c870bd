//! Rebuilds the schedule and the stop rule, and holds each sample against them.

use std::collections::{BTreeMap, HashMap};

use bench_format::TiVec;
use bench_format::digest::{Digest, listing_digest};
use bench_format::ids::{CellId, CheckId, CorpusId};
use bench_format::layout::SAMPLES;
use bench_format::outcome::Miss;
use bench_format::paired::Standing;
use bench_format::plan::PlanView;
use bench_format::plan::codec::Operation;
use bench_format::run::{Outcome, Run, Sample};
use bench_format::schedule::{Schedule, Turn};
use bench_format::verdict::ProblemCode as Code;

use super::divergence::{Divergence, cell_of, report_early_end};
use crate::cell_runs::{CellRuns, FailedRun};
use crate::problems::Problems;

pub(crate) struct Replay<'a> {
    plan: &'a PlanView,
    run: &'a Run,
    schedule: Schedule<'a>,
    listings: TiVec<CorpusId, Digest>,
    cells: TiVec<CellId, CellRuns>,
    lines: u64,
    previous_end_ns: u64,
    previous_turn: Option<Turn>,
    divergence: Option<Divergence>,
}

pub(crate) struct Replayed {
    pub cells: TiVec<CellId, CellRuns>,
    pub standings: BTreeMap<CheckId, Standing>,
    /// The samples are the schedule's, or the start of it.
    pub in_order: bool,
}

impl<'a> Replay<'a> {
    pub fn new(plan: &'a PlanView, run: &'a Run) -> Self {
        // A corpus without a record gets the bundle rejected later.
        let files = |name| {
            run.corpora
                .get(name)
                .map_or(&[][..], |record| &record.files)
        };
        let footprints: HashMap<_, _> = run
            .footprints
            .iter()
            .map(|size| ((&size.subject, size.name.clone()), size))
            .collect();
        let footprint = |cell| {
            footprints
                .get(&(
                    &plan.subject_of(cell).name,
                    plan.storage_name(cell, &run.params)?,
                ))
                .copied()
        };
        Self {
            plan,
            run,
            schedule: Schedule::new(plan, run),
            listings: plan
                .corpora
                .iter()
                .map(|corpus| listing_digest(files(&corpus.name)))
                .collect(),
            cells: plan
                .cells
                .keys()
                .map(|cell| CellRuns::new(plan, cell, run, footprint(cell)))
                .collect(),
            lines: 0,
            previous_end_ns: 0,
            previous_turn: None,
            divergence: None,
        }
    }

    pub fn observe(&mut self, sample: &Sample, problems: &mut Problems) {
        self.lines += 1;
        if let Some(mut divergence) = self.divergence.take() {
            if divergence.due.is_some_and(|due| self.is_turn(sample, due)) {
                divergence.found_later(sample);
            }
            self.divergence = Some(divergence);
            return;
        }
        match self.schedule.due() {
            Some(turn) if self.is_turn(sample, turn) => self.accept(sample, turn, problems),
            due => {
                self.divergence = Some(Divergence::new(
                    self.plan,
                    &self.cells,
                    self.lines,
                    sample,
                    due,
                ))
            }
        }
    }

    pub fn finish(mut self, problems: &mut Problems) -> Replayed {
        let mut in_order = false;
        match (&self.divergence, self.schedule.due()) {
            (Some(divergence), _) => divergence.report(problems),
            (None, Some(due)) if self.run.complete => {
                report_early_end(self.plan, self.lines, self.previous_turn, due, problems)
            }
            (None, _) => in_order = true,
        }
        Replayed {
            cells: self.cells,
            standings: self.schedule.standings(),
            in_order,
        }
    }

    fn is_turn(&self, sample: &Sample, turn: Turn) -> bool {
        (sample.round, sample.warmup) == (turn.round, turn.warmup)
            && (sample.cell.get() == self.schedule.key(turn.cell)
                || cell_of(sample) == self.plan.cells[turn.cell].key)
    }

    fn accept(&mut self, sample: &Sample, turn: Turn, problems: &mut Problems) {
        let (plan, line) = (self.plan, self.lines);
        let mut reject = |code, cause: &str| {
            problems.add(
                code,
                format!("{SAMPLES}, line {line} ({}): {cause}", turn.describe(plan)),
            )
        };
        if sample.seq != line - 1 {
            reject(Code::SampleMoved, &format!("its `seq` is {}", sample.seq));
        }
        // An older version would switch off the doubts that rest on the newer fields.
        if sample.beside_server.is_some() && !self.run.format().looks_for_servers_at_each_run {
            reject(
                Code::RecordMismatch,
                "it is of a later format than run.json says",
            );
        }
        let end_ns = sample.start_ns.checked_add(sample.wall_ns.unwrap_or(0));
        if sample.start_ns < self.previous_end_ns || end_ns.is_none() {
            reject(
                Code::SampleOverlap,
                "it starts before the run before it ends",
            );
        }
        self.previous_end_ns = end_ns.unwrap_or(u64::MAX);

        let (cell, runs) = (&plan.cells[turn.cell], &mut self.cells[turn.cell]);
        let checked = self
            .schedule
            .check(turn, sample, |corpus| self.listings[corpus]);
        let (outcome, cause) = match &checked {
            Ok(()) => (Outcome::Ok, "nothing went wrong"),
            Err(miss) => (miss.outcome, miss.cause.as_str()),
        };
        if sample.outcome != outcome {
            reject(
                Code::OutcomeMismatch,
                &format!(
                    "it is marked `{}`, but is `{outcome}`: {cause}",
                    sample.outcome
                ),
            );
        }
        if let Err(Miss { outcome, cause }) = checked {
            runs.failure = Some(FailedRun {
                outcome,
                turn,
                wall_ns: sample.wall_ns,
                cause,
                files_sha256: sample.files_sha256,
            });
        } else {
            // A benchmark may share the process of the one before it.
            if sample
                .wall_ns
                .map_or(cell.benchmark().is_none(), |wall_ns| wall_ns == 0)
            {
                reject(Code::SampleZeroLength, "it is `ok`, and took no time");
            }
            let has_store = sample.stored_bytes.is_some() && sample.files_sha256.is_some();
            if cell.codec_for(Operation::Encode).is_some() && !has_store {
                reject(Code::OutcomeMismatch, "it is `ok`, and stored nothing");
            }
            runs.add(turn, sample, cell.keeps_stdout(), self.run);
        }
        self.schedule.record(turn, sample);
        self.previous_turn = Some(turn);
    }
}
