//! A `ratio` with a confidence. The replay has applied the paired rule.

use bench_format::gate::{Paired, Statistic};
use bench_format::ids::CheckId;
use bench_format::paired::{self, Lack};
use bench_format::threshold::Bound;

use super::decision::{Decision, NoPass, Pass, Working, abstain};
use super::shown::Rounds;
use super::statistic::{series_of, zero_baseline};
use crate::evidence::Measured;
use crate::series::Series;

pub(super) fn judge(
    check: CheckId,
    rule: &Paired,
    [subject, baseline]: [Measured; 2],
    working: &mut Working,
) -> Decision {
    let (bundle, metric) = (subject.bundle(), &rule.metric);
    let standing = &bundle.standings[&check];
    working.count("samples", standing.rounds.trials.into());
    working.count("rounds_met", standing.rounds.met.into());
    let series = [series_of(subject, metric)?, series_of(baseline, metric)?];
    let Some(rounds) = Rounds::new(bundle, rule, standing, series) else {
        return Err(zero_baseline(metric));
    };
    match standing.decision {
        paired::Decision::Pass if unpaired_runs_agree(rule, series) => {
            rounds.show_pass(working);
            Ok(Pass)
        }
        paired::Decision::Pass => {
            rounds.show_lack(Lack::Totals, working);
            Err(abstain(
                "one side had more samples than the other, and with those the means miss the threshold",
                "give both the same `samples`",
            ))
        }
        paired::Decision::Fail => Err(NoPass::Fail(rounds.show_fail(working))),
        paired::Decision::FailInBlocks => Err(NoPass::Fail(rounds.show_fail_in_blocks(working))),
        paired::Decision::FailInMeans => Err(NoPass::Fail(rounds.show_fail_in_means(working))),
        paired::Decision::Undecided(lack) => Err(NoPass::Abstain(rounds.show_lack(lack, working))),
        paired::Decision::Unmeasurable => Err(zero_baseline(metric)),
    }
}

/// A baseline that other subjects kept running says nothing against `at_most`, which is a claim about the subject.
fn unpaired_runs_agree(rule: &Paired, [subject, baseline]: [&Series; 2]) -> bool {
    let (own, other) = (subject.values.len(), baseline.values.len());
    if own == other || (own < other && rule.threshold.bound == Bound::AtMost) {
        return true;
    }
    let means = subject
        .statistic(Statistic::Mean)
        .zip(baseline.statistic(Statistic::Mean));
    means.is_some_and(|(own, other)| {
        rule.threshold
            .bound
            .holds(own, other * &rule.threshold.value.value)
    })
}
