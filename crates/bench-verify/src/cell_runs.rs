//! What the samples say of one cell.

use std::collections::BTreeSet;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::plan::{PlanView, Work};
use bench_format::run::{Footprint, Halves, Outcome, Run, Sample};
use bench_format::schedule::Turn;

use crate::circumstances::Circumstances;
use crate::endings::Endings;
use crate::in_process::InProcess;
use crate::series::Series;

#[derive(Default)]
pub struct CellRuns {
    /// Runs that were `ok`.
    pub warmups: u64,
    pub samples: u64,
    /// The run that ended the cell.
    pub failure: Option<FailedRun>,
    series: Vec<(Metric, Source, Series)>,
    pub(crate) circumstances: Circumstances,
    pub endings: Endings,
    pub(crate) first_output: Option<Output>,
    /// Some later `ok` run's output was unlike the first's.
    pub output_varies: bool,
    /// For a cell whose stdout is kept, each distinct one.
    pub(crate) outputs: BTreeSet<Option<Digest>>,
    /// Of its first run.
    pub tokens: Option<[u64; 2]>,
    pub in_process: Option<Box<InProcess>>,
}

/// Where the values of a metric come from.
#[derive(Clone, Copy)]
enum Source {
    EverySample,
    /// Those that have it. No gate reads it.
    SomeSamples,
    /// Those whose instructions the schedule has counted.
    CountedSamples,
    /// Even if that is a warm-up.
    FirstRun,
    /// The footprint in `run.json`.
    EndOfRun,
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
    /// Of what a codec wrote.
    pub files_sha256: Option<Digest>,
    pub stored_bytes: Option<u64>,
}

impl Source {
    fn of(metric: &Metric, plan: &PlanView, cell: CellId, run: &Run) -> Self {
        let is_codec = matches!(plan.cells[cell].work, Work::Codec(..));
        match metric {
            _ if metric.is_tokens() => Self::FirstRun,
            Metric::Instructions => Self::CountedSamples,
            Metric::StoredBytes if is_codec => Self::FirstRun,
            Metric::StoredBytes | Metric::GzipBytes
                if !run.format().sizes_storage_after_each_run =>
            {
                Self::EndOfRun
            }
            Metric::GzipBytes if !plan.gated_metrics(cell).any(|gated| gated == metric) => {
                Self::SomeSamples
            }
            _ => Self::EverySample,
        }
    }
}

impl CellRuns {
    pub(crate) fn new(
        plan: &PlanView,
        cell: CellId,
        run: &Run,
        footprint: Option<&Footprint>,
    ) -> Self {
        if !plan.is_run(cell) {
            return Self::default();
        }
        let series = plan.metrics_of(cell).into_iter().map(|metric| {
            let source = Source::of(&metric, plan, cell, run);
            let size = match (source, &metric) {
                (Source::EndOfRun, Metric::StoredBytes) => footprint.map(|size| size.stored_bytes),
                (Source::EndOfRun, _) => footprint.and_then(|size| size.gzip_bytes),
                _ => None,
            };
            let first = size.map(|size| 2 * Halves::from(size));
            (
                metric,
                source,
                Series {
                    values: Vec::from_iter(first),
                    first,
                    ..Series::default()
                },
            )
        });
        let mut runs = Self {
            series: series.collect(),
            endings: Endings::new(plan, cell),
            ..Self::default()
        };

        runs.circumstances.empty_storage = footprint.is_some_and(|size| size.stored_bytes == 0);
        runs
    }

    /// Takes a sample that is `ok`.
    pub(crate) fn add(&mut self, turn: Turn, sample: &Sample, keeps_stdout: bool, run: &Run) {
        let is_first = !self.has_run();
        if sample.warmup {
            self.warmups += 1;
        } else {
            self.samples += 1;
            if !sample.reported.is_empty() {
                self.in_process.get_or_insert_default().add(sample);
            }
        }
        if is_first {
            self.tokens = sample.tokens;
        }
        if keeps_stdout {
            self.outputs.insert(sample.stdout_sha256);
        }
        self.circumstances.add(sample, run);
        self.endings.add(sample);
        let output = Output {
            stdout_sha256: sample.stdout_sha256,
            files_sha256: sample.files_sha256,
            stored_bytes: sample.files_sha256.and(sample.stored_bytes),
        };
        self.output_varies |= *self.first_output.get_or_insert(output) != output;

        for (metric, source, series) in &mut self.series {
            let value = sample.metric(metric);
            let counts = match source {
                Source::EverySample => !sample.warmup,
                Source::SomeSamples => value.is_some(),
                Source::CountedSamples => turn.is_counted,
                Source::FirstRun => is_first,
                Source::EndOfRun => continue,
            };
            if is_first {
                series.first = value;
            }
            if metric.is_reported() && value.is_some() {
                let unit = sample.unit(metric);
                series.mixes_units |= series.unit.get_or_insert_with(|| unit.into()) != unit;
            }
            if counts {
                series.values.extend(value);
                series.has_gaps |= value.is_none();
                if *metric == Metric::Time {
                    series.means.extend(sample.mean(metric));
                    series.has_gaps |= series.means.len() != series.values.len();
                }
            }
        }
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
        let all = self
            .series
            .iter()
            .map(|(metric, _, series)| (metric, series));
        all.filter(|(_, series)| {
            !series.has_gaps && !series.mixes_units && !series.values.is_empty()
        })
    }

    pub(crate) fn mixes_units(&self, metric: &Metric) -> bool {
        self.series
            .iter()
            .any(|(own, _, series)| own == metric && series.mixes_units)
    }

    pub fn series(&self, metric: &Metric) -> Option<&Series> {
        self.measured()
            .find(|(measured, _)| *measured == metric)
            .map(|(_, series)| series)
    }
}
