//! Which run comes next. The runner follows this, and the admitter replays it over the samples, so
//! it depends on nothing but the plan, the seed and the samples. It is frozen for each format
//! version.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use typed_index_collections::TiVec;

use crate::digest::{Digest, Hasher};
use crate::ids::{CellId, CheckId, CorpusId};
use crate::outcome::{self, Miss, Precedents};
use crate::plan::codec::Operation;
use crate::plan::{Layout, Order, Plan, PlanView, Test};
use crate::run::{Halves, Outcome, Sample};
use crate::sign_test::SignTest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub cell: CellId,
    /// From 1, among the warm-ups or among the samples.
    pub round: u32,
    pub warmup: bool,
    /// From 1, among all of the cell's runs.
    pub number: u64,
    /// The cell cannot run, and gets one `skipped` sample.
    pub skip: Option<Skip>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Skip {
    #[strum(to_string = "the runner may not drop the page cache")]
    CannotDropCache,
    #[strum(to_string = "an earlier run failed")]
    EarlierFailure,
}

impl Turn {
    /// The last sample that the cell is sure to have, unless it fails or time runs out.
    pub fn is_earliest_stop(&self, plan: &PlanView) -> bool {
        !self.warmup && self.round == plan.counts(self.cell).earliest_stop
    }

    pub fn is_first(&self) -> bool {
        self.number == 1
    }
    /// `xz kafka encode, warm-up 1`.
    pub fn describe(&self, plan: &Plan) -> String {
        let kind = if self.warmup { "warm-up" } else { "round" };
        format!("{}, {kind} {}", plan.cells[self.cell].key, self.round)
    }
}

struct Progress {
    /// The cell as compact JSON.
    key: String,
    samples: u32,
    has_failed: bool,
    /// At its first run.
    input: Option<Digest>,
}

struct Pairing {
    test: SignTest,
    /// The first of a round's two values, and that round.
    waiting: Option<(u32, Option<Halves>)>,
}

pub struct Schedule<'p> {
    plan: &'p PlanView,
    seed: Digest,
    can_drop_cache: bool,
    /// Cells that share rounds: each phase's, or else all of them.
    groups: std::vec::IntoIter<Vec<CellId>>,
    /// The present group, until its warm-ups are over.
    group: Vec<CellId>,
    /// Those that are still warming up, or still taking samples.
    active: Vec<CellId>,
    round: u32,
    warmup: bool,
    queue: VecDeque<CellId>,
    progress: TiVec<CellId, Progress>,
    pairings: BTreeMap<CheckId, Pairing>,
    skips_group: bool,
    any_failed: bool,
    /// From the start of the first run to the end of the last.
    span_ns: Option<Range<u64>>,
}

impl<'p> Schedule<'p> {
    /// Unless `can_drop_cache`, the cold cells are skipped.
    pub fn new(plan: &'p PlanView, seed: Digest, can_drop_cache: bool) -> Self {
        let cells: Vec<_> = plan.cells_run().collect();
        let groups = match plan.protocol.layout {
            Layout::Rounds(_) => vec![cells],
            Layout::Phases => cells
                .chunk_by(|&a, &b| plan.cells[a].subject == plan.cells[b].subject)
                .map(Vec::from)
                .collect(),
        };
        let pairings = plan.checks().filter_map(|(id, check)| {
            let Test::Paired { rule, .. } = &check.test else {
                return None;
            };
            let test = SignTest::new(rule.threshold.clone(), rule.confidence.value.clone());
            Some((
                id,
                Pairing {
                    test,
                    waiting: None,
                },
            ))
        });
        let progress = plan.cells.iter().map(|cell| Progress {
            key: cell.key.json(),
            samples: 0,
            has_failed: false,
            input: None,
        });
        Self {
            plan,
            seed,
            can_drop_cache,
            groups: groups.into_iter(),
            group: Vec::new(),
            active: Vec::new(),
            round: 0,
            warmup: false,
            queue: VecDeque::new(),
            progress: progress.collect(),
            pairings: pairings.collect(),
            skips_group: false,
            any_failed: false,
            span_ns: None,
        }
    }

