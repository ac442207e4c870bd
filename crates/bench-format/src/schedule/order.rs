//! The order of the runs.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use typed_index_collections::TiVec;

use super::stopping::Stopping;
use super::turn::{Skip, Turn};
use crate::digest::{Digest, Hasher};
use crate::ids::{CellId, CheckId, CorpusId};
use crate::outcome::{self, Miss, Precedents};
use crate::paired::Standing;
use crate::plan::codec::Operation;
use crate::plan::harness::Benchmark;
use crate::plan::{Layout, Order, PlanView};
use crate::run::{Outcome, Run, Sample};

pub struct Schedule<'p> {
    plan: &'p PlanView,
    seed: Digest,
    can_drop_cache: bool,
    /// Harnesses that were listed, and have no cells for their benchmarks because another was not.
    held_back: HashSet<CellId>,
    /// Cells that share rounds: each phase's, or else all of them.
    groups: std::vec::IntoIter<Vec<CellId>>,
    /// The present group, until its warm-ups are over.
    group: Vec<CellId>,
    /// Those that are still warming up, or still taking samples.
    active: Vec<CellId>,
    round: u32,
    warmup: bool,
    queue: VecDeque<CellId>,
    /// Each cell as compact JSON.
    keys: TiVec<CellId, String>,
    /// Each cell's `input` at its first run.
    inputs: TiVec<CellId, Option<Digest>>,
    stopping: Stopping<'p>,
    skips_group: bool,
    any_failed: bool,
}

impl<'p> Schedule<'p> {
    /// Of `run`, it takes the format, the seed, and which cells can run.
    pub fn new(plan: &'p PlanView, run: &Run) -> Self {
        let cells: Vec<_> = plan.cells_run().collect();
        let is_listed = |cell: &CellId| {
            run.benchmarks
                .iter()
                .any(|list| list.cell == plan.cells[*cell].key)
        };
        let held_back = plan.harnesses().filter(is_listed).collect();
        let groups = match plan.protocol.layout {
            Layout::Rounds(_) => vec![cells],
            Layout::Phases => cells
                .chunk_by(|&a, &b| plan.cells[a].subject == plan.cells[b].subject)
                .map(Vec::from)
                .collect(),
        };
        Self {
            plan,
            seed: run.seed,
            can_drop_cache: run.drops_cache,
            held_back,
            groups: groups.into_iter(),
            group: Vec::new(),
            active: Vec::new(),
            round: 0,
            warmup: false,
            queue: VecDeque::new(),
            keys: plan.cells.iter().map(|cell| cell.key.json()).collect(),
            inputs: vec![None; plan.cells.len()].into(),
            stopping: Stopping::new(plan, &run.format().stop_rule),
            skips_group: false,
            any_failed: false,
        }
    }

    /// The cell as compact JSON.
    pub fn key(&self, cell: CellId) -> &str {
        &self.keys[cell]
    }

    /// What the rounds so far show of each paired check.
    pub fn standings(&self) -> BTreeMap<CheckId, Standing> {
        self.stopping.standings()
    }

    /// The run that is due, until [`Self::record`] is given its sample. `None` when all are done.
    pub fn due(&mut self) -> Option<Turn> {
        while self.queue.is_empty() {
            if self.active.is_empty() {
                self.group = self.groups.next()?;
                self.active.clone_from(&self.group);
                (self.round, self.warmup, self.skips_group) = (0, true, self.any_failed);
            }
            self.start_round();
        }
        let cell = self.queue[0];
        let lacks_store = self
            .encoder_of(cell)
            .is_some_and(|encode| self.stopping.has_failed(encode));
        let skip = if self.plan.subject_of(cell).is_cold && !self.can_drop_cache {
            Some(Skip::CannotDropCache)
        } else if self.held_back.contains(&cell) {
            Some(Skip::OthersUnlisted)
        } else {
            (self.skips_group || lacks_store).then_some(Skip::EarlierFailure)
        };
        let earlier = if self.warmup {
            0
        } else {
            self.plan.counts(cell).warmups
        };
        Some(Turn {
            cell,
            round: self.round,
            warmup: self.warmup,
            number: u64::from(earlier) + u64::from(self.round),
            is_counted: !self.warmup && self.stopping.counts_next(cell),
            skip,
        })
    }

