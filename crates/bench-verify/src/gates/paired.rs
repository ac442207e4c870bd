//! A `ratio` with a confidence. The replay has run the sign test; this reports it.

use bench_format::display::{Rounding, significant, with_unit};
use bench_format::gate::{Paired, Statistic};
use bench_format::number::{Exact, exact, ratio};
use bench_format::sign_test::{self, SignTest};
use bench_format::text::counted;
use bench_format::threshold::Bound;
use bench_format::verdict::Figure;

use super::decision::{Decision, Pass, Working, abstain, fail};
use super::statistic::{series_of, zero_baseline};
use crate::evidence::Measured;

pub(super) fn judge(
    rule: &Paired,
    subject: Measured,
    baseline: Measured,
    test: &SignTest,
    working: &mut Working,
) -> Decision {
    let Paired {
        metric,
        threshold,
        confidence,
    } = rule;
    working.count("samples", test.rounds.into());
    working.count("rounds_met", test.met.into());
    let (subject, baseline) = (series_of(subject, metric)?, series_of(baseline, metric)?);
    if test.decision == Some(sign_test::Decision::Unmeasurable) {
        return Err(zero_baseline(metric));
    }

    let pairs = subject
        .values
        .iter()
        .zip(&baseline.values)
        .take(test.rounds as usize);
    let mut ratios: Vec<Exact> = pairs
        .filter_map(|(&subject, &baseline)| ratio(subject, baseline))
        .collect();
    ratios.sort_unstable();
    let rounds = ratios.len();
    if rounds == 0 {
        return Err(abstain(
            "no round has a run of both",
            "run again, to the end",
        ));
    }
    let median = (&ratios[(rounds - 1) / 2] + &ratios[rounds / 2]) / exact(2);
    working.figure = Some(Figure::new(
        &median,
        significant(&median, threshold.bound.rounding()),
    ));

    let [own, other] = [subject, baseline].map(|series| {
        let median = series.statistic(Statistic::Median);
        median.map_or(String::new(), |median| {
            with_unit(&median, metric.unit(), Rounding::Nearest)
        })
    });
    let mut detail = format!("median {metric}: {own} against {other}; confidence {confidence}");
    // A threshold is decided once a deciding majority of the ratios lies on one side of it.
    let majority = test.deciding_majority();
    if let Some(majority) = majority.map(|majority| majority as usize) {
        let ends = [
            (&ratios[rounds - majority], Rounding::Down),
            (&ratios[majority - 1], Rounding::Up),
        ];
        let [low, high] = ends.map(|(end, rounding)| Figure::new(end, significant(end, rounding)));
        detail += &format!(
            "; thresholds from {} to {} would be undecided",
            low.display, high.display
        );
        working.undecided = Some([low, high]);
    }
    working.details.push(detail);

    let met = format!(
        "{} of {} were {threshold}",
        test.met,
        counted(test.rounds.into(), "round")
    );
    Err(match (test.decision, majority) {
        (Some(sign_test::Decision::Pass), _) => return Ok(Pass),
        (Some(_), _) => fail(format!("only {met}"), ""),
        (None, None) => abstain(
            format!("too few rounds to decide: {met}"),
            "allow more time, with `max_time`, and let the run finish",
        ),
        (None, Some(majority)) if test.met >= majority && !test.totals_are_near() => abstain(
            format!("{met}, but the totals miss the threshold by more than a factor of 1.5"),
            format!(
                "look for the few runs that are far {}",
                if threshold.bound == Bound::AtMost {
                    "higher"
                } else {
                    "lower"
                }
            ),
        ),
        (None, Some(_)) => abstain(
            format!("undecided: {met}"),
            "the figure is near the threshold, for this noise; allow more samples or time, or use a quieter machine",
        ),
    })
}
