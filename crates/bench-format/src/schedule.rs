//! Which run comes next. The runner follows this, and the admitter replays it over the samples, so
//! it depends on nothing but the plan, the seed and the samples. It is frozen for each format
//! version.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::digest::{Digest, Hasher};
use crate::plan::{Operation, Plan};
use crate::sample::{Halves, Outcome, Sample};
use crate::sign_test::SignTest;
use crate::spec::Order;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub cell: usize,
    /// From 1, among the warm-ups or among the samples.
    pub round: u32,
    pub warmup: bool,
    /// The cell cannot run, and gets one `skipped` sample.
    pub skipped: bool,
}

impl Turn {
    /// `xz kafka encode, warm-up 1`.
    pub fn describe(&self, plan: &Plan) -> String {
        format!(
            "{}, {} {}",
            plan.cells[self.cell].key,
            if self.warmup { "warm-up" } else { "round" },
            self.round
        )
    }
}

#[derive(Clone, Default)]
struct Progress {
    samples: u32,
    ended: bool,
    /// At its first run.
    input: Option<Digest>,
}

struct Pairing {
    test: SignTest,
    /// The first of the round's two values, and its round.
    waiting: Option<(u32, Option<Halves>)>,
}

pub struct Schedule<'p> {
    plan: &'p Plan,
    seed: Digest,
    can_drop_cache: bool,
    keys: Vec<String>,
    /// Cells that share rounds: all of them, or under `sequential` each subject's.
    phases: std::vec::IntoIter<Range<usize>>,
    /// The cells of this phase, until its warm-ups are over.
    phase: Vec<usize>,
    /// Those that are still warming up, or still taking samples.
    active: Vec<usize>,
    round: u32,
    warmup: bool,
    queue: VecDeque<usize>,
    progress: Vec<Progress>,
    /// By check.
    pairings: Vec<Option<Pairing>>,
    any_failed: bool,
    skips_phase: bool,
    /// From the start of the first run to the end of the last.
    span_ns: Option<Range<u64>>,
}

impl<'p> Schedule<'p> {
    /// Unless `can_drop_cache`, the cold cells are skipped.
    pub fn new(plan: &'p Plan, seed: Digest, can_drop_cache: bool) -> Self {
        let phases = match plan.spec.protocol.order {
            Order::Sequential => plan.subject_cells.clone(),
            _ => std::iter::once(0..plan.cells.len()).collect(),
        };
        let pairings = plan.checks.iter().map(|check| {
            let kind = &plan.gate_of(check).kind;
            let confidence = kind.confidence()?;
            Some(Pairing { test: SignTest::new(kind.threshold()?, confidence.value), waiting: None })
        });
        Self {
            plan,
            seed,
            can_drop_cache,
            keys: plan.cells.iter().map(|cell| cell.key.json()).collect(),
            phases: phases.into_iter(),
            phase: Vec::new(),
            active: Vec::new(),
            round: 0,
            warmup: false,
            queue: VecDeque::new(),
            progress: vec![Progress::default(); plan.cells.len()],
            pairings: pairings.collect(),
            any_failed: false,
            skips_phase: false,
            span_ns: None,
        }
    }

    /// The cell as compact JSON.
    pub fn key(&self, cell: usize) -> &str {
        &self.keys[cell]
    }

    /// By check: the state of each that has a confidence.
    pub fn into_sign_tests(self) -> Vec<Option<SignTest>> {
        self.pairings.into_iter().map(|pairing| Some(pairing?.test)).collect()
    }

    fn sign_test(&self, check: usize) -> Option<&SignTest> {
        self.pairings[check].as_ref().map(|pairing| &pairing.test)
    }

    /// The run that is due, until [`Self::record`] is given its sample. `None` when all are done.
    pub fn due(&mut self) -> Option<Turn> {
        while self.queue.is_empty() {
            if self.active.is_empty() {
                let phase = self.phases.next()?;
                self.phase = phase.filter(|&cell| self.plan.cells[cell].most_samples > 0).collect();
                self.active.clone_from(&self.phase);
                (self.round, self.warmup, self.skips_phase) = (0, true, self.any_failed);
            }
            self.start_round();
        }
        let cell = self.queue[0];
        let lost_store =
            self.plan.cells[cell].operation == Some(Operation::Decode) && self.progress[cell - 1].ended;
        Some(Turn {
            cell,
            round: self.round,
            warmup: self.warmup,
            skipped: self.skips_phase
                || lost_store
                || (self.plan.cells[cell].is_cold && !self.can_drop_cache),
        })
    }

