//! What a cell's median time would be at a larger size. No gate reads these.

use bench_format::display::{Rounding, significant, with_unit};
use bench_format::gate::Statistic;
use bench_format::metric::Metric;
use bench_format::number::{Exact, Unit, approximately, exact};
use bench_format::plan::{Law, LawFor};
use bench_format::verdict::{Outlook, Projected};

use bench_verify::Reconciled;

const HOUR_NS: u64 = 3_600_000_000_000;

pub(super) fn of(whole: &Reconciled) -> Vec<Projected> {
    let (cells, mut all) = (whole.cells(), Vec::new());
    let projections = whole.first().plan().projections.iter();
    for (projection, &(evidence, cell)) in
        projections.flat_map(|projection| cells.iter().map(move |cell| (projection, cell)))
    {
        let key = &evidence.plan().label(cell);
        let Some(keys) = projection.law_of(key) else {
            continue;
        };
        let wall = evidence
            .runs(cell)
            .series(&Metric::Wall)
            .filter(|_| evidence.is_sound(cell));
        let measured = wall.and_then(|wall| wall.statistic(Statistic::Median));
        for size in &projection.to {
            let time = measured.as_ref().map(|measured| {
                (measured * growth(keys, &projection.from.value, &size.value)).ceil()
            });
            let outlook = match &time {
                Some(time) if *time <= exact(HOUR_NS) => Outlook::Practical,
                Some(time) if *time <= exact(24 * HOUR_NS) => Outlook::Impractical,
                _ => Outlook::Fail,
            };
            let shown = time.as_ref().map_or_else(
                || format!("no time, as the cell is {}", evidence.status(cell).0),
                duration,
            );
            all.push(Projected {
                projection: projection.id.clone(),
                cell: key.clone(),
                size: size.text.clone(),
                law: keys.law,
                outlook,
                projected_ns: time.map(|time| time.to_string()),
                display: format!("projected {shown}"),
            });
        }
    }
    all
}

/// Logarithms are to base 2, and are the only step that is not exact.
fn growth(keys: &LawFor, from: &Exact, to: &Exact) -> Exact {
    let log =
        |size: &Exact| Exact::from_float(approximately(size).log2()).unwrap_or_else(|| exact(1));
    let k = exact(keys.k.unwrap_or(1));
    let later_k = if keys.k_grows {
        &k * to / from
    } else {
        k.clone()
    };
    match keys.law {
        Law::Constant => exact(1),
        Law::IndexRange => (log(to) + later_k) / (log(from) + k),
        Law::IndexLookups => (later_k * log(to)) / (k * log(from)),
        Law::Linear => to / from,
        Law::Parallel => to / from / exact(keys.cores.min(keys.partitions).unwrap_or(1)),
    }
}

fn duration(nanoseconds: &Exact) -> String {
    let long = [
        ("days", 24 * HOUR_NS),
        ("h", HOUR_NS),
        ("min", HOUR_NS / 60),
    ]
    .into_iter()
    .find(|(_, unit)| *nanoseconds >= exact(2 * unit));
    match long {
        Some((name, unit)) => format!(
            "{} {name}",
            significant(&(nanoseconds / exact(unit)), Rounding::Up)
        ),
        None => with_unit(nanoseconds, Unit::Nanoseconds, Rounding::Up),
    }
}
