//! The median of the ratios of paired rounds, and its interval. They are shown, and decide nothing.

use num_bigint::BigInt;

use crate::number::{Exact, exact, fraction};
use crate::run::Halves;
use crate::sign_test::is_significant;

/// In rising order, and at least one.
pub struct Ratios(Vec<Exact>);

impl Ratios {
    /// Of each pair whose second value is not zero. `None` if there is none.
    pub fn of(pairs: impl IntoIterator<Item = (Halves, Halves)>) -> Option<Self> {
        let pairs = pairs.into_iter().filter(|&(_, below)| below > 0);
        let mut ratios: Vec<_> = pairs.map(|(above, below)| fraction(above, below)).collect();
        ratios.sort_unstable();
        (!ratios.is_empty()).then_some(Self(ratios))
    }

    pub fn sorted(&self) -> &[Exact] {
        &self.0
    }

    pub fn median(&self) -> Exact {
        let count = self.0.len();
        (&self.0[(count - 1) / 2] + &self.0[count / 2]) / exact(2)
    }

    pub fn range(&self) -> [Exact; 2] {
        [self.0[0].clone(), self.0[self.0.len() - 1].clone()]
    }

    /// The thresholds that the sign test leaves undecided. `None` if there are too few ratios to decide any.
    pub fn interval(&self, risk: &Exact) -> Option<[Exact; 2]> {
        let count = self.0.len();
        let majority = deciding_majority(count as u32, risk)? as usize;
        Some([
            self.0[count - majority].clone(),
            self.0[majority - 1].clone(),
        ])
    }
}

/// The smallest majority of so many trials that is significant.
pub fn deciding_majority(trials: u32, risk: &Exact) -> Option<u32> {
    let (mut ways, mut smallest) = (BigInt::from(1), None);
    for majority in (trials / 2 + 1..=trials).rev() {
        if !is_significant(trials, &ways, risk) {
            break;
        }
        smallest = Some(majority);
        ways = ways * majority / (trials - majority + 1);
    }
    smallest
}
