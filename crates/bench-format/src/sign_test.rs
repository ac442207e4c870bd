//! A sign test with a uniform mixture, which is valid however often it is looked at.
//!
//! After `n` trials, `k` of which met a threshold, the weight of evidence is
//! E = 2ⁿ ÷ ((n + 1)·C(n, k)). It is significant at a *risk* when E ≥ 1 ÷ risk.

use num_bigint::BigInt;

use crate::limits;
use crate::number::{Exact, exact};

#[derive(Clone, Debug)]
pub struct SignTest {
    pub trials: u32,
    pub met: u32,
    /// C(trials, met).
    ways: BigInt,
}

impl Default for SignTest {
    fn default() -> Self {
        Self {
            trials: 0,
            met: 0,
            ways: 1.into(),
        }
    }
}

impl SignTest {
    /// Trials past the limit are not counted.
    pub fn add(&mut self, is_met: bool) {
        if self.is_full() {
            return;
        }
        self.trials += 1;
        self.met += u32::from(is_met);
        let alike = if is_met { self.met } else { self.missed() };
        self.ways = &self.ways * self.trials / alike;
    }

    pub fn is_full(&self) -> bool {
        self.trials == limits::CONFIDENCE_ROUNDS
    }

    pub fn missed(&self) -> u32 {
        self.trials - self.met
    }

    pub fn shows_met(&self, risk: &Exact) -> bool {
        self.met > self.missed() && is_significant(self.trials, &self.ways, risk)
    }

    pub fn shows_missed(&self, risk: &Exact) -> bool {
        self.missed() > self.met && is_significant(self.trials, &self.ways, risk)
    }
}

pub(crate) fn is_significant(trials: u32, ways: &BigInt, risk: &Exact) -> bool {
    risk.numer() << trials >= ways * (trials + 1) * risk.denom()
}

pub fn risk_of(confidence: &Exact) -> Exact {
    exact(1) - confidence
}

/// The trials that the clearest case takes. `risk` is above zero.
pub fn fewest_trials(risk: &Exact) -> u32 {
    (1..limits::CONFIDENCE_ROUNDS)
        .find(|&trials| is_significant(trials, &1.into(), risk))
        .unwrap_or(u32::MAX)
}
