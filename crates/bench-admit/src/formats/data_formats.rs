//! The tables of data formats against data sets.

use bench_format::cell::CORPUS;
use bench_format::text::grouped;
use bench_format::verdict::{Cost, Figure, FormatSummary, Reached, Task};

/// The foot of a table in which some speed has a star.
pub const WHOLE_PROCESS: &str =
    "* by the wall time of the whole process; the others are warm, in the process";

pub const COLUMNS: [&str; 10] = [
    "data set",
    "format",
    "level",
    "bytes",
    "o200k",
    "cl100k",
    "B/token",
    "encode MB/s",
    "decode MB/s",
    "",
];
pub const COST_COLUMNS: [&str; 9] = [
    "data set",
    "format",
    "operation",
    "cold",
    "warm median",
    "warm p95",
    "memory before",
    "MB/s",
    "records/s",
];

fn names(summary: &FormatSummary) -> [String; 2] {
    [
        summary.cell.get(CORPUS).unwrap_or_default().into(),
        summary.cell.without(CORPUS).to_string(),
    ]
}

fn shown(figure: Option<&Figure>) -> String {
    figure.map_or("-".into(), |figure| figure.display.clone())
}

fn speed(cost: Option<&Cost>) -> String {
    let star = if cost.is_some_and(|cost| cost.warm_median.is_none()) {
        "*"
    } else {
        ""
    };
    shown(cost.and_then(|cost| cost.megabytes_per_second.as_ref())) + star
}

pub fn has_stars(all: &[FormatSummary]) -> bool {
    all.iter()
        .flat_map(|summary| summary.costs.values())
        .any(|cost| cost.warm_median.is_none())
}

/// Under [`COLUMNS`]. A parser's speed stands with the decoders'.
pub fn row(summary: &FormatSummary) -> Vec<String> {
    let count = |count: Option<u64>| count.map_or("-".into(), grouped);
    let tokens = |place| summary.tokens.get_index(place).map(|(_, tokens)| tokens);
    let round_trip = summary.round_trip.as_ref();
    let figures = [
        round_trip.map_or("-".into(), |round_trip| round_trip.level.to_string()),
        count(summary.stored_bytes),
        count(tokens(0).map(|tokens| tokens.count)),
        count(tokens(1).map(|tokens| tokens.count)),
        shown(tokens(0).and_then(|tokens| tokens.bytes_per_token.as_ref())),
        speed(summary.costs.get(&Task::Encode)),
        speed(summary.costs.values().last()),
        round_trip
            .filter(|round_trip| round_trip.level < Reached::Exact)
            .and_then(|round_trip| round_trip.why.clone())
            .unwrap_or_default(),
    ];
    names(summary).into_iter().chain(figures).collect()
}

/// Under [`COST_COLUMNS`].
pub fn cost_rows(all: &[FormatSummary]) -> Vec<Vec<String>> {
    let rows = all.iter().flat_map(|summary| {
        summary.costs.iter().map(|(operation, cost)| {
            let measured = [
                &cost.cold,
                &cost.warm_median,
                &cost.warm_p95,
                &cost.rss_before,
            ]
            .map(|figure| shown(figure.as_ref()));
            let rates = [speed(Some(cost)), shown(cost.records_per_second.as_ref())];
            names(summary)
                .into_iter()
                .chain([operation.to_string()])
                .chain(measured)
                .chain(rates)
                .collect()
        })
    });
    rows.collect()
}
