//! The table of data formats against data sets: level, bytes, tokens and speed.

use bench_format::IndexMap;
use bench_format::cell::OPERATION;
use bench_format::digest::total_bytes;
use bench_format::display::{Rounding, significant, with_unit};
use bench_format::gate::Statistic;
use bench_format::ids::{CellId, CodecId};
use bench_format::metric::Metric;
use bench_format::number::{Exact, Unit, exact, ratio};
use bench_format::plan::Work;
use bench_format::plan::codec::Operation;
use bench_format::verdict::{Cost, Figure, FormatSummary, Reached, RoundTrip, Task, Tokens};
use bench_verify::{Admitted, Reconciled};

/// A row for each codec, and each command with iterations, that reads a corpus.
pub(super) fn of(whole: &Reconciled) -> Vec<FormatSummary> {
    let mut cells = whole.cells();
    cells.retain(|(part, cell)| part.plan().cells[*cell].corpus.is_some());
    cells.sort_by_key(|(part, cell)| part.plan().cells[*cell].corpus);
    let rows = cells.into_iter().filter_map(|(part, cell)| {
        let (plan, iterates) = (
            part.plan(),
            part.plan().subject_of(cell).workload.iterations().is_some(),
        );
        match plan.cells[cell].work {
            Work::Command(_) => iterates.then(|| row(part, cell, &[(Task::Read, cell)], None)),
            Work::Codec(codec, Operation::Encode) => {
                (iterates || plan.has_data_formats()).then(|| codec_row(part, codec))
            }
            Work::Codec(_, Operation::Decode)
            | Work::Suite(_)
            | Work::Harness(_)
            | Work::Benchmark(_) => None,
        }
    });
    rows.collect()
}

fn plain(value: Exact) -> Figure {
    Figure::new(&value, significant(&value, Rounding::Nearest))
}

fn codec_row(part: &Admitted, codec: CodecId) -> FormatSummary {
    let (cells, store) = (&part.plan().codecs[codec], part.store(codec));
    let round_trip = match store {
        // A codec without a level is held to its bytes.
        Some(store) if cells.level.is_none() => match &store.mismatch {
            Some(mismatch) => Some(RoundTrip {
                level: Reached::Lossy,
                why: Some(mismatch.to_string()),
            }),
            None => part.is_sound(cells.encode).then_some(RoundTrip {
                level: Reached::Byte,
                why: None,
            }),
        },
        _ => part.codec(codec).round_trip.clone(),
    };
    let tasks = [(Task::Encode, cells.encode), (Task::Decode, cells.decode)];
    FormatSummary {
        round_trip,
        ..row(
            part,
            cells.encode,
            &tasks,
            store.map(|store| store.stored_bytes),
        )
    }
}

fn row(
    part: &Admitted,
    cell: CellId,
    tasks: &[(Task, CellId)],
    stored_bytes: Option<u64>,
) -> FormatSummary {
    let counts = part.runs(cell).tokens.into_iter().flatten();
    let tokens = counts.map(|count| Tokens {
        count,
        bytes_per_token: stored_bytes
            .and_then(|bytes| ratio(bytes, count))
            .map(plain),
    });
    let mut costs = IndexMap::new();
    if part.is_sound(cell) {
        costs.extend(tasks.iter().map(|&(task, cell)| (task, cost(part, cell))));
    }
    FormatSummary {
        cell: part.plan().label(cell).without(OPERATION),
        round_trip: None,
        stored_bytes,
        tokens: Metric::OF_TOKENS.into_iter().zip(tokens).collect(),
        costs,
    }
}

fn cost(part: &Admitted, cell: CellId) -> Cost {
    let (runs, corpus) = (part.runs(cell), part.plan().cells[cell].corpus);
    let in_process = runs.in_process.as_deref();
    let warm = |statistic| in_process?.warm_ns.statistic(statistic);
    let time = warm(Statistic::Median)
        .or_else(|| runs.series(&Metric::Wall)?.statistic(Statistic::Median));
    let time = time.filter(|time| *time > exact(0));
    let rate = |amount: Option<u64>, scale: u64| {
        Some(plain(exact(amount?) * exact(scale) / time.as_ref()?))
    };
    let shown = |value: Option<Exact>, unit| {
        value.map(|value| Figure::new(&value, with_unit(&value, unit, Rounding::Nearest)))
    };
    Cost {
        megabytes_per_second: rate(
            corpus.map(|corpus| total_bytes(&part.corpus(corpus).files)),
            1_000,
        ),
        records_per_second: rate(
            corpus.and_then(|corpus| part.records_of(corpus)),
            1_000_000_000,
        ),
        cold: shown(
            in_process.and_then(|all| all.cold_ns.statistic(Statistic::Median)),
            Unit::Nanoseconds,
        ),
        warm_median: shown(warm(Statistic::Median), Unit::Nanoseconds),
        warm_p95: shown(warm(Statistic::P95), Unit::Nanoseconds),
        rss_before: shown(
            in_process.and_then(|all| all.rss_before_bytes.statistic(Statistic::Max)),
            Unit::Bytes,
        ),
    }
}
