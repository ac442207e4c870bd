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

/// One statistic of the subject, and of the baseline if there is one.
struct Reading {
    statistic: Statistic,
    own: Exact,
    baseline: Option<Exact>,
    /// What is held to the threshold.
    value: Exact,
}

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
    let mut reading = Reading::take(rule.statistic, metric, subject, baseline)?;
    if let Some(statistic) = rule.also {
        let other = Reading::take(statistic, metric, subject, baseline)?;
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

impl Reading {
    fn take(
        statistic: Statistic,
        metric: &Metric,
        subject: Measured,
        baseline: Option<Measured>,
    ) -> Result<Self, NoPass> {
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
        Ok(Self {
            statistic,
            own,
            baseline,
            value,
        })
    }

    /// Returns the figure as it is shown.
    fn show(&self, rule: &OneStatistic, sides: &[Measured], working: &mut Working) -> String {
        let (statistic, metric, rounding) = (
            self.statistic,
            &rule.metric,
            rule.threshold.bound.rounding(),
        );
        let shown = |value| with_unit(value, metric.unit(), rounding);
        let (detail, display) = match &self.baseline {
            None => (format!("{statistic} {metric}"), shown(&self.own)),
            Some(baseline) => (
                format!(
                    "{statistic} {metric}: {} against {}",
                    shown(&self.own),
                    shown(baseline)
                ),
                significant(&self.value, rounding),
            ),
        };
        working.details.push(detail);
        if statistic == Statistic::Median
            && !metric.is_exact_size()
            && sides.iter().any(|side| side.runs().samples < 3)
        {
            working
                .details
                .push("this is a median of fewer than three samples".into());
        }
        for side in sides
            .iter()
            .filter(|side| metric.is_of_storage() && side.runs().circumstances.only_old_files)
        {
            working.details.push(format!(
                "no hook or run wrote the `storage` of {}",
                side.key()
            ));
        }
        working.figure = Some(Figure::new(&self.value, display.clone()));
        display
    }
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
