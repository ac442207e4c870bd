//! How a whole corpus's templates grew, for a `convergence` finding.

use std::collections::HashMap;

use bench_format::cell::{Cell, OPERATION};
use bench_format::display::{Rounding, significant};
use bench_format::number::ratio;
use bench_format::run::{LogCounts, ServiceCounts, born_by};
use bench_format::verdict::{ConvergenceDetail, Figure, Finding};
use bench_verify::Reconciled;

const CURVE_POINTS: u64 = 1024;
const PLATEAU_POINTS: usize = 64;

/// By the cell that a finding on the store names.
pub fn log_counts(whole: &Reconciled) -> HashMap<Cell, &LogCounts> {
    let stores = whole.parts().iter().flat_map(|part| &part.run().stores);
    stores
        .filter_map(|store| Some((store.cell.without(OPERATION), store.log.as_ref()?)))
        .collect()
}

pub(super) fn add_to(findings: &mut [Finding], whole: &Reconciled) {
    let logs = log_counts(whole);
    for finding in findings {
        if let Some(detail) = &mut finding.convergence
            && let Some(log) = logs.get(&finding.cell)
        {
            draw(detail, log);
        }
    }
}

fn draw(detail: &mut ConvergenceDetail, log: &LogCounts) {
    let (records, templates) = (log.total(ServiceCounts::records), log.births.len() as u64);
    detail.cadence = records.div_ceil(CURVE_POINTS).max(1);
    let places =
        (1..=records.div_ceil(detail.cadence)).map(|point| (point * detail.cadence).min(records));
    detail.curve = places
        .map(|record| [record, born_by(&log.births, record)])
        .collect();

    if records >= detail.by_line {
        detail.nearest_mark = detail
            .curve
            .iter()
            .copied()
            .min_by_key(|[record, _]| record.abs_diff(detail.by_line));
    }
    let share = detail
        .nearest_mark
        .and_then(|[_, count]| ratio(count, templates));
    detail.ratio_near_mark =
        share.map(|share| Figure::new(&share, significant(&share, Rounding::Down)));
    let plateau = detail
        .curve
        .windows(PLATEAU_POINTS)
        .find(|trailing| 100 * trailing[0][1] >= 95 * templates);
    detail.plateau_at = plateau.map(|trailing| trailing[PLATEAU_POINTS - 1][0]);
}
