//! A `ratio` with a confidence. The replay has run the sign test; this reports it.

use bench_format::number::{Exact, Rounding, exact, ratio, significant, with_unit};
use bench_format::sign_test::{Decision, SignTest};
use bench_format::spec::{Bound, Ratio, Statistic};
use bench_format::text::counted;
use bench_format::verdict::Figure;

use super::Case;
use super::statistic::{unmeasured, zero_baseline};

pub(super) fn judge(mut case: Case, keys: &Ratio, test: &SignTest) {
    let (evidence, metric) = (case.evidence, &keys.metric);
    let kind = &evidence.plan.gate_of(case.check).kind;
    let (Some(threshold), Some(confidence)) = (kind.threshold(), kind.confidence()) else { return };
    case.count([("samples", test.rounds.into()), ("rounds_met", test.met.into())]);
    let series: Option<Vec<_>> =
        case.check.cells().map(|cell| evidence.cells()[cell].series(metric)).collect();
    let Some([subject, baseline]) = series.as_deref() else { return unmeasured(case, metric) };
    if test.decision == Some(Decision::Unmeasurable) {
        return zero_baseline(case, metric);
    }
    let pairs = subject.values.iter().zip(&baseline.values).take(test.rounds as usize);
    let mut ratios: Vec<Exact> = pairs.filter_map(|(&subject, &baseline)| ratio(subject, baseline)).collect();
    ratios.sort_unstable();
    let rounds = ratios.len();
    if rounds == 0 {
        return case.abstain("no round has a run of both", "run again, to the end");
    }
    let median = (&ratios[(rounds - 1) / 2] + &ratios[rounds / 2]) / exact(2);
    let display = significant(&median, threshold.bound.rounding());
    case.finding.value = Some(Figure::new(&median, display));

    let medians = [subject, baseline].map(|series| {
        series
            .statistic(Statistic::Median)
            .map_or(String::new(), |median| with_unit(&median, metric.unit(), Rounding::Nearest))
    });
    let mut detail =
        format!("median {metric}: {} against {}; confidence {confidence}", medians[0], medians[1]);
    // A threshold is decided once a deciding majority of the ratios lies on one side of it.
    if let Some(majority) = test.deciding_majority().map(|majority| majority as usize) {
        let ends = [(&ratios[rounds - majority], Rounding::Down), (&ratios[majority - 1], Rounding::Up)];
        let [low, high] = ends.map(|(end, rounding)| Figure::new(end, significant(end, rounding)));
        detail += &format!("; thresholds from {} to {} would be undecided", low.display, high.display);
        case.finding.undecided = Some([low, high]);
    }
    case.finding.details.push(detail);

    let met = format!("{} of {} were {threshold}", test.met, counted(test.rounds.into(), "round"));
    let has_majority = test.deciding_majority().is_some_and(|majority| test.met >= majority);
    match test.decision {
        Some(Decision::Pass) => case.pass(),
        Some(_) => case.fail(format!("only {met}"), "improve the subject; a threshold is not to be moved after the run"),
        None if has_majority && !test.totals_are_near() => case.abstain(
            format!("{met}, but the totals miss the threshold by more than a factor of 1.5"),
            format!("look for the few runs that are far {}", if threshold.bound == Bound::AtMost { "higher" } else { "lower" }),
        ),
        None if test.deciding_majority().is_none() => {
            case.abstain(format!("too few rounds to decide: {met}"), "allow more time, with `max_time`, and let the run finish");
        }
        None => case.abstain(
            format!("undecided: {met}"),
            "the figure is near the threshold, for this noise; allow more samples or time, or use a quieter machine",
        ),
    }
}
