//! A `limit`, or a `ratio` without a confidence: one statistic against the threshold.

use bench_format::number::{Quantity, exact, significant, with_unit};
use bench_format::spec::Metric;
use bench_format::verdict::{Basis, Figure};

use super::Case;

pub(super) fn judge(mut case: Case, metric: &Metric, max_cv: Option<&Quantity>) {
    let (evidence, check) = (case.evidence, case.check);
    let kind = &evidence.plan.gate_of(check).kind;
    let (Some(statistic), Some(threshold)) = (kind.statistic(), kind.threshold()) else { return };
    let mut figures = Vec::new();
    for cell in check.cells() {
        let series = evidence.cells()[cell].series(metric);
        match series.and_then(|series| Some((series.statistic(statistic)?, series, cell))) {
            Some(figure) => figures.push(figure),
            None => return unmeasured(case, metric),
        }
    }
    if let Metric::Tokens(_) = metric {
        if check
            .cells()
            .any(|cell| evidence.plan.cells[cell].keeps_output && evidence.cells()[cell].output_varies)
        {
            return case.abstain(
                "its runs printed different output, and only the first was counted",
                "make it print the same each time",
            );
        }
        if check.cells().any(|cell| evidence.cells()[cell].tokens == Some([0, 0])) {
            return case.abstain(
                "the output is empty",
                "a command's tokens are those of its stdout; print the data there",
            );
        }
        let is_confirmed = check.cells().all(|cell| evidence.recounts.tokens.contains(&cell));
        case.finding.details.extend(is_confirmed.then(|| "counted again from the retained output".into()));
    }
    let samples = figures[0].1.values.len() as u64;
    case.count([("samples", samples)]);
    if metric.is_measured_once() && case.is_rebuilt() {
        case.finding.basis = Basis::Recomputed;
    }
    let rounding = threshold.bound.rounding();
    let shown = |value| with_unit(value, metric.unit(), rounding);
    let (value, display) = match &figures[..] {
        [_, (baseline, ..)] if *baseline == exact(0) => return zero_baseline(case, metric),
        [(subject, ..), (baseline, ..)] => {
            case.finding.details.push(format!(
                "{statistic} {metric}: {} against {}",
                shown(subject),
                shown(baseline)
            ));
            (subject / baseline, significant(&(subject / baseline), rounding))
        }
        _ => {
            case.finding.details.push(format!("{statistic} {metric}"));
            (figures[0].0.clone(), shown(&figures[0].0))
        }
    };
    if statistic == bench_format::spec::Statistic::Median
        && !metric.is_measured_once()
        && figures.iter().any(|(_, series, _)| series.values.len() < 3)
    {
        case.finding.details.push("this is a median of fewer than three samples".into());
    }
    case.finding.value = Some(Figure::new(&value, display.clone()));
    if !threshold.is_met(&value) {
        return case.fail(
            format!("{display} is not {threshold}"),
            "improve the subject; a threshold is not to be moved after the run",
        );
    }
    let noisy = max_cv.and_then(|limit| {
        Some((limit, figures.iter().find(|(_, series, _)| series.varies_more_than(&limit.value))?.2))
    });
    match noisy {
        Some((limit, cell)) => case.abstain(
            format!(
                "the {metric} of {} varies by more than the `max_cv` of {limit}",
                evidence.plan.cells[cell].key
            ),
            "run on a quieter machine, with pinned CPUs; or use a confidence, which needs no quiet",
        ),
        None => case.pass(),
    }
}

pub(super) fn unmeasured(case: Case, metric: &Metric) {
    let advice = match metric {
        Metric::Reported(name) => format!(
            "have every run write {{\"metric\": \"{name}\", \"value\": N}} to the file that BENCH_REPORT names"
        ),
        metric if Metric::OF_STORAGE.contains(metric) => {
            "see that the subject's `storage` exists after each run, and can be read".into()
        }
        Metric::Tokens(_) => {
            "only UTF-8 text has tokens: up to 16 MiB of stdout, or files of up to 2 GiB".into()
        }
        _ => "run on a machine that measures it".into(),
    };
    case.abstain(format!("some run has no {metric}"), advice);
}

pub(super) fn zero_baseline(case: Case, metric: &Metric) {
    case.abstain(
        format!("the baseline's {metric} is zero, so there is no ratio"),
        "give the runs more work, or use a `limit` gate",
    );
}
