//! One row for each cell, with its wall times in nanoseconds. For a harness's benchmark they are of one iteration.

use std::collections::BTreeSet;
use std::error::Error;

use bench_format::cell::SUBJECT;
use bench_format::metric::Metric;
use bench_format::text::printable;
use bench_format::verdict::Evidence;

/// A ranking by another metric adds its median.
pub fn render(evidence: &Evidence, ranked: Option<&Metric>) -> Result<Vec<u8>, Box<dyn Error>> {
    let others: BTreeSet<_> = evidence
        .cells
        .iter()
        .flat_map(|cell| cell.cell.0.keys())
        .filter(|&axis| axis != SUBJECT)
        .collect();
    let axes: Vec<_> = [SUBJECT]
        .into_iter()
        .chain(others.into_iter().map(String::as_str))
        .collect();
    let ranked = ranked.filter(|&metric| *metric != Metric::Wall);
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(
        axes.iter()
            .chain(&[
                "status",
                "samples",
                "median_ns",
                "min_ns",
                "max_ns",
                "p95_ns",
                "first_ns",
                "last_ns",
            ])
            .map(|name| as_text(name))
            .chain(ranked.map(|metric| as_text(&format!("median_{metric}")))),
    )?;
    for cell in &evidence.cells {
        let wall = cell
            .time()
            .filter(|time| time.is_in_nanoseconds())
            .map(|wall| {
                [
                    &wall.median,
                    &wall.min,
                    &wall.max,
                    &wall.p95,
                    wall.first.as_ref().unwrap_or(&wall.last),
                    &wall.last,
                ]
            });
        let figures = wall
            .map(|figures| figures.map(|figure| figure.approximately().to_string()))
            .unwrap_or_default();
        let median = |metric| {
            cell.metrics.get(metric).map_or(String::new(), |found| {
                found.median.approximately().to_string()
            })
        };
        let values = axes
            .iter()
            .map(|axis| as_text(cell.cell.get(axis).unwrap_or_default()));
        table.write_record(
            values
                .chain([cell.status.to_string(), cell.samples.to_string()])
                .chain(figures)
                .chain(ranked.map(median)),
        )?;
    }
    Ok(table.into_inner()?)
}

/// A spreadsheet runs a field that starts like a formula, quoted or not. Where the list separator
/// is `;`, it also starts a field after each of those.
fn as_text(value: &str) -> String {
    let guarded = |part: &str| {
        let is_formula = part
            .trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@'])
            && !part.parse::<f64>().is_ok_and(f64::is_finite);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    printable(value)
        .split(';')
        .map(guarded)
        .collect::<Vec<_>>()
        .join(";")
}