    /// The cells that are still to run in this round, from the one that is due.
    pub fn rest_of_round(&self) -> impl Iterator<Item = CellId> {
        self.queue.iter().copied()
    }

    /// `Ok` if the sample of `turn` is `ok`. `listing_of` gives the digest of a corpus's listing.
    pub fn check(
        &self,
        turn: Turn,
        sample: &Sample,
        listing_of: impl Fn(CorpusId) -> Digest,
    ) -> Result<(), Miss> {
        if let Some(skip) = turn.skip {
            return Err(Miss::new(Outcome::Skipped, skip.to_string()));
        }
        let cell = &self.plan.cells[turn.cell];
        let decodes = cell
            .codec_for(Operation::Decode)
            .map(|codec| &self.plan.codecs[codec]);
        let precedents = Precedents {
            files: decodes
                .filter(|codec| codec.level.is_none())
                .map(|codec| listing_of(codec.corpus)),
            input: cell.same_input_as.and_then(|other| self.inputs[other]),
        };
        outcome::check(self.plan, turn.cell, sample, &precedents)
    }

    /// Takes the sample of the run that is due.
    pub fn record(&mut self, turn: Turn, sample: &Sample) {
        self.queue.pop_front();
        if sample.outcome == Outcome::Ok {
            self.inputs[turn.cell] = self.inputs[turn.cell].or(sample.input_sha256);
        } else {
            self.any_failed = true;
        }
        self.stopping.record(turn, sample);
    }

    fn start_round(&mut self) {
        self.round += 1;
        if self.warmup {
            self.active.retain(|&cell| {
                !self.stopping.has_failed(cell) && self.round <= self.plan.counts(cell).warmups
            });
        } else {
            self.stopping.keep_due(&mut self.active);
        }
        if self.active.is_empty() && self.warmup {
            (self.active, self.round, self.warmup) = (std::mem::take(&mut self.group), 0, false);
            return;
        }
        let mut due = self.active.clone();
        match self.plan.protocol.layout {
            Layout::Rounds(Order::Shuffled) => {
                due.sort_by_cached_key(|&cell| self.shuffle_key(cell))
            }
            Layout::Rounds(Order::Alternating) if self.round.is_multiple_of(2) => due.reverse(),
            Layout::Rounds(Order::Alternating) | Layout::Phases => {}
        }
        // There is nothing to decode before the first encode, so those two change places.
        if self.round == 1 {
            let places: HashMap<_, usize> = due.iter().copied().zip(0..).collect();
            for (&cell, &place) in &places {
                if let Some(&encode) = self.encoder_of(cell).and_then(|encode| places.get(&encode))
                    && encode > place
                {
                    due.swap(place, encode);
                }
            }
        }
        self.queue = due.into();
    }

    /// For a `decode` cell, the one whose store it needs.
    fn encoder_of(&self, cell: CellId) -> Option<CellId> {
        Some(self.plan.codecs[self.plan.cells[cell].codec_for(Operation::Decode)?].encode)
    }

    /// The sides of a batch of benchmarks run one after the other, so that they meet the same noise.
    fn shuffle_key(&self, cell: CellId) -> (Digest, Option<Digest>) {
        match self.plan.cells[cell].benchmark() {
            Some(Benchmark { batch, harness }) => (
                self.hash(&[batch]),
                Some(self.hash(&[batch, self.key(*harness)])),
            ),
            None => (self.hash(&[self.key(cell)]), None),
        }
    }

    fn hash(&self, texts: &[&str]) -> Digest {
        let mut hasher = Hasher::default();
        hasher.update(&self.seed.0);
        hasher.update(&[u8::from(self.warmup)]);
        hasher.update(&self.round.to_be_bytes());
        texts.iter().for_each(|text| hasher.update(text.as_bytes()));
        hasher.finish().0
    }
}
