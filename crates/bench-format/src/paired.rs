//! The paired rule: what the rounds of a subject and its baseline show of a threshold.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::gate::Paired;
use crate::metric::Metric;
use crate::number::{Exact, exact};
use crate::run::Halves;
use crate::sign_test::{SignTest, risk_of};
use crate::threshold::Bound;
use crate::versions::{LATEST_STOP_RULE, StopRule};

/// The rounds whose totals are one trial of the second sign test.
pub const BLOCK_ROUNDS: usize = 20;
/// Counts that are the same in this many rounds have no noise.
pub const REPEATS: u32 = 2;
/// The rounds whose means meet the threshold must outnumber the others by this many, for a pass.
const LEAD_OF_MEANS: u32 = 8;

/// One side of one round. The two differ only for a harness, which takes several samples in each run.
#[derive(Clone, Copy)]
pub struct Value {
    pub median: Halves,
    pub mean: Halves,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Pass,
    /// Most rounds missed the threshold.
    Fail,
    /// Most blocks did, so the subject is sometimes far off.
    FailInBlocks,
    /// The means of most rounds did, so some of a harness's samples are far off.
    FailInMeans,
    Undecided(Lack),
    /// A round had no value, or a baseline of zero.
    Unmeasurable,
}

/// What keeps a check from passing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    Totals,
    Evidence,
    /// The totals meet the threshold, but a few lucky rounds may be why.
    Margin,
    Rounds,
}

/// A decision, and the rounds that it rests on.
#[derive(Clone)]
pub struct Standing {
    pub decision: Decision,
    pub rounds: SignTest,
    /// Each side had one count in all its rounds.
    pub is_exact: bool,
}

pub struct PairedTest {
    rule: Arc<Paired>,
    stop_rule: &'static StopRule,
    risk: Exact,
    shared_risk: Exact,
    count: usize,
    rounds: SignTest,
    blocks: SignTest,
    means: SignTest,
    totals: [Halves; 2],
    block_totals: [Halves; 2],
    /// The margin of the round that favoured the subject most.
    best_margin: BigInt,
    first_values: Option<[Halves; 2]>,
    varies: bool,
    is_unmeasurable: bool,
    /// Where the stop rule makes the first decision final.
    first: Option<Standing>,
}

impl PairedTest {
    /// `findings` is the number of paired findings that count toward the verdict.
    pub fn new(rule: Arc<Paired>, stop_rule: &'static StopRule, findings: usize) -> Self {
        let risk = risk_of(&rule.confidence.value);
        let ways_to_fail = if rule.metric == Metric::Time { 3 } else { 2 };
        Self {
            rule,
            stop_rule,
            shared_risk: &risk / exact(ways_to_fail * findings.max(1)),
            risk,
            count: 0,
            rounds: SignTest::default(),
            blocks: SignTest::default(),
            means: SignTest::default(),
            totals: [0; 2],
            block_totals: [0; 2],
            best_margin: BigInt::ZERO,
            first_values: None,
            varies: false,
            is_unmeasurable: false,
            first: None,
        }
    }

    pub fn observe(&mut self, subject: Option<Value>, baseline: Option<Value>) {
        let (
            Some(subject),
            Some(
                baseline @ Value {
                    median: 1..,
                    mean: 1..,
                },
            ),
        ) = (subject, baseline)
        else {
            self.is_unmeasurable = true;
            return;
        };
        let values = [subject.median, baseline.median];
        self.count += 1;
        self.varies |= *self.first_values.get_or_insert(values) != values;
        let margin = self.margin([subject.mean, baseline.mean]);
        if self.rule.metric == Metric::Time {
            self.rounds.add(self.meets(values));
            self.means.add(margin >= BigInt::ZERO);
        } else {
            self.rounds.add(margin >= BigInt::ZERO);
        }
        if margin > self.best_margin {
            self.best_margin = margin;
        }
        for totals in [&mut self.totals, &mut self.block_totals] {
            *totals = [totals[0] + subject.mean, totals[1] + baseline.mean];
        }
        if self.count.is_multiple_of(BLOCK_ROUNDS) {
            self.blocks.add(self.meets(self.block_totals));
            self.block_totals = [0; 2];
        }
        if self.stop_rule.first_decision_is_final && self.first.is_none() && !self.is_open(true) {
            self.first = Some(self.with(self.decide(self.stop_rule, true)));
        }
    }