    /// Why a run of `cell` is not `ok`, from the observations alone. `files` is what a `decode` must write.
    pub fn failure(&self, sample: &Sample, cell: usize, files: Option<Digest>) -> Option<(Outcome, String)> {
        sample.failure(self.plan, cell, files).or_else(|| {
            self.plan.subject_of(cell).input.as_ref()?;
            let Some(input) = sample.input_sha256 else {
                return Some((Outcome::Error, "its `input` could not be read".into()));
            };
            let other = self.plan.cells[cell].same_input_as?;
            let cause = format!("its `input` is not that of {}", self.plan.cells[other].key);
            (self.progress[other].input != Some(input)).then_some((Outcome::Error, cause))
        })
    }

    /// Takes the sample of the run that is due.
    pub fn record(&mut self, sample: &Sample) {
        let Some(cell) = self.queue.pop_front() else { return };
        let end = sample.start_ns.saturating_add(sample.wall_ns.unwrap_or(0));
        self.span_ns = Some(self.span_ns.as_ref().map_or(sample.start_ns, |span| span.start)..end);
        if sample.outcome != Outcome::Ok {
            self.progress[cell].ended = true;
            self.any_failed = true;
            return;
        }
        self.progress[cell].input = self.progress[cell].input.or(sample.input_sha256);
        if self.warmup {
            return;
        }
        self.progress[cell].samples += 1;
        for &index in &self.plan.cells[cell].checks {
            let check = &self.plan.checks[index];
            let Some(pairing) = self.pairings[index].as_mut().filter(|pairing| pairing.test.is_open()) else {
                continue;
            };
            let value = self.plan.gate_of(check).kind.metric().and_then(|metric| sample.metric(metric));
            match pairing.waiting.take().filter(|(round, _)| *round == self.round) {
                Some((_, other)) if cell == check.cell => pairing.test.observe(value, other),
                Some((_, other)) => pairing.test.observe(other, value),
                None => pairing.waiting = Some((self.round, value)),
            }
        }
    }

    fn start_round(&mut self) {
        self.round += 1;
        let (cells, round) = (&self.plan.cells, self.round);
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&cell| {
            !self.progress[cell].ended
                && if self.warmup { cells[cell].warmups >= round } else { self.wants_sample(cell) }
        });
        self.active = active;
        if self.active.is_empty() && self.warmup {
            (self.active, self.round, self.warmup) = (std::mem::take(&mut self.phase), 0, false);
            return;
        }
        let mut due = self.active.clone();
        match self.plan.spec.protocol.order {
            Order::Shuffled => due.sort_by_cached_key(|&cell| self.shuffle_key(cell)),
            Order::Alternating if round.is_multiple_of(2) => due.reverse(),
            _ => {}
        }
        // There is nothing to decode before the first encode, so those two change places.
        if round == 1 {
            let places: HashMap<_, _> = due.iter().copied().zip(0..).collect();
            for (&cell, &place) in
                places.iter().filter(|(cell, _)| cells[**cell].operation == Some(Operation::Decode))
            {
                if let Some(&encode) = places.get(&(cell - 1)).filter(|&&encode| encode > place) {
                    due.swap(place, encode);
                }
            }
        }
        self.queue = due.into();
    }

    fn wants_sample(&self, cell: usize) -> bool {
        let planned = &self.plan.cells[cell];
        let in_time = self
            .span_ns
            .as_ref()
            .is_none_or(|span| span.end.saturating_sub(span.start) < self.plan.max_time_ns);
        let can_go_on = |cell: usize| {
            self.plan.with_partner(cell).all(|cell| !self.progress[cell].ended)
                && self.progress[cell].samples < self.plan.cells[cell].most_samples
        };
        let undecided = |&check: &usize| {
            self.sign_test(check).is_some_and(SignTest::is_open)
                && self.plan.checks[check].cells().all(can_go_on)
        };
        self.progress[cell].samples < planned.least_samples
            || (in_time && planned.checks.iter().any(undecided))
    }

    fn shuffle_key(&self, cell: usize) -> Digest {
        let mut hasher = Hasher::default();
        hasher.update(&self.seed.0);
        hasher.update(&[u8::from(self.warmup)]);
        hasher.update(&self.round.to_be_bytes());
        hasher.update(self.keys[cell].as_bytes());
        hasher.finish().0
    }
}
