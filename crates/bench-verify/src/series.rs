//! What the samples say of each cell, and exact statistics of it.

use std::collections::BTreeSet;

use bench_format::digest::Digest;
use bench_format::number::{Exact, exact, fraction};
use bench_format::plan::{Plan, PlannedCell};
use bench_format::run::Footprint;
use bench_format::sample::{Halves, Outcome, Sample};
use bench_format::spec::{Metric, Statistic};
use bench_format::trial::IN_PROCESS;
use num_bigint::BigInt;

pub struct CellRuns {
    /// Runs that were `ok`.
    pub warmups: u64,
    pub samples: u64,
    /// The run that ended the cell.
    pub failure: Option<Failure>,
    series: Vec<(Metric, Series)>,
    pub(crate) first_output: Option<Output>,
    /// Some later `ok` run's output was unlike the first's.
    pub(crate) output_varies: bool,
    /// Of its first run.
    pub(crate) tokens: Option<[u64; 2]>,
    /// Every value that its samples reported under each name of [`IN_PROCESS`].
    pub(crate) in_process: Option<Box<[Series; 3]>>,
    /// For a cell whose stdout is kept, each distinct one.
    pub(crate) outputs: BTreeSet<Option<Digest>>,
}

pub struct Failure {
    pub outcome: Outcome,
    pub round: u32,
    pub warmup: bool,
    pub wall_ns: Option<u64>,
    pub cause: String,
    /// For a `decode` that ran to its end: the digest of the listing of what it wrote.
    pub(crate) files_sha256: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Output {
    pub stdout_sha256: Option<Digest>,
    pub files_sha256: Option<Digest>,
    pub stored_bytes: Option<u64>,
}

/// One metric over a cell's samples, in the order of the rounds.
#[derive(Default)]
pub struct Series {
    pub values: Vec<Halves>,
    /// Of the very first run, even if that is a warm-up.
    first: Option<Halves>,
    /// Some sample lacks the metric.
    has_gaps: bool,
}

impl CellRuns {
    pub(crate) fn new(plan: &Plan, cell: usize, footprint: Option<&Footprint>) -> Self {
        let series = plan.metrics_of(cell).into_iter().map(|metric| {
            let first = match metric {
                Metric::StoredBytes => footprint.map(|size| 2 * Halves::from(size.stored_bytes)),
                Metric::GzipBytes => footprint.and_then(|size| Some(2 * Halves::from(size.gzip_bytes?))),
                _ => None,
            };
            (metric, Series { values: Vec::from_iter(first), first, has_gaps: false })
        });
        let (series, outputs) = (series.collect(), BTreeSet::new());
        Self {
            warmups: 0,
            samples: 0,
            failure: None,
            series,
            first_output: None,
            output_varies: false,
            tokens: None,
            in_process: None,
            outputs,
        }
    }

    /// Takes a sample that is `ok`.
    pub(crate) fn add(&mut self, sample: &Sample, cell: &PlannedCell) {
        self.outputs.extend(cell.keeps_output.then_some(sample.stdout_sha256));
        let output = Output {
            stdout_sha256: sample.stdout_sha256,
            files_sha256: sample.files_sha256,
            stored_bytes: sample.stored_bytes,
        };
        let is_first = self.first_output.is_none();
        self.output_varies |= *self.first_output.get_or_insert(output) != output;
        *if sample.warmup { &mut self.warmups } else { &mut self.samples } += 1;
        if is_first {
            self.tokens = sample.tokens;
        }
        if !sample.warmup && !sample.reported.is_empty() {
            for (series, name) in self.in_process.get_or_insert_default().iter_mut().zip(IN_PROCESS) {
                series.values.extend(
                    sample.reported.get(name).into_iter().flatten().map(|&value| 2 * Halves::from(value)),
                );
            }
        }
        // A command's sizes are those of its `storage`, and no run's.
        for (metric, series) in self.series.iter_mut().filter(|(metric, _)| {
            cell.operation.is_some() || !matches!(metric, Metric::StoredBytes | Metric::GzipBytes)
        }) {
            let value = sample.metric(metric);
            if is_first {
                series.first = value;
            }
            if if metric.is_measured_once() { is_first } else { !sample.warmup } {
                series.values.extend(value);
                series.has_gaps |= value.is_none();
            }
        }
    }

    /// Each metric that every sample has.
    pub fn measured(&self) -> impl Iterator<Item = (&Metric, &Series)> {
        let whole = self.series.iter().filter(|(_, series)| !series.has_gaps && !series.values.is_empty());
        whole.map(|(metric, series)| (metric, series))
    }

    pub fn series(&self, metric: &Metric) -> Option<&Series> {
        self.measured().find(|(measured, _)| *measured == metric).map(|(_, series)| series)
    }
}

pub(crate) fn whole(halves: Halves) -> Exact {
    fraction(halves, 2)
}

impl Series {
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
        let sum_of_squares: BigInt = self.values.iter().map(|&value| BigInt::from(value).pow(2)).sum();
        exact(sum_of_squares * self.values.len() - &squared_sum) > limit * limit * exact(squared_sum)
    }
}
