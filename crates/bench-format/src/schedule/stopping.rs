//! The stop rule: which cells take another sample.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use typed_index_collections::TiVec;

use super::turn::Turn;
use crate::ids::{CellId, CheckId};
use crate::metric::Metric;
use crate::paired::{PairedTest, Standing, Value};
use crate::plan::{COUNTED_SAMPLES, PlanView, Samples, Test};
use crate::ranking::Ranking;
use crate::run::{Halves, Outcome, Sample};
use crate::versions::StopRule;

#[derive(Clone, Default)]
struct Progress {
    samples: u32,
    has_failed: bool,
    first_count: Option<Halves>,
}

struct Pairing {
    test: PairedTest,
    /// The first of a round's two values, and that round.
    waiting: Option<(u32, Option<Value>)>,
}

pub(super) struct Stopping<'p> {
    plan: &'p PlanView,
    rule: &'static StopRule,
    progress: TiVec<CellId, Progress>,
    pairings: BTreeMap<CheckId, Pairing>,
    ranking: Option<Ranking>,
    /// Some cell's instructions were not the same each time.
    counts_vary: bool,
    first_start_ns: Option<u64>,
    /// From the start of the first run to the end of the last.
    elapsed_ns: u64,
}

fn value_of(sample: &Sample, metric: &Metric) -> Option<Value> {
    if sample.fixed_time.is_some() && metric.grows_with_duration() {
        return None;
    }
    Some(Value {
        median: sample.metric(metric)?,
        mean: sample.mean(metric)?,
    })
}

impl<'p> Stopping<'p> {
    pub fn new(plan: &'p PlanView, rule: &'static StopRule) -> Self {
        let findings = plan.paired_findings();
        let pairings = plan.checks().filter_map(|(id, check)| {
            let Test::Paired { rule: paired, .. } = &check.test else {
                return None;
            };
            let test = PairedTest::new(Arc::clone(paired), rule, findings);
            Some((
                id,
                Pairing {
                    test,
                    waiting: None,
                },
            ))
        });
        let rank = plan.protocol.rank.clone();
        Self {
            plan,
            rule,
            progress: vec![Progress::default(); plan.cells.len()].into(),
            pairings: pairings.collect(),
            ranking: rank.map(|metric| Ranking::new(metric, plan.cells_run())),
            counts_vary: false,
            first_start_ns: None,
            elapsed_ns: 0,
        }
    }

    pub fn standings(&self) -> BTreeMap<CheckId, Standing> {
        let pairings = self.pairings.iter();
        pairings
            .map(|(&check, pairing)| (check, pairing.test.standing(self.has_lasted())))
            .collect()
    }

    pub fn has_failed(&self, cell: CellId) -> bool {
        self.progress[cell].has_failed
    }

    /// Whether the cell's next sample counts its instructions. That is slow, so it ends once they repeat.
    pub fn counts_next(&self, cell: CellId) -> bool {
        self.plan.reads(cell, &Metric::Instructions)
            && (self.counts_vary
                || self.progress[cell].samples < COUNTED_SAMPLES
                || self.plan.subject_of(cell).samples != Samples::Auto)
    }

    pub fn record(&mut self, turn: Turn, sample: &Sample) {
        let end_ns = sample.start_ns.saturating_add(sample.wall_ns.unwrap_or(0));
        self.elapsed_ns =
            end_ns.saturating_sub(*self.first_start_ns.get_or_insert(sample.start_ns));
        let progress = &mut self.progress[turn.cell];
        progress.has_failed = sample.outcome != Outcome::Ok;
        let is_read =
            |metric: &Metric| !turn.warmup && (turn.is_counted || *metric != Metric::Instructions);
        if let Some(ranking) = &mut self.ranking {
            if progress.has_failed {
                ranking.observe(turn.cell, None);
            } else if is_read(&ranking.metric) {
                ranking.observe(turn.cell, sample.metric(&ranking.metric));
            }
        }
        if progress.has_failed || turn.warmup {
            return;
        }
        progress.samples += 1;
        if turn.is_counted
            && let Some(count) = sample.metric(&Metric::Instructions)
        {
            self.counts_vary |= *progress.first_count.get_or_insert(count) != count;
        }
        for check in self.plan.checks_of(turn.cell) {
            let Test::Paired { rule, baseline, .. } = &self.plan.all_checks[*check].test else {
                continue;
            };
            let Some(pairing) = self
                .pairings
                .get_mut(check)
                .filter(|_| is_read(&rule.metric))
            else {
                continue;
            };
            let value = value_of(sample, &rule.metric);
            match pairing
                .waiting
                .take()
                .filter(|(round, _)| *round == turn.round)
            {
                Some((_, other)) if turn.cell == *baseline => pairing.test.observe(other, value),
                Some((_, other)) => pairing.test.observe(value, other),
                None => pairing.waiting = Some((turn.round, value)),
            }
        }
    }

    /// Leaves those of `cells` that have a sample in the round that is starting.
    pub fn keep_due(&mut self, cells: &mut Vec<CellId>) {
        let is_ranking = self.ranking.as_mut().is_some_and(|ranking| {
            let is_exact = ranking.metric == Metric::Instructions && !self.counts_vary;
            ranking.end_round(self.elapsed_ns) && !is_exact
        });
        // Gates are the question, if there are any; a ranking beside them takes no rounds of its own.
        let mut tests = self.pairings.values().map(|pairing| &pairing.test);
        let is_ranking = is_ranking
            && (self.pairings.is_empty() || tests.any(|test| test.is_open(self.has_lasted())));
        let own = cells
            .iter()
            .copied()
            .filter(|&cell| self.is_due(cell, is_ranking));
        let mut due: BTreeSet<_> = own.collect();
        // A subject that goes on alone would have later runs that nothing is compared with.
        let mut leaders = Vec::new();
        if self.rule.baseline_keeps_pace && !self.pairings.is_empty() {
            leaders.extend(&due);
        }
        while let Some(leader) = leaders.pop() {
            for &check in self.plan.checks_of(leader) {
                if let Test::Paired { baseline, .. } = self.plan.all_checks[check].test
                    && self.can_go_on(baseline)
                    && due.insert(baseline)
                {
                    leaders.push(baseline);
                }
            }
        }
        cells.retain(|cell| due.contains(cell));
    }

    fn is_due(&self, cell: CellId, is_ranking: bool) -> bool {
        let (plan, progress) = (self.plan, &self.progress[cell]);
        let is_undecided = |check: &CheckId| {
            self.pairings
                .get(check)
                .is_some_and(|pairing| pairing.test.is_open(self.has_lasted()))
                && plan.sides(*check).cells().all(|cell| self.can_go_on(cell))
        };
        let is_wanted = || {
            (is_ranking && self.can_go_on(cell)) || plan.checks_of(cell).iter().any(is_undecided)
        };
        !progress.has_failed
            && (progress.samples < plan.counts(cell).least_samples
                || (self.elapsed_ns < plan.protocol.max_time_ns && is_wanted()))
    }

    fn can_go_on(&self, cell: CellId) -> bool {
        let counts = self.plan.counts(cell);
        let most = if self.elapsed_ns < self.rule.patience_ns {
            counts.most_if_quick
        } else {
            counts.most_samples
        };
        self.progress[cell].samples < most
            && self.plan.unit_of(cell).all(|cell| !self.has_failed(cell))
    }

    fn has_lasted(&self) -> bool {
        self.elapsed_ns >= self.plan.protocol.min_time_ns
    }
}
