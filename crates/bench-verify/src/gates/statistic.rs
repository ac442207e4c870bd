//! A `limit`, or a `ratio` without a confidence: one statistic against the threshold.

use bench_format::display::{significant, with_unit};
use bench_format::gate::{OneStatistic, Statistic};
use bench_format::metric::Metric;
use bench_format::number::{Exact, exact};
use bench_format::plan::codec::Operation;
use bench_format::verdict::Figure;

use super::decision::{Decision, NoPass, Pass, Working, abstain, fail};
use crate::evidence::Measured;
use crate::series::Series;
use crate::workload::Recounts;

pub(super) fn judge(
    rule: &OneStatistic,
    subject: Measured,
    baseline: Option<Measured>,
    recounts: &Recounts,
    working: &mut Working,
) -> Decision {
    let OneStatistic {
        metric,
        threshold,
        statistic,
        max_cv,
    } = rule;
    let sides = || [subject].into_iter().chain(baseline);
    let value_of = |side| -> Result<Exact, NoPass> {
        series_of(side, metric)?
            .statistic(*statistic)
            .ok_or_else(|| unmeasured(metric))
    };
    let (own, other) = (value_of(subject)?, baseline.map(value_of).transpose()?);

    if metric.is_tokens() {
        if sides().any(|side| {
            side.bundle().plan.cells[side.cell()].keeps_stdout() && side.runs().output_varies
        }) {
            return Err(abstain(
                "its runs printed different output, and only the first was counted",
                "make it print the same each time",
            ));
        }
        if sides().any(|side| side.runs().tokens == Some([0, 0])) {
            return Err(abstain(
                "the output is empty",
                "a command's tokens are those of its stdout; print the data there",
            ));
        }
        if sides().all(|side| recounts.tokens.contains(&side.cell())) {
            working
                .details
                .push("counted again from the retained output".into());
        }
    }
    working.count("samples", series_of(subject, metric)?.values.len() as u64);
    let is_rebuilt = |side: Measured| {
        let codec = side.bundle().plan.cells[side.cell()].codec_for(Operation::Encode);
        codec.is_some_and(|codec| recounts.codecs[codec].is_rebuilt)
    };
    working.is_recomputed = metric.is_exact_size() && sides().all(is_rebuilt);

    let rounding = threshold.bound.rounding();
    let shown = |value| with_unit(value, metric.unit(), rounding);
    let (value, display) = match &other {
        None => {
            working.details.push(format!("{statistic} {metric}"));
            (own.clone(), shown(&own))
        }
        Some(other) if *other == exact(0) => return Err(zero_baseline(metric)),
        Some(other) => {
            working.details.push(format!(
                "{statistic} {metric}: {} against {}",
                shown(&own),
                shown(other)
            ));
            (&own / other, significant(&(&own / other), rounding))
        }
    };
    if *statistic == Statistic::Median
        && !metric.is_exact_size()
        && sides().any(|side| side.runs().samples < 3)
    {
        working
            .details
            .push("this is a median of fewer than three samples".into());
    }
    working.figure = Some(Figure::new(&value, display.clone()));

    if !threshold.is_met(&value) {
        return Err(fail(format!("{display} is not {threshold}"), ""));
    }
    for side in sides() {
        if let Some(limit) = max_cv
            && series_of(side, metric)?.varies_more_than(&limit.value)
        {
            return Err(abstain(
                format!(
                    "the {metric} of {} varies by more than the `max_cv` of {limit}",
                    side.key()
                ),
                "run on a quieter machine, with pinned CPUs; or use a confidence, which needs no quiet",
            ));
        }
    }
    Ok(Pass)
}

pub(super) fn series_of<'a>(side: Measured<'a>, metric: &Metric) -> Result<&'a Series, NoPass> {
    side.runs().series(metric).ok_or_else(|| unmeasured(metric))
}

fn unmeasured(metric: &Metric) -> NoPass {
    let advice = match metric {
        Metric::Reported(name) => format!(
            "have every run write {{\"metric\": \"{name}\", \"value\": N}} to the file that BENCH_REPORT names"
        ),
        _ if metric.is_of_storage() => {
            "see that the subject's `storage` exists after each run, and can be read".into()
        }
        _ if metric.is_tokens() => {
            "only UTF-8 text has tokens: up to 16 MiB of stdout, or files of up to 2 GiB".into()
        }
        _ => "run on a machine that measures it".into(),
    };
    abstain(format!("some run has no {metric}"), advice)
}

pub(super) fn zero_baseline(metric: &Metric) -> NoPass {
    abstain(
        format!("the baseline's {metric} is zero, so there is no ratio"),
        "give the runs more work, or use a `limit` gate",
    )
}
