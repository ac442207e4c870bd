//! The JSON of `hyperfine --export-json`, in seconds. It has no way to show a failed cell, whose
//! times would pass for a result, so such a cell is named on stderr instead.

use std::collections::BTreeMap;

use bench_format::TiVec;
use bench_format::cell::{Cell, SUBJECT};
use bench_format::decimal::STEPS;
use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::text::printable;
use bench_format::verdict::CellSummary;
use bench_verify::Admitted;
use serde::Serialize;

use crate::error::Error;
use crate::judged::Sound;
use crate::output;

#[derive(Serialize)]
pub struct Export {
    results: Vec<Benchmark>,
}

#[derive(Clone, Default, Serialize)]
struct Benchmark {
    command: String,
    mean: f64,
    stddev: Option<f64>,
    median: f64,
    user: f64,
    system: f64,
    min: f64,
    max: f64,
    times: Vec<f64>,
    memory_usage_byte: Vec<Option<u64>>,
    exit_codes: Vec<Option<i32>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parameters: BTreeMap<String, String>,
}

pub fn render(
    Sound {
        evidence, whole, ..
    }: Sound,
) -> Result<Export, Error> {
    let summaries = evidence
        .cells
        .iter()
        .map(|summary| (&summary.cell, summary))
        .collect();
    let parts = whole
        .parts()
        .iter()
        .map(|part| benchmarks(part, &summaries));
    Ok(Export {
        results: parts.collect::<Result<Vec<_>, _>>()?.concat(),
    })
}

fn benchmarks(
    admitted: &Admitted,
    summaries: &BTreeMap<&Cell, &CellSummary>,
) -> Result<Vec<Benchmark>, Error> {
    // NaN is written as `null`.
    let seconds = |nanoseconds: Option<u64>| {
        nanoseconds.map_or(f64::NAN, |nanoseconds| nanoseconds as f64 / 1e9)
    };
    let mut runs: TiVec<CellId, _> = admitted
        .plan()
        .cells
        .iter()
        .map(|_| Benchmark::default())
        .collect();
    let read = admitted.each_sample(|cell, sample| {
        let runs = &mut runs[cell];
        if !sample.warmup {
            let iteration = sample
                .metric(&Metric::Time)
                .map(|halves| halves as f64 / (2 * STEPS) as f64 / 1e9);
            runs.times
                .push(iteration.unwrap_or(seconds(sample.wall_ns)));
            // A harness's process says nothing of one iteration.
            if iteration.is_some() {
                (runs.user, runs.system) = (f64::NAN, f64::NAN);
            }
            runs.user += seconds(sample.user_ns);
            runs.system += seconds(sample.cpu_ns) - seconds(sample.user_ns);
            runs.memory_usage_byte.push(sample.peak_rss_bytes);
            runs.exit_codes.push(sample.exit_code);
        }
    });
    read.map_err(|_| Error::Changed)?;

    let results = admitted.plan().cells_run().filter_map(|cell| {
        let summary = summaries[&admitted.plan().label(cell)];
        let Some(wall) = summary.time().filter(|time| time.is_in_nanoseconds()) else {
            output::say(&printable(&format!(
                "{} has no figures, and is left out",
                summary.cell
            )));
            return None;
        };
        let runs = std::mem::take(&mut runs[cell]);
        let [mean, median, min, max] = [&wall.mean, &wall.median, &wall.min, &wall.max]
            .map(|figure| figure.approximately() / 1e9);
        let count = runs.times.len() as f64;
        let squares: f64 = runs.times.iter().map(|time| (time - mean).powi(2)).sum();
        Some(Benchmark {
            command: summary.cell.to_string(),
            mean,
            stddev: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()),
            median,
            user: runs.user / count,
            system: runs.system / count,
            min,
            max,
            parameters: summary.cell.without(SUBJECT).0,
            ..runs
        })
    });
    Ok(results.collect())
}
