//! One metric over a cell's runs, and exact statistics of it.

use bench_format::gate::Statistic;
use bench_format::number::{Exact, exact, fraction};
use bench_format::run::Halves;
use num_bigint::BigInt;

#[derive(Default)]
pub struct Series {
    /// In the order of the rounds.
    pub values: Vec<Halves>,
    /// Of the very first run, even if that is a warm-up.
    pub(crate) first: Option<Halves>,
    /// Some sample lacks the metric.
    pub(crate) has_gaps: bool,
}

fn whole(halves: Halves) -> Exact {
    fraction(halves, 2)
}

impl Series {
    pub fn last(&self) -> Option<Exact> {
        self.values.last().copied().map(whole)
    }

    pub(crate) fn has_zero(&self) -> bool {
        self.first == Some(0) || self.values.contains(&0)
    }

    pub fn statistic(&self, statistic: Statistic) -> Option<Exact> {
        let count = self.values.len();
        let nth = |place: usize| *self.values.clone().select_nth_unstable(place).1;
        match statistic {
            _ if count == 0 => None,
            Statistic::Median => Some(fraction(nth((count - 1) / 2) + nth(count / 2), 4)),
            Statistic::P95 => Some(whole(nth((count * 95).div_ceil(100) - 1))),
            Statistic::Mean => Some(fraction(self.values.iter().sum(), 2 * count as u128)),
            Statistic::Min => self.values.iter().copied().min().map(whole),
            Statistic::Max => self.values.iter().copied().max().map(whole),
            Statistic::First => self.first.map(whole),
        }
    }

    /// Whether the population's coefficient of variation is above `limit`.
    pub(crate) fn varies_more_than(&self, limit: &Exact) -> bool {
        let squared_sum = BigInt::from(self.values.iter().sum::<Halves>()).pow(2);
        let sum_of_squares: BigInt = self
            .values
            .iter()
            .map(|&value| BigInt::from(value).pow(2))
            .sum();
        exact(sum_of_squares * self.values.len() - &squared_sum)
            > limit * limit * exact(squared_sum)
    }
}
