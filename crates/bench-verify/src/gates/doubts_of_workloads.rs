//! The doubts that concern only a codec, a suite or a `storage`.

use std::collections::BTreeSet;

use bench_format::gate::{Rule, RunsRule};
use bench_format::plan::Work;

use super::coverage;
use super::decision::{Doubt, doubt_if};
use crate::evidence::Measured;
use crate::workload::Recounts;

pub(super) fn of_the_workload(rule: &Rule, side: Measured, recounts: &Recounts) -> Doubt {
    let bundle = side.bundle();
    match side.planned().work {
        Work::Command(_) | Work::Harness(_) | Work::Benchmark(_) => Ok(()),
        Work::Codec(codec, _) => {
            let encodes = &bundle.cells[bundle.plan.codecs[codec].encode];
            let is_about_the_store =
                !matches!(rule, Rule::Runs(rule) if matches!(**rule, RunsRule::Succeeds));
            doubt_if(
                encodes.output_varies && is_about_the_store,
                side,
                "its `encode` runs wrote different stores, and only the first was decoded",
                "make `encode` write the same bytes each time: no timestamps, and no state from earlier runs",
            )?;
            doubt_if(
                encodes.first_output.and_then(|output| output.stored_bytes) == Some(0),
                side,
                "nothing was stored, so the decoder had its data from elsewhere",
                "have `encode` write all that `decode` needs",
            )
        }
        Work::Suite(suite) => {
            let cases = &recounts.suites[&suite];
            if let Some(gap) = coverage::gaps(cases).first() {
                return doubt_if(true, side, &gap.reason, &gap.advice);
            }
            doubt_if(
                cases.is_idle(),
                side,
                "every case was ignored",
                "run at least one",
            )
        }
    }
}

/// `side` gains from doing less than `other`. Suites with no names in common can only be counted.
pub(super) fn if_fewer_cases(side: Measured, other: Measured, recounts: &Recounts) -> Doubt {
    let (Work::Suite(ours), Work::Suite(theirs)) = (&side.planned().work, &other.planned().work)
    else {
        return Ok(());
    };
    let (ours, theirs) = (&recounts.suites[ours], &recounts.suites[theirs]);
    let [passed, passed_there]: [BTreeSet<_>; 2] =
        [ours, theirs].map(|cases| cases.passed().collect());
    let mut listed = ours.cases.iter().map(|case| case.case.as_str());
    let skipped_one = listed.any(|case| passed_there.contains(case) && !passed.contains(case));
    doubt_if(
        skipped_one || passed.len() < passed_there.len(),
        side,
        &format!("it did not pass all the cases that {} did", other.key()),
        "run the same cases on both sides, with `select`",
    )
}

pub(super) fn of_a_storage(side: Measured, gains_from_more: bool, recounts: &Recounts) -> Doubt {
    let (circumstances, disturbed) = (&side.runs().circumstances, &recounts.disturbed);
    doubt_if(
        circumstances.foreign_files || disturbed.replaced.contains(&side.cell()),
        side,
        "its `storage` holds files that another cell wrote",
        "give each cell a `storage` of its own, or empty it in `prepare`",
    )?;
    if gains_from_more {
        let reason = "its `storage` holds files from before the run, beside new ones";
        return doubt_if(
            circumstances.old_among_new_files,
            side,
            reason,
            "empty it in `setup`, or put it in {work}",
        );
    }
    doubt_if(
        disturbed.grew_later.contains(&side.cell()),
        side,
        "a server went on writing its `storage` after the last run",
        "have the run wait until the server has written everything",
    )
}
