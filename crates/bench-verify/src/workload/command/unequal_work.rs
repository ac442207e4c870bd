//! Signs that the runs behind a figure did not do the work that the gate is about.

use bench_format::display::of_metric;
use bench_format::gate::Statistic;
use bench_format::ids::{CellId, CheckId};
use bench_format::metric::Metric;
use bench_format::number::exact;
use bench_format::plan::ExitCode;
use bench_format::threshold::Bound;

use crate::bundle::Bundle;
use crate::evidence::Cause;

/// CPU times of equal work differ by less than this factor and this time together, even on a busy machine.
const CPU_FACTOR: u32 = 3;
const CPU_SLACK_NS: u64 = 5_000_000;

pub(crate) fn unequal_work(bundle: &Bundle, check: CheckId) -> Result<(), Cause> {
    let (rule, sides) = (&bundle.plan.gate_of(check).rule, bundle.plan.sides(check));
    let Some((metric, threshold)) = rule.metric().zip(rule.threshold()) else {
        return Ok(());
    };
    if sides
        .cells()
        .any(|cell| bundle.plan.subject_of(cell).expect.exit_code == ExitCode::Any)
    {
        of_any_exit_code(bundle, sides.cells())?;
    }
    match (sides.baseline, threshold.bound) {
        (Some(baseline), Bound::AtMost) if *metric == Metric::Instructions => {
            of_uncounted_runs(bundle, [sides.subject, baseline], threshold.value.value)
        }
        (Some(baseline), Bound::AtLeast) if *metric == Metric::Instructions => of_uncounted_runs(
            bundle,
            [baseline, sides.subject],
            threshold.value.value.recip(),
        ),
        _ => Ok(()),
    }
}

/// A run that gave up early is quick.
fn of_any_exit_code(bundle: &Bundle, cells: impl Iterator<Item = CellId>) -> Result<(), Cause> {
    let endings: Vec<_> = cells.map(|cell| &bundle.cells[cell].endings).collect();
    let reason = if endings
        .iter()
        .any(|own| own.exit_codes.len() > 1 || own.exit_codes != endings[0].exit_codes)
    {
        "the runs ended with different exit codes, so some may not have done the work"
    } else if endings.iter().any(|own| own.only_complained) {
        "a run failed, and printed nothing but to stderr"
    } else {
        return Ok(());
    };
    Err(Cause::new(
        reason,
        "fix the runs that fail, or give each subject the `exit_code` that it must have",
    ))
}

/// Timed runs and counted runs take turns, so work that comes only now and then can miss the counted ones.
fn of_uncounted_runs(
    bundle: &Bundle,
    cells: [CellId; 2],
    allowed: bench_format::number::Exact,
) -> Result<(), Cause> {
    let most_cpu = |cell: CellId| {
        bundle.cells[cell]
            .series(&Metric::Cpu)?
            .statistic(Statistic::Max)
    };
    let Some((own, other)) = most_cpu(cells[0]).zip(most_cpu(cells[1])) else {
        return Ok(());
    };
    if own <= &other * allowed.max(exact(1)) * exact(CPU_FACTOR) + exact(CPU_SLACK_NS) {
        return Ok(());
    }
    let [own, other] = [own, other].map(|time| of_metric(&time, &Metric::Cpu, 3));
    Err(Cause::new(
        format!(
            "a timed run of {} took {own} of CPU time, against {other} at most, which the counts do not explain",
            bundle.plan.cells[cells[0]].key
        ),
        "have every run do the same work, as by resetting its state in `prepare`; or gate on `cpu`",
    ))
}
