//! `[protocol] rank`: the cells in the order of one metric, and what a reader should know of their runs.

use std::collections::BTreeMap;

use bench_format::TiVec;
use bench_format::display::{Rounding, fixed, of_metric, significant};
use bench_format::gate::Statistic;
use bench_format::ids::CellId;
use bench_format::interval::Ratios;
use bench_format::metric::Metric;
use bench_format::number::{Exact, approximately, exact, fraction};
use bench_format::paired::REPEATS;
use bench_format::plan::CommandLine;
use bench_format::text::counted;
use bench_format::unit::is_rate;
use bench_format::verdict::{Figure, Ranked, Ranking};
use bench_format::{limits, ranking};
use bench_verify::{Admitted, Reconciled, Series};

/// Below this, a shell's start-up is a large part of a time.
const QUICK_NS: u64 = 5_000_000;

/// Totals over a cell's samples that the verifier does not keep.
#[derive(Clone, Default)]
struct Totals {
    user_ns: u128,
    system_ns: u128,
    exit_codes: BTreeMap<i32, u64>,
}

struct Entrant<'a> {
    cell: CellId,
    series: &'a Series,
    median: Exact,
}

/// With its notes. Shards have none, since no timing ratio crosses hosts.
pub(super) fn of(whole: &Reconciled) -> Option<(Ranking, Vec<String>)> {
    let [part] = whole.parts() else { return None };
    let metric = part.plan().protocol.rank.clone()?;
    let entrant = |cell| {
        let series = part
            .runs(cell)
            .series(&metric)
            .filter(|_| part.is_sound(cell))?;
        Some(Entrant {
            cell,
            series,
            median: series.statistic(Statistic::Median)?,
        })
    };
    let mut entrants: Vec<_> = part.plan().cells_run().filter_map(entrant).collect();
    entrants.sort_by(|a, b| a.median.cmp(&b.median));
    let units: std::collections::BTreeSet<_> = entrants
        .iter()
        .map(|entrant| entrant.series.symbol(&metric))
        .collect();
    let totals = totals(part)?;

    let (mut places, mut notes) = (Vec::new(), Vec::new());
    for (place, entrant) in entrants.iter().enumerate() {
        let mut ranked = alone(part, &metric, entrant, &totals[entrant.cell])?;
        if place > 0 {
            let first = &entrants[0];
            add_ratio(&mut ranked, entrant, first);
            ranked.is_told_apart = comes_after(&metric, entrant, &entrants[place - 1]);
        }
        let own = remarks(&metric, entrant, &totals[entrant.cell]);
        notes.extend(
            own.into_iter()
                .map(|remark| format!("`{}`: {remark}", ranked.cell)),
        );
        places.push(ranked);
    }
    let is_quick_script = |entrant: &Entrant| {
        matches!(
            part.plan().command_line(entrant.cell),
            Some(CommandLine::Shell(_))
        ) && entrant.median < exact(QUICK_NS)
    };
    if metric.is_time() && entrants.iter().any(is_quick_script) {
        notes.push(
            "the times include the start-up of bash, which is a large part of one under 5 ms"
                .into(),
        );
    }
    if units.len() > 1 {
        return Some((
            Ranking {
                metric,
                places: Vec::new(),
            },
            vec!["the cells give the metric in different units, so they have no order".into()],
        ));
    }
    if units.into_iter().any(is_rate) {
        notes.push("a rate is better when higher, so the last is the best".into());
    }
    for entrant in entrants.iter().filter(|entrant| {
        metric.grows_with_duration() && part.runs(entrant.cell).endings.fixed_time.is_some()
    }) {
        notes.push(format!(
            "`{}` runs for a fixed time, as a benchmark harness does, so its place says nothing",
            part.plan().label(entrant.cell)
        ));
    }
    Some((Ranking { metric, places }, notes))
}

fn totals(part: &Admitted) -> Option<TiVec<CellId, Totals>> {
    let mut all: TiVec<CellId, Totals> = vec![Totals::default(); part.plan().cells.len()].into();
    let read = part.each_sample(|cell, sample| {
        if sample.warmup {
            return;
        }
        let (totals, user_ns) = (&mut all[cell], sample.user_ns.unwrap_or(0));
        totals.user_ns += u128::from(user_ns);
        totals.system_ns += u128::from(sample.cpu_ns.unwrap_or(0).saturating_sub(user_ns));
        if let Some(code) = sample.exit_code.filter(|&code| code != 0) {
            *totals.exit_codes.entry(code).or_default() += 1;
        }
    });
    read.ok().map(|()| all)
}

