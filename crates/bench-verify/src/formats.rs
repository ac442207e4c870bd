//! The table of data formats against data sets: level, bytes, tokens and speed.

use bench_format::cell::{CORPUS, OPERATION};
use bench_format::digest::total_bytes;
use bench_format::number::{Exact, Rounding, Unit, exact, ratio, significant, with_unit};
use bench_format::plan::Operation;
use bench_format::spec::{Metric, Statistic};
use bench_format::trial::{Cost, FormatSummary, Reached, RoundTrip, Tokens};
use bench_format::verdict::Figure;

use crate::Admitted;

/// A row for each codec, and each command with iterations, that reads a corpus.
pub(crate) fn of(parts: &[Admitted]) -> Vec<FormatSummary> {
    let is_shown = |(part, cell): &(&Admitted, usize)| match part.plan.cells[*cell].operation {
        None => {
            part.plan.cells[*cell].key.get(CORPUS).is_some()
                && part.plan.subject_of(*cell).iterations.is_some()
        }
        Some(operation) => {
            operation == Operation::Encode
                && (part.plan.has_trials || part.plan.subject_of(*cell).iterations.is_some())
        }
    };
    let mut cells: Vec<_> = parts
        .iter()
        .flat_map(|part| part.plan.cells_run().map(move |cell| (part, cell)))
        .filter(is_shown)
        .collect();
    cells.sort_by_key(|(part, cell)| (part.plan.cells[*cell].corpus, *cell));
    cells.into_iter().map(|(part, cell)| summarise(part, cell)).collect()
}

fn plain(value: Exact) -> Figure {
    Figure::new(&value, significant(&value, Rounding::Nearest))
}

fn summarise(part: &Admitted, cell: usize) -> FormatSummary {
    let (plan, store) = (&part.plan, part.store(cell));
    let stored_bytes = store.map(|store| store.stored_bytes);
    // A codec that is not on trial is held to its bytes.
    let by_bytes =
        store.filter(|_| plan.cells[cell].level.is_none()).and_then(|store| match &store.mismatch {
            Some(mismatch) => Some(RoundTrip { level: Reached::Lossy, why: Some(mismatch.to_string()) }),
            None => part.is_sound(cell).then_some(RoundTrip { level: Reached::Byte, why: None }),
        });
    let counts = part.cells()[cell].tokens.into_iter().flatten();
    let tokens = Metric::OF_TOKENS.iter().zip(counts).map(|(metric, count)| {
        (
            metric.to_string(),
            Tokens { count, bytes_per_token: stored_bytes.and_then(|bytes| ratio(bytes, count)).map(plain) },
        )
    });
    let operations = plan.with_partner(cell).filter(|_| part.is_sound(cell));
    let name = |cell: usize| plan.cells[cell].key.get(OPERATION).unwrap_or("read").to_owned();
    FormatSummary {
        cell: plan.label(cell).without(OPERATION),
        round_trip: part.recounts.round_trips.get(&cell).cloned().or(by_bytes),
        stored_bytes,
        tokens: tokens.collect(),
        costs: operations.map(|cell| (name(cell), cost(part, cell))).collect(),
    }
}

fn cost(part: &Admitted, cell: usize) -> Cost {
    let runs = &part.cells()[cell];
    let of = |which: usize, statistic| runs.in_process.as_ref()?[which].statistic(statistic);
    let (cold, warm, rss_before) =
        (of(0, Statistic::Median), of(1, Statistic::Median), of(2, Statistic::Max));
    let time = warm
        .clone()
        .or_else(|| runs.series(&Metric::Wall)?.statistic(Statistic::Median))
        .filter(|time| *time > exact(0));
    let rate = |amount: Option<u64>, scale: u64| Some(plain(exact(amount?) * exact(scale) / time.as_ref()?));
    let bytes = part.plan.corpus_of(cell).map(|(name, _)| total_bytes(&part.run.corpora[name].files));
    let records = part.plan.cells[cell].corpus.and_then(|corpus| part.recounts.records.get(&corpus).copied());
    let shown = |value: Option<Exact>, unit| {
        value.map(|value| Figure::new(&value, with_unit(&value, unit, Rounding::Nearest)))
    };
    Cost {
        megabytes_per_second: rate(bytes, 1_000),
        records_per_second: rate(records, 1_000_000_000),
        cold: shown(cold, Unit::Nanoseconds),
        warm_median: shown(warm, Unit::Nanoseconds),
        warm_p95: shown(of(1, Statistic::P95), Unit::Nanoseconds),
        rss_before: shown(rss_before, Unit::Bytes),
    }
}
