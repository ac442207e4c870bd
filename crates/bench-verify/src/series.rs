//! One metric over a cell's runs, and exact statistics of it.

use bench_format::decimal::STEPS;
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
    /// For a harness's `time`, the mean of each run. `values` are their medians.
    pub means: Vec<Halves>,
    /// For a metric that is reported, and so counted in steps: the symbol of its unit.
    pub unit: Option<String>,
    pub(crate) mixes_units: bool,
}

impl Series {
    /// How many of its values' halves make one of its unit.
    pub fn scale(&self) -> u128 {
        if self.unit.is_some() { 2 * STEPS } else { 2 }
    }

    /// Each run's mean.
    pub fn averages(&self) -> &[Halves] {
        if self.means.is_empty() {
            &self.values
        } else {
            &self.means
        }
    }

    pub fn last(&self) -> Option<Exact> {
        Some(fraction(*self.values.last()?, self.scale()))
    }

    pub(crate) fn has_zero(&self) -> bool {
        self.first == Some(0) || self.values.contains(&0)
    }

    pub fn statistic(&self, statistic: Statistic) -> Option<Exact> {
        let (count, scale) = (self.values.len(), self.scale());
        let whole = |halves| fraction(halves, scale);
        let nth = |place: usize| *self.values.clone().select_nth_unstable(place).1;
        match statistic {
            _ if count == 0 => None,
            Statistic::Median => Some(fraction(nth((count - 1) / 2) + nth(count / 2), 2 * scale)),
            Statistic::P95 => Some(whole(nth((count * 95).div_ceil(100) - 1))),
            Statistic::Mean => Some(fraction(
                self.averages().iter().sum(),
                scale * count as u128,
            )),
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
