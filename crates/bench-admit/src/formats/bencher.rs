//! Bencher Metric Format: a benchmark for each cell, and one for each finding's figure.

use bench_format::IndexMap;
use bench_format::metric::Metric;
use serde_json::{Value, json};

use super::words;
use crate::judged::Sound;

pub fn render(
    Sound {
        verdict, evidence, ..
    }: Sound,
) -> IndexMap<String, IndexMap<String, Value>> {
    let mut benchmarks = IndexMap::<String, IndexMap<_, _>>::new();
    let mut add = |mut name: String, measures: IndexMap<String, Value>| {
        // Two cells can read alike, as in `a b=c` and `a` with b=c.
        while benchmarks.contains_key(&name) {
            name.push('\'');
        }
        if !measures.is_empty() {
            benchmarks.insert(name, measures);
        }
    };
    for cell in &evidence.cells {
        let measures = cell.metrics.iter().map(|(metric, statistics)| {
            let [value, lower, upper] = [&statistics.median, &statistics.min, &statistics.max]
                .map(|figure| figure.approximately());
            // `latency` is Bencher's own measure, in nanoseconds.
            let measure = if matches!(metric, Metric::Wall | Metric::Time)
                && statistics.is_in_nanoseconds()
            {
                "latency".into()
            } else {
                metric.to_string().replace(['_', '.'], "-")
            };
            (
                measure,
                json!({ "value": value, "lower_value": lower, "upper_value": upper }),
            )
        });
        add(cell.cell.to_string(), measures.collect());
    }
    for finding in &verdict.findings {
        let measure = finding.value.iter().map(|figure| {
            (
                finding.kind.to_string(),
                json!({ "value": figure.approximately() }),
            )
        });
        add(words::name(finding), measure.collect());
    }
    benchmarks
}
