//! Each listed case has exactly one result, none failed, and the process succeeded.

use bench_format::display::{Rounding, fixed};
use bench_format::number::ratio;
use bench_format::run::CaseResult;
use bench_format::text::{counted, grouped, some_of};
use bench_format::verdict::Figure;

use super::decision::{Decision, NoPass, Pass, Working, abstain};
use crate::evidence::{Cause, Measured};
use crate::workload::suite::Cases;

pub(super) fn judge(_succeeded: Measured, cases: &Cases, working: &mut Working) -> Decision {
    count(cases, working);
    let (passed, inventory) = (cases.count(CaseResult::Passed), &cases.inventory);
    let share = ratio(passed + cases.count(CaseResult::Ignored), inventory.slice);
    working.figure = share.map(|share| Figure::new(&share, fixed(&share, 6, Rounding::Down)));

    let mut gaps = gaps(cases).into_iter();
    if let Some(first) = gaps.next() {
        working.details.extend(gaps.map(|gap| gap.reason));
        return Err(NoPass::Fail(first));
    }
    if cases.is_idle() {
        return Err(abstain("every case was ignored", "run at least one"));
    }
    Ok(Pass)
}

pub(super) fn explain(cases: &Cases, working: &mut Working) {
    count(cases, working);
    working
        .details
        .extend(gaps(cases).into_iter().map(|gap| gap.reason));
}

fn count(cases: &Cases, working: &mut Working) {
    let inventory = &cases.inventory;
    working.count("cases", inventory.slice);
    for result in [CaseResult::Passed, CaseResult::Failed, CaseResult::Ignored] {
        working.count(result.to_string(), cases.count(result));
    }
    working.count(
        "missing",
        cases
            .results
            .iter()
            .filter(|&&results| results == 0)
            .count() as u64,
    );
    working.cases.clone_from(&cases.cases);
    if inventory.chosen < inventory.listed {
        let (chosen, listed) = (grouped(inventory.chosen), counted(inventory.listed, "case"));
        working.details.push(format!(
            "a selection: {chosen} of the {listed} that are listed"
        ));
    }
}

/// Each way in which the results fall short of one for each case.
pub(super) fn gaps(cases: &Cases) -> Vec<Cause> {
    let (mut failed, mut missing, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for (case, results) in cases.cases.iter().zip(&cases.results) {
        match (results, case.result) {
            (1, Some(CaseResult::Passed | CaseResult::Ignored)) => {}
            (1, _) => failed.push(&case.case),
            (0, _) => missing.push(&case.case),
            _ => repeated.push(&case.case),
        }
    }
    let gap = |names: Vec<&String>, what: &str, advice: &str| {
        let count = counted(names.len() as u64, "case");
        (!names.is_empty())
            .then(|| Cause::new(format!("{count} {what}: {}", some_of(&names, 5)), advice))
    };
    let gaps = [
        gap(
            failed,
            "failed",
            "fix them; a case that passes only on a retry has failed",
        ),
        gap(
            missing,
            "had no result",
            "report every case, an ignored one too, to {junit} or BENCH_REPORT; and have `list` print nothing but their names",
        ),
        gap(
            repeated,
            "had more than one result",
            "run and report each case once",
        ),
        gap(
            cases.strangers.iter().collect(),
            "ran without being asked for",
            "run only the cases in the file {cases}, and have `list` print every case under the name that it reports",
        ),
    ];
    gaps.into_iter().flatten().collect()
}
