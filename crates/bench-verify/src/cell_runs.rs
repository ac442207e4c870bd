//! What the samples say of one cell.

use std::collections::BTreeSet;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::plan::{PlanView, PlannedCell, Work};
use bench_format::run::{COLD_NS, Footprint, Halves, Outcome, RSS_BEFORE_BYTES, Sample, WARM_NS};
use bench_format::schedule::Turn;

use crate::series::Series;

#[derive(Default)]
pub struct CellRuns {
    /// Runs that were `ok`.
    pub warmups: u64,
    pub samples: u64,
    /// The run that ended the cell.
    pub failure: Option<FailedRun>,
    series: Vec<(Metric, Series)>,
    pub(crate) first_output: Option<Output>,
    /// Some later `ok` run's output was unlike the first's.
    pub output_varies: bool,
    /// For a cell whose stdout is kept, each distinct one.
    pub(crate) outputs: BTreeSet<Option<Digest>>,
    /// Of its first run.
    pub tokens: Option<[u64; 2]>,
    pub in_process: Option<Box<InProcess>>,
}

pub struct FailedRun {
    pub outcome: Outcome,
    pub turn: Turn,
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

/// Every value that the samples reported of their iterations.
#[derive(Default)]
pub struct InProcess {
    pub cold_ns: Series,
    pub warm_ns: Series,
    pub rss_before_bytes: Series,
}

impl CellRuns {
    pub(crate) fn new(plan: &PlanView, cell: CellId, footprint: Option<&Footprint>) -> Self {
        if !plan.is_run(cell) {
            return Self::default();
        }
        let series = plan.metrics_of(cell).into_iter().map(|metric| {
            let size = match metric {
                Metric::StoredBytes => footprint.map(|size| size.stored_bytes),
                Metric::GzipBytes => footprint.and_then(|size| size.gzip_bytes),
                _ => None,
            };
            let first = size.map(|size| 2 * Halves::from(size));
            (
                metric,
                Series {
                    values: Vec::from_iter(first),
                    first,
                    has_gaps: false,
                },
            )
        });
        Self {
            series: series.collect(),
            ..Self::default()
        }
    }

    /// Takes a sample that is `ok`.
    pub(crate) fn add(&mut self, sample: &Sample, cell: &PlannedCell) {
        let is_first = !self.has_run();
        if sample.warmup {
            self.warmups += 1;
        } else {
            self.samples += 1;
            self.add_iterations(sample);
        }
        if is_first {
            self.tokens = sample.tokens;
        }
        if cell.keeps_stdout() {
            self.outputs.insert(sample.stdout_sha256);
        }
        let output = Output {
            stdout_sha256: sample.stdout_sha256,
            files_sha256: sample.files_sha256,
            stored_bytes: sample.stored_bytes,
        };
        self.output_varies |= *self.first_output.get_or_insert(output) != output;

        for (metric, series) in &mut self.series {
            // A command's sizes are those of its `storage`, and no run's.
            if !matches!(cell.work, Work::Codec(..))
                && matches!(metric, Metric::StoredBytes | Metric::GzipBytes)
            {
                continue;
            }
            let value = sample.metric(metric);
            if is_first {
                series.first = value;
            }
            let counts = if metric.is_exact_size() {
                is_first
            } else {
                !sample.warmup
            };
            if counts {
                series.values.extend(value);
                series.has_gaps |= value.is_none();
            }
        }
    }

    fn add_iterations(&mut self, sample: &Sample) {
        if sample.reported.is_empty() {
            return;
        }
        let values = |name: &str| {
            sample
                .reported
                .get(name)
                .into_iter()
                .flatten()
                .map(|&value| 2 * Halves::from(value))
        };
        let all = self.in_process.get_or_insert_default();
        all.cold_ns.values.extend(values(COLD_NS));
        all.warm_ns.values.extend(values(WARM_NS));
        all.rss_before_bytes.values.extend(values(RSS_BEFORE_BYTES));
    }

    /// Some run was `ok`.
    pub fn has_run(&self) -> bool {
        self.first_output.is_some()
    }

    pub fn first_stdout(&self) -> Option<Digest> {
        self.first_output?.stdout_sha256
    }

    /// The digest of the listing of what a codec's first run wrote.
    pub(crate) fn first_files(&self) -> Option<Digest> {
        self.first_output?.files_sha256
    }

    /// Each metric that every sample has.
    pub fn measured(&self) -> impl Iterator<Item = (&Metric, &Series)> {
        let whole = self
            .series
            .iter()
            .filter(|(_, series)| !series.has_gaps && !series.values.is_empty());
        whole.map(|(metric, series)| (metric, series))
    }

    pub fn series(&self, metric: &Metric) -> Option<&Series> {
        self.measured()
            .find(|(measured, _)| *measured == metric)
            .map(|(_, series)| series)
    }
}