fn alone(part: &Admitted, metric: &Metric, entrant: &Entrant, totals: &Totals) -> Option<Ranked> {
    let figure = |value: Exact, metric: &Metric| Figure::new(&value, of_metric(&value, metric, 3));
    let own = |value: Exact| Figure::new(&value, entrant.series.show(&value, metric, 3));
    let statistic = |statistic| entrant.series.statistic(statistic).map(own);
    let runs = part.runs(entrant.cell);
    let cpu = |total_ns| {
        runs.series(&Metric::Cpu)
            .map(|_| figure(fraction(total_ns, runs.samples.into()), &Metric::Cpu))
    };
    let memory = runs
        .series(&Metric::PeakRss)
        .and_then(|series| series.statistic(Statistic::Max));
    Some(Ranked {
        cell: part.plan().label(entrant.cell),
        samples: entrant.series.values.len() as u64,
        median: statistic(Statistic::Median)?,
        mean: statistic(Statistic::Mean)?,
        deviation: deviation(entrant.series)
            .and_then(|value| {
                Exact::from_float(if metric.is_reported() {
                    value
                } else {
                    value.round()
                })
            })
            .map(own),
        min: statistic(Statistic::Min)?,
        max: statistic(Statistic::Max)?,
        user: cpu(totals.user_ns),
        system: cpu(totals.system_ns),
        peak_rss: memory.map(|bytes| figure(bytes, &Metric::PeakRss)),
        ratio: None,
        interval: None,
        range: None,
        is_told_apart: true,
    })
}

fn values(series: &Series) -> impl Iterator<Item = f64> {
    series
        .values
        .iter()
        .map(|&halves| halves as f64 / series.scale() as f64)
}

fn deviation(series: &Series) -> Option<f64> {
    let count = series.values.len() as f64;
    let mean = values(series).sum::<f64>() / count;
    let squares: f64 = values(series).map(|value| (value - mean).powi(2)).sum();
    (count > 1.0).then(|| (squares / (count - 1.0)).sqrt())
}

fn ratios(entrant: &Entrant, other: &Entrant) -> Option<Ratios> {
    let pairs = entrant
        .series
        .values
        .iter()
        .copied()
        .zip(other.series.values.iter().copied());
    Ratios::of(pairs.take(limits::CONFIDENCE_ROUNDS as usize))
}

fn add_ratio(ranked: &mut Ranked, entrant: &Entrant, first: &Entrant) {
    let Some(ratios) = ratios(entrant, first).filter(|_| first.median > exact(0)) else {
        return;
    };
    let ratio = &entrant.median / &first.median;
    // A ratio near 1 needs more places than three digits give.
    let is_near_one = ratio < fraction(101, 100);
    let figure = |value: &Exact, rounding| {
        Figure::new(
            value,
            if is_near_one {
                fixed(value, 4, rounding)
            } else {
                significant(value, rounding)
            },
        )
    };
    // The ratio of the medians can lie outside the interval of the rounds' ratios, which then grows to hold it.
    let around = |[low, high]: [Exact; 2]| {
        [
            figure(&low.min(ratio.clone()), Rounding::Down),
            figure(&high.max(ratio.clone()), Rounding::Up),
        ]
    };
    ranked.interval = ratios.interval(&ranking::risk()).map(around);
    ranked.range = (ratios.sorted().len() > 1).then(|| around(ratios.range()));
    ranked.ratio = Some(figure(&ratio, Rounding::Nearest));
}

fn comes_after(metric: &Metric, entrant: &Entrant, previous: &Entrant) -> bool {
    let repeats = |entrant: &Entrant| {
        let values = &entrant.series.values;
        values.len() >= REPEATS as usize && values.iter().all(|value| *value == values[0])
    };
    if *metric == Metric::Instructions && repeats(entrant) && repeats(previous) {
        return entrant.median > previous.median;
    }
    let interval = ratios(entrant, previous).and_then(|ratios| ratios.interval(&ranking::risk()));
    interval.is_some_and(|[low, _]| low > exact(1))
}

fn remarks(metric: &Metric, entrant: &Entrant, totals: &Totals) -> Vec<String> {
    let failures = totals.exit_codes.iter();
    let mut remarks: Vec<_> = failures
        .map(|(code, &runs)| format!("{} exited with status {code}", counted(runs, "run")))
        .collect();
    let median = approximately(&entrant.median);
    let mut distances: Vec<_> = values(entrant.series)
        .map(|value| (value - median).abs())
        .collect();
    distances.sort_by(f64::total_cmp);
    // Far beyond the usual spread, and far enough to matter.
    let reach = (15.0 * distances[distances.len() / 2]).max(median / 4.0);
    let outliers = distances
        .iter()
        .filter(|&&distance| distance > reach)
        .count() as u64;
    if outliers > 0 {
        remarks.push(format!(
            "{outliers} of {} lay far from the rest; the machine may be busy, or the command is sometimes slow",
            counted(distances.len() as u64, "run")
        ));
    }
    if let Some(mean) = entrant.series.statistic(Statistic::Mean)
        && approximately(&mean) > 1.25 * median
    {
        remarks.push(format!(
            "it is ranked by its median, and its mean is far higher: {}",
            entrant.series.show(&mean, metric, 3)
        ));
    }
    if let Some(first) = entrant.series.statistic(Statistic::First)
        && metric.is_time()
        && approximately(&first) > median + reach.max(median)
    {
        remarks.push(format!(
            "its first run took {}, perhaps to fill a cache",
            entrant.series.show(&first, metric, 3)
        ));
    }
    remarks
}