    /// The cell as compact JSON.
    pub fn key(&self, cell: CellId) -> &str {
        &self.progress[cell].key
    }

    /// The state of each paired check.
    pub fn into_sign_tests(self) -> BTreeMap<CheckId, SignTest> {
        self.pairings
            .into_iter()
            .map(|(check, pairing)| (check, pairing.test))
            .collect()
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
            .is_some_and(|encode| self.progress[encode].has_failed);
        let skip = if self.plan.subject_of(cell).is_cold && !self.can_drop_cache {
            Some(Skip::CannotDropCache)
        } else {
            (self.skips_group || lacks_store).then_some(Skip::EarlierFailure)
        };
        let earlier = if self.warmup {
            0
        } else {
            self.plan.counts(cell).warmups
        };
        let number = u64::from(earlier) + u64::from(self.round);
        Some(Turn {
            cell,
            round: self.round,
            warmup: self.warmup,
            number,
            skip,
        })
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
            input: cell
                .same_input_as
                .and_then(|other| self.progress[other].input),
        };
        outcome::check(self.plan, turn.cell, sample, &precedents)
    }

    /// Takes the sample of the run that is due.
    pub fn record(&mut self, sample: &Sample) {
        let Some(cell) = self.queue.pop_front() else {
            return;
        };
        let end = sample.start_ns.saturating_add(sample.wall_ns.unwrap_or(0));
        self.span_ns = Some(
            self.span_ns
                .as_ref()
                .map_or(sample.start_ns, |span| span.start)..end,
        );

        let progress = &mut self.progress[cell];
        if sample.outcome != Outcome::Ok {
            progress.has_failed = true;
            self.any_failed = true;
            return;
        }
        progress.input = progress.input.or(sample.input_sha256);
        if self.warmup {
            return;
        }
        progress.samples += 1;
        for check in self.plan.checks_of(cell) {
            let Test::Paired { rule, baseline, .. } = &self.plan.all_checks[*check].test else {
                continue;
            };
            let Some(pairing) = self.pairings.get_mut(check) else {
                continue;
            };
            let value = sample.metric(&rule.metric);
            match pairing
                .waiting
                .take()
                .filter(|(round, _)| *round == self.round)
            {
                Some((_, other)) if cell == *baseline => pairing.test.observe(other, value),
                Some((_, other)) => pairing.test.observe(value, other),
                None => pairing.waiting = Some((self.round, value)),
            }
        }
    }

    fn start_round(&mut self) {
        self.round += 1;
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&cell| self.is_due(cell));
        self.active = active;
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

    /// The stop rule: whether the cell has a run in the round that is starting.
    fn is_due(&self, cell: CellId) -> bool {
        let (plan, progress) = (self.plan, &self.progress[cell]);
        if progress.has_failed {
            return false;
        }
        if self.warmup {
            return self.round <= plan.counts(cell).warmups;
        }
        let elapsed_ns = self
            .span_ns
            .as_ref()
            .map_or(0, |span| span.end.saturating_sub(span.start));
        let can_go_on = |cell: CellId| {
            plan.unit_of(cell)
                .all(|cell| !self.progress[cell].has_failed)
                && self.progress[cell].samples < plan.counts(cell).most_samples
        };
        let is_undecided = |check: &CheckId| {
            self.pairings
                .get(check)
                .is_some_and(|pairing| pairing.test.is_open())
                && plan.sides(*check).cells().all(can_go_on)
        };
        progress.samples < plan.counts(cell).least_samples
            || (elapsed_ns < plan.protocol.max_time_ns
                && plan.checks_of(cell).iter().any(is_undecided))
    }

    /// For a `decode` cell, the one whose store it needs.
    fn encoder_of(&self, cell: CellId) -> Option<CellId> {
        Some(self.plan.codecs[self.plan.cells[cell].codec_for(Operation::Decode)?].encode)
    }

    fn shuffle_key(&self, cell: CellId) -> Digest {
        let mut hasher = Hasher::default();
        hasher.update(&self.seed.0);
        hasher.update(&[u8::from(self.warmup)]);
        hasher.update(&self.round.to_be_bytes());
        hasher.update(self.key(cell).as_bytes());
        hasher.finish().0
    }
}
