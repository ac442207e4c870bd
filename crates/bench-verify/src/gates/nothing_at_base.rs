//! A benchmark that did not allocate has no ratio, and still a plain answer: it must not start to.

use bench_format::ids::CheckId;
use bench_format::metric::Metric;
use bench_format::run::{ALLOCATED_BYTES, ALLOCATIONS};
use bench_format::threshold::Bound;

use super::decision::{Decision, Pass, Working, fail};
use crate::evidence::Measured;

/// `None` for any other check, and where only some runs allocated.
pub(super) fn judge(
    check: CheckId,
    subject: Measured,
    baseline: Option<Measured>,
    working: &mut Working,
) -> Option<Decision> {
    let rule = &subject.bundle().plan.gate_of(check).rule;
    let metric @ Metric::Reported(name) = rule.metric()? else {
        return None;
    };
    let is_of_allocations = subject.planned().benchmark().is_some()
        && [ALLOCATIONS, ALLOCATED_BYTES].contains(&name.as_str());
    let (own, other) = (
        subject.runs().series(metric)?,
        baseline?.runs().series(metric)?,
    );
    if !is_of_allocations
        || rule.threshold()?.bound != Bound::AtMost
        || other.values.iter().any(|&value| value > 0)
    {
        return None;
    }
    if own.values.iter().all(|&value| value == 0) {
        working.details.push("neither side allocates".into());
        return Some(Ok(Pass));
    }
    let last = own.show(&own.last()?, metric, 3);
    (!own.has_zero()).then(|| {
        Err(fail(
            format!("the baseline does not allocate, and this has a {metric} of {last}"),
            "",
        ))
    })
}
