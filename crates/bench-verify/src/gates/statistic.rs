//! A `limit`, or a `ratio` without a confidence: one statistic against the threshold.

use bench_format::gate::{OneStatistic, Statistic};
use bench_format::metric::Metric;
use bench_format::number::exact;
use bench_format::plan::codec::Operation;

use super::decision::{Decision, NoPass, Pass, Working, abstain, fail};
use super::shown::Reading;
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
        metric, threshold, ..
    } = rule;
    let sides: Vec<_> = [subject].into_iter().chain(baseline).collect();
    working.count("samples", series_of(subject, metric)?.values.len() as u64);
    let mut reading = take_reading(rule.statistic, metric, subject, baseline)?;
    if let Some(statistic) = rule.also {
        let other = take_reading(statistic, metric, subject, baseline)?;
        if !threshold.bound.holds(&other.value, &reading.value) {
            reading = other;
        }
    }

    if metric.is_tokens() {
        require_counted_output(&sides)?;
        if sides
            .iter()
            .all(|side| recounts.tokens.contains(&side.cell()))
        {
            working
                .details
                .push("counted again from the retained output".into());
        }
    }
    let is_rebuilt = |side: &Measured| {
        let codec = side.planned().codec_for(Operation::Encode);
        codec.is_some_and(|codec| recounts.codecs[codec].is_rebuilt)
    };
    working.is_recomputed = metric.is_exact_size() && sides.iter().all(is_rebuilt);
    let display = reading.show(rule, &sides, working);

    if !threshold.is_met(&reading.value) {
        return Err(fail(format!("{display} is not {threshold}"), ""));
    }
    let Some(limit) = &rule.max_cv else {
        return Ok(Pass);
    };
    for side in sides {
        if series_of(side, metric)?.varies_more_than(&limit.value) {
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

fn take_reading(
    statistic: Statistic,
    metric: &Metric,
    subject: Measured,
    baseline: Option<Measured>,
) -> Result<Reading, NoPass> {
    let of = |side| {
        series_of(side, metric)?
            .statistic(statistic)
            .ok_or_else(|| unmeasured(metric))
    };
    let (own, baseline) = (of(subject)?, baseline.map(of).transpose()?);
    let value = match &baseline {
        None => own.clone(),
        Some(baseline) if *baseline == exact(0) => return Err(zero_baseline(metric)),
        Some(baseline) => &own / baseline,
    };
    Ok(Reading {
        statistic,
        own,
        baseline,
        value,
    })
}

/// Tokens are counted in the first run only.
fn require_counted_output(sides: &[Measured]) -> Result<(), NoPass> {
    if sides
        .iter()
        .any(|side| side.planned().keeps_stdout() && side.runs().output_varies)
    {
        return Err(abstain(
            "its runs printed different output, and only the first was counted",
            "make it print the same each time",
        ));
    }
    if sides.iter().any(|side| side.runs().tokens == Some([0, 0])) {
        return Err(abstain(
            "the output is empty",
            "a command's tokens are those of its stdout; print the data there",
        ));
    }
    Ok(())
}

pub(super) fn series_of<'a>(side: Measured<'a>, metric: &Metric) -> Result<&'a Series, NoPass> {
    side.runs().series(metric).ok_or_else(|| unmeasured(metric))
}

fn unmeasured(metric: &Metric) -> NoPass {
    let advice = match metric {
        Metric::Reported(name) => format!(
            "have every run write {{\"metric\": \"{name}\", \"value\": N}} to the file that BENCH_REPORT names, or select the benchmarks that give it; a value under 0.00001 needs a smaller unit"
        ),
        Metric::Time => "have each benchmark report its `time`".into(),
        Metric::ServerCpu => {
            "a server that ignores SIGCHLD loses the times of its children; gate `wall`".into()
        }
        Metric::Instructions => "bench-run's warning says why Valgrind could not count them".into(),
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
