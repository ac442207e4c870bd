//! The paired rule: a sign test with a uniform mixture, valid however often it is looked at.
//!
//! After `n` rounds, `k` of which met the threshold, it is significant when
//! 2ⁿ·(1 − confidence) ≥ (n + 1)·C(n, k).

use num_bigint::BigInt;

use crate::limits;
use crate::number::Exact;
use crate::run::Halves;
use crate::threshold::{Bound, Threshold};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Pass,
    Fail,
    /// A round had no value, or a baseline of zero.
    Unmeasurable,
}

pub struct SignTest {
    threshold: Threshold,
    confidence: Exact,
    /// C(rounds, met).
    ways: BigInt,
    totals: (Halves, Halves),
    pub rounds: u32,
    pub met: u32,
    /// The first decision is final.
    pub decision: Option<Decision>,
}

impl SignTest {
    pub fn new(threshold: Threshold, confidence: Exact) -> Self {
        Self {
            threshold,
            confidence,
            ways: 1.into(),
            totals: (0, 0),
            rounds: 0,
            met: 0,
            decision: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.decision.is_none() && self.rounds < limits::CONFIDENCE_ROUNDS
    }

    pub fn observe(&mut self, subject: Option<Halves>, baseline: Option<Halves>) {
        if !self.is_open() {
            return;
        }
        let (Some(subject), Some(baseline @ 1..)) = (subject, baseline) else {
            self.decision = Some(Decision::Unmeasurable);
            return;
        };
        let met = self.meets(subject, baseline);
        self.rounds += 1;
        self.met += u32::from(met);
        self.ways = &self.ways * self.rounds
            / if met {
                self.met
            } else {
                self.rounds - self.met
            };
        self.totals = (self.totals.0 + subject, self.totals.1 + baseline);
        if is_significant(self.rounds, &self.ways, &self.confidence) {
            if 2 * self.met < self.rounds {
                self.decision = Some(Decision::Fail);
            } else if 2 * self.met > self.rounds && self.totals_are_near() {
                self.decision = Some(Decision::Pass);
            }
        }
    }

    /// The totals miss the threshold by no more than a factor of 1.5, so that a few very slow runs
    /// cannot hide behind the median.
    pub fn totals_are_near(&self) -> bool {
        let (subject, baseline) = self.totals;
        match self.threshold.bound {
            Bound::AtMost => self.meets(2 * subject, 3 * baseline),
            Bound::AtLeast => self.meets(3 * subject, 2 * baseline),
        }
    }

    /// The smallest majority of the rounds so far that would be significant.
    pub fn deciding_majority(&self) -> Option<u32> {
        let (rounds, mut ways, mut smallest) = (self.rounds, BigInt::from(1), None);
        for majority in (rounds / 2 + 1..=rounds).rev() {
            if !is_significant(rounds, &ways, &self.confidence) {
                break;
            }
            smallest = Some(majority);
            ways = ways * majority / (rounds - majority + 1);
        }
        smallest
    }

    fn meets(&self, subject: Halves, baseline: Halves) -> bool {
        let threshold = &self.threshold.value.value;
        self.threshold
            .bound
            .holds(subject * threshold.denom(), baseline * threshold.numer())
    }
}

fn is_significant(rounds: u32, ways: &BigInt, confidence: &Exact) -> bool {
    (confidence.denom() - confidence.numer()) << rounds >= ways * (rounds + 1) * confidence.denom()
}

/// The rounds that the clearest case takes. `confidence` is below 1.
pub fn fewest_rounds(confidence: &Exact) -> u32 {
    (1..limits::CONFIDENCE_ROUNDS)
        .find(|&rounds| is_significant(rounds, &1.into(), confidence))
        .unwrap_or(u32::MAX)
}
