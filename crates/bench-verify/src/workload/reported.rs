//! A reported figure means something only with its unit.

use bench_format::gate::{Rule, Statistic};
use bench_format::metric::Metric;
use bench_format::threshold::Bound;
use bench_format::unit::is_rate;

use crate::evidence::{Cause, Measured};
use crate::series::Series;

/// Rates by their names, even with no unit.
const RATES: [&str; 4] = ["throughput", "rps", "qps", "tps"];

/// Why the figures cannot be held to the threshold at all.
pub(crate) fn unit_misfit(
    rule: &Rule,
    subject: Measured,
    baseline: Option<Measured>,
) -> Option<Cause> {
    let (metric, threshold) = (
        rule.metric().filter(|metric| metric.is_reported())?,
        rule.threshold()?,
    );
    if let Some(side) = [subject]
        .into_iter()
        .chain(baseline)
        .find(|side| side.runs().mixes_units(metric))
    {
        return Some(Cause::new(
            format!(
                "the runs of {} give {metric} in units that cannot be converted",
                side.key()
            ),
            "give it in one unit",
        ));
    }
    let named = |unit: &str| {
        if unit.is_empty() {
            "no unit".into()
        } else {
            format!("the unit {unit}")
        }
    };
    let own = subject.runs().series(metric)?.symbol(metric);
    let Some(baseline) = baseline else {
        let typed = threshold.value.unit;
        // A plain number is one of bytes, of things in a second, or of a unit that is the program's own.
        let fits = typed.symbol() == own || (typed.symbol().is_empty() && own != "ns");
        return (!fits).then(|| {
            Cause::new(
                format!(
                    "{metric} has {}, and the threshold {} has {}",
                    named(own),
                    threshold.value,
                    named(typed.symbol())
                ),
                "give both a unit of the same kind, as in \"5ms\"",
            )
        });
    };
    let other = baseline.runs().series(metric)?.symbol(metric);
    if own != other {
        return Some(Cause::new(
            format!(
                "{metric} has {}, and the baseline's has {}",
                named(own),
                named(other)
            ),
            "give both in one unit",
        ));
    }
    let is_named_as_a_rate =
        matches!(metric, Metric::Reported(name) if RATES.contains(&name.as_str()));
    ((is_rate(own) || (own.is_empty() && is_named_as_a_rate)) && threshold.bound == Bound::AtMost).then(|| {
        Cause::new(
            format!("{metric} is a rate, which is better when higher, so any slowdown would meet `at_most`"),
            "say `at_least = 0.95`, or give `bench` --at-least 0.95",
        )
    })
}

/// A harness's run counts with its median, which a minority of slow samples leaves as it is.
pub(crate) fn slow_minority(
    rule: &Rule,
    subject: Measured,
    baseline: Option<Measured>,
) -> Option<Cause> {
    let rule = rule
        .one_statistic()
        .filter(|rule| rule.metric == Metric::Time && rule.is_default)?;
    let typical_mean = |side: Measured| {
        let series = side.runs().series(&rule.metric)?;
        Series {
            values: series.means.clone(),
            unit: series.unit.clone(),
            ..Series::default()
        }
        .statistic(Statistic::Median)
    };
    let mut limit = rule.threshold.value.value.clone();
    if let Some(baseline) = baseline {
        limit *= typical_mean(baseline)?;
    }
    (!rule.threshold.bound.holds(typical_mean(subject)?, limit)).then(|| {
        Cause::new(
            "its median meets the threshold, and in most runs its mean does not",
            "name a `statistic`, to say which is meant",
        )
    })
}
