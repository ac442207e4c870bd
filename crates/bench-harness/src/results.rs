//! What one run says of each of its benchmarks.

use std::collections::{BTreeMap, HashMap};

use bench_format::decimal::{Decimal, STEPS};
use bench_format::limits;
use bench_format::run::Timing;

/// By the harness's name for each benchmark.
pub type Results = HashMap<String, Outcome>;

#[derive(Clone, Debug)]
pub enum Outcome {
    Measured(Measurement),
    Skipped,
    Failed(String),
}

#[derive(Clone, Debug)]
pub struct Measurement {
    /// A harness of the user's own may report only other metrics.
    pub timing: Option<Timing>,
    pub metrics: Metrics,
}

/// Reported values, each in the base of its unit.
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    pub values: BTreeMap<String, Vec<Decimal>>,
    pub units: BTreeMap<String, String>,
    /// A stand-in for the bytes that they take in a sample.
    weight: usize,
}

pub(crate) const TIME: &str = "time";

impl Metrics {
    pub fn add(&mut self, name: &str, number: &str, unit: &str) -> Result<(), String> {
        let (value, unit) =
            Decimal::in_base_unit(number, unit.trim()).map_err(|error| error.to_string())?;
        let is_new = !self.values.contains_key(name);
        self.weight += number.len().div_ceil(20) + if is_new { name.len() + unit.len() } else { 0 };
        if self.weight > limits::REPORTED_VALUES {
            return Err(format!(
                "a run may report at most {} values",
                limits::REPORTED_VALUES
            ));
        }
        let known = self.units.get(name).map_or("", String::as_str);
        if !is_new && known != unit {
            return Err(format!(
                "`{name}` is given in two units, `{known}` and `{unit}`"
            ));
        }
        if is_new && !unit.is_empty() {
            self.units.insert(name.into(), unit.into());
        }
        self.values.entry(name.into()).or_default().push(value);
        Ok(())
    }
}

impl Measurement {
    /// `unit` is the symbol of the timing's.
    pub(crate) fn new(timing: Timing, unit: &str) -> Self {
        let mut metrics = Metrics::default();
        metrics.units.insert(TIME.into(), unit.into());
        Self {
            timing: Some(timing),
            metrics,
        }
    }

    /// From the iterations of each sample, and the time of one of them with its unit.
    pub(crate) fn of_iterations<'s>(
        samples: impl IntoIterator<Item = (u64, &'s str, &'s str)>,
    ) -> Result<Self, String> {
        let mut totals = Vec::new();
        for (iterations, number, unit) in samples {
            let total =
                Decimal::in_base_unit(number, unit).and_then(|(time, _)| time.times(iterations));
            totals.push((iterations, total.map_err(|error| error.to_string())?));
        }
        if totals.is_empty() || totals.len() > limits::HARNESS_SAMPLES {
            return Err(format!(
                "a run has 1 to {} samples, not {}",
                limits::HARNESS_SAMPLES,
                totals.len()
            ));
        }
        Ok(Self::new(Timing::Samples(totals), "ns"))
    }

    /// The mean time of one iteration, roughly.
    pub fn nanoseconds(&self) -> f64 {
        self.timing
            .as_ref()
            .and_then(Timing::mean)
            .map_or(0.0, |halves| halves as f64 / (2 * STEPS) as f64)
    }

    /// The same for the median.
    pub fn typical_nanoseconds(&self) -> f64 {
        self.timing
            .as_ref()
            .and_then(Timing::median)
            .map_or(0.0, |halves| halves as f64 / (2 * STEPS) as f64)
    }

    pub(crate) fn iterations(&self) -> u64 {
        match &self.timing {
            Some(Timing::Samples(samples)) => samples
                .iter()
                .fold(0, |sum, (iterations, _)| sum.saturating_add(*iterations)),
            _ => 0,
        }
    }
}

impl From<Result<Measurement, String>> for Outcome {
    fn from(result: Result<Measurement, String>) -> Self {
        result.map_or_else(Self::Failed, Self::Measured)
    }
}
