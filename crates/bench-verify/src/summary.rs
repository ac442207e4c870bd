//! What a verdict says of the run itself: host, corpora, and each cell's statistics.

use std::collections::BTreeMap;

use bench_format::cell::CORPUS;
use bench_format::digest::total_bytes;
use bench_format::number::{Exact, Rounding, with_unit};
use bench_format::spec::{Metric, Statistic};
use bench_format::verdict::{CellSummary, CorpusSummary, Evidence, Figure, Statistics, Status};
use rayon::prelude::*;

use crate::Admitted;
use crate::series::{Series, whole};

pub(crate) fn of(evidence: &Admitted) -> Evidence {
    let (plan, run) = (&evidence.plan, &evidence.run);
    let logs: BTreeMap<_, _> =
        run.stores.iter().filter_map(|store| Some((store.cell.get(CORPUS)?, store.log.as_ref()?))).collect();
    let corpora = plan.spec.corpus.keys().map(|name| {
        let (record, log) = (&run.corpora[name], logs.get(name.as_str()));
        let formats = log.into_iter().flat_map(|log| [("text", &log.text), ("otlp", &log.otlp)]);
        CorpusSummary {
            name: name.clone(),
            sha256: record.pin(),
            files: record.files.len() as u64,
            bytes: total_bytes(&record.files),
            formats: formats
                .filter(|(_, totals)| totals.files > 0)
                .map(|(name, totals)| (name.into(), totals.clone()))
                .collect(),
        }
    });
    Evidence {
        seal_sha256: evidence.sealed.digest,
        spec_name: plan.spec.name.clone(),
        spec_sha256: evidence.spec_sha256,
        started: run.started.clone(),
        host: run.host.clone(),
        checkout: run.checkout.clone(),
        signer: evidence.sealed.signer.clone(),
        params: run.params.clone(),
        versions: run.versions.clone(),
        footprints: run.footprints.clone(),
        records: run.records.clone(),
        corpora: corpora.collect(),
        cells: plan
            .cells_run()
            .collect::<Vec<_>>()
            .into_par_iter()
            .with_min_len(256)
            .map(|cell| summarise(evidence, cell))
            .collect(),
    }
}

fn summarise(evidence: &Admitted, cell: usize) -> CellSummary {
    let runs = &evidence.cells()[cell];
    let sound = evidence.is_sound(cell);
    let metrics = runs
        .measured()
        .filter(|_| sound)
        .filter_map(|(metric, series)| Some((metric.to_string(), statistics(metric, series)?)));
    let (status, reason) = evidence.status(cell);
    CellSummary {
        cell: evidence.plan.cells[cell].key.clone(),
        status,
        reason: reason.cloned(),
        few_samples: sound && (1..3).contains(&runs.samples),
        warmups: runs.warmups,
        samples: runs.samples,
        metrics: metrics.collect(),
    }
}

impl Admitted {
    /// Whether the cell may be given figures: nothing is wrong with it, or with its codec's other half.
    pub fn is_sound(&self, cell: usize) -> bool {
        self.plan.with_partner(cell).all(|cell| self.status(cell).1.is_none())
    }

    /// With the cause, if something is wrong.
    pub(crate) fn status(&self, cell: usize) -> (Status, Option<&String>) {
        let runs = &self.cells()[cell];
        match (&runs.failure, self.recounts.doubts.get(&cell)) {
            (Some(failure), _) => (failure.outcome.into(), Some(&failure.cause)),
            (None, Some((status, cause))) => (*status, Some(cause)),
            (None, None) if runs.warmups + runs.samples == 0 => (Status::Skipped, None),
            (None, None) => (Status::Ok, None),
        }
    }
}

fn statistics(metric: &Metric, series: &Series) -> Option<Statistics> {
    // Of few samples, most statistics coincide, and writing a figure costs more than finding it.
    let mut written: Vec<(Exact, Figure)> = Vec::new();
    let mut shown = |value: Exact| {
        if let Some((_, figure)) = written.iter().find(|(known, _)| *known == value) {
            return figure.clone();
        }
        let figure = Figure::new(&value, with_unit(&value, metric.unit(), Rounding::Nearest));
        written.push((value, figure.clone()));
        figure
    };
    let mut figure = |statistic| series.statistic(statistic).map(&mut shown);
    Some(Statistics {
        median: figure(Statistic::Median)?,
        mean: figure(Statistic::Mean)?,
        min: figure(Statistic::Min)?,
        max: figure(Statistic::Max)?,
        p95: figure(Statistic::P95)?,
        first: figure(Statistic::First),
        last: shown(whole(*series.values.last()?)),
    })
}