    /// Whether it needs more rounds, given whether the run has lasted `min_time`.
    pub fn is_open(&self, has_lasted: bool) -> bool {
        self.first.is_none()
            && !self.rounds.is_full()
            && matches!(
                self.decide(self.stop_rule, has_lasted),
                Decision::Undecided(_)
            )
    }

    /// After the last round. A pass that an older rule made final does not stand against later evidence.
    pub fn standing(&self, has_lasted: bool) -> Standing {
        let Some(first) = self.first.clone() else {
            return self.with(self.decide(self.stop_rule, has_lasted));
        };
        match self.decide(LATEST_STOP_RULE, has_lasted) {
            _ if first.decision != Decision::Pass => first,
            Decision::Pass | Decision::Undecided(Lack::Evidence | Lack::Margin | Lack::Rounds) => {
                first
            }
            against => self.with(against),
        }
    }

    fn decide(&self, stop_rule: &StopRule, has_lasted: bool) -> Decision {
        let risk_of_fail = if stop_rule.shares_risk_of_fail {
            &self.shared_risk
        } else {
            &self.risk
        };
        if self.is_unmeasurable {
            Decision::Unmeasurable
        } else if self.is_exact() && self.meets(self.totals) {
            Decision::Pass
        } else if self.is_exact() || self.rounds.shows_missed(risk_of_fail) {
            Decision::Fail
        } else if stop_rule.weighs_tails && self.blocks.shows_missed(risk_of_fail) {
            Decision::FailInBlocks
        } else if self.means.shows_missed(risk_of_fail) {
            Decision::FailInMeans
        } else {
            self.lack(stop_rule, has_lasted)
                .map_or(Decision::Pass, Decision::Undecided)
        }
    }

    fn lack(&self, stop_rule: &StopRule, has_lasted: bool) -> Option<Lack> {
        let ([subject, baseline], [more, less]) = (self.totals, stop_rule.totals_may_miss_by);
        let eased_totals = match self.rule.threshold.bound {
            Bound::AtMost => [subject * less, baseline * more],
            Bound::AtLeast => [subject * more, baseline * less],
        };
        // One stall of the baseline could otherwise pay for many slow runs of the subject.
        let has_margin = || {
            self.margin(self.totals) >= self.best_margin
                && (self.blocks.trials == 0 || self.blocks.met > self.blocks.missed())
                && (self.means.trials == 0
                    || self.means.met >= self.means.missed() + LEAD_OF_MEANS
                    || self.means.shows_met(&self.risk))
        };
        if !self.meets(eased_totals) {
            Some(Lack::Totals)
        } else if !self.rounds.shows_met(&self.risk) {
            Some(Lack::Evidence)
        } else if stop_rule.weighs_tails && !has_margin() {
            Some(Lack::Margin)
        } else if self.rounds.trials < stop_rule.rounds_for_a_pass && !has_lasted {
            Some(Lack::Rounds)
        } else {
            None
        }
    }

    fn is_exact(&self) -> bool {
        self.rule.metric == Metric::Instructions && !self.varies && self.rounds.trials >= REPEATS
    }

    fn with(&self, decision: Decision) -> Standing {
        Standing {
            decision,
            rounds: self.rounds.clone(),
            is_exact: self.is_exact(),
        }
    }

    fn meets(&self, values: [Halves; 2]) -> bool {
        self.margin(values) >= BigInt::ZERO
    }

    /// How far the subject is on the right side of the threshold, times the threshold's denominator.
    fn margin(&self, [subject, baseline]: [Halves; 2]) -> BigInt {
        let threshold = &self.rule.threshold;
        let room =
            baseline * threshold.value.value.numer() - subject * threshold.value.value.denom();
        match threshold.bound {
            Bound::AtMost => room,
            Bound::AtLeast => -room,
        }
    }
}
