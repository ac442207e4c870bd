//! Each listed case has exactly one result, none failed, and the process succeeded.

use bench_format::cases::CaseResult;
use bench_format::number::{Rounding, fixed, ratio};
use bench_format::text::{counted, grouped, some_of};
use bench_format::verdict::Figure;

use super::Case;
use crate::artifacts::Suite;

pub(super) fn judge(mut case: Case) {
    let Some(suite) = case.evidence.recounts.suites.get(&case.check.cell) else { return case.explain_runs() };
    let [passed, failed, ignored] =
        [CaseResult::Passed, CaseResult::Failed, CaseResult::Ignored].map(|result| suite.count(result));
    let inventory = &suite.inventory;
    let missing = suite.results.iter().filter(|&&results| results == 0).count() as u64;
    case.count([
        ("cases", inventory.slice),
        ("passed", passed),
        ("failed", failed),
        ("ignored", ignored),
        ("missing", missing),
    ]);
    case.finding.cases.clone_from(&suite.cases);
    if inventory.chosen < inventory.listed {
        let (chosen, listed) = (grouped(inventory.chosen), counted(inventory.listed, "case"));
        case.finding.details.push(format!("a selection: {chosen} of the {listed} that are listed"));
    }
    let mut troubles = troubles(suite).into_iter();
    if case.lacks_runs() {
        case.finding.details.extend(troubles.map(|(trouble, _)| trouble));
        return case.explain_runs();
    }
    let share = ratio(passed + ignored, inventory.slice);
    case.finding.value = share.map(|share| Figure::new(&share, fixed(&share, 6, Rounding::Down)));
    match troubles.next() {
        Some((trouble, advice)) => {
            case.finding.details.extend(troubles.map(|(trouble, _)| trouble));
            case.fail(trouble, advice)
        }
        // Slices are held to this together.
        None if passed == 0 && inventory.slice == inventory.chosen => {
            case.abstain("every case was ignored", "run at least one")
        }
        None => case.pass(),
    }
}

fn troubles(suite: &Suite) -> Vec<(String, &'static str)> {
    let named = |keep: &dyn Fn(usize) -> bool| -> Vec<_> {
        (0..suite.cases.len()).filter(|&at| keep(at)).map(|at| suite.cases[at].case.as_str()).collect()
    };
    let all = [
        (
            named(&|at| suite.cases[at].result == Some(CaseResult::Failed)),
            "failed",
            "mend them; a case that passes only on a retry has failed",
        ),
        (
            named(&|at| suite.results[at] == 0),
            "had no result",
            "report every case, an ignored one too, to {junit} or BENCH_REPORT; and have `list` print nothing but their names",
        ),
        (named(&|at| suite.results[at] > 1), "had more than one result", "run and report each case once"),
        (
            suite.strangers.iter().map(String::as_str).collect(),
            "ran without being asked for",
            "run only the cases in the file {cases}, and have `list` print every case under the name that it reports",
        ),
    ];
    let found = all.into_iter().filter(|(names, ..)| !names.is_empty());
    found
        .map(|(names, what, advice)| {
            (format!("{} {what}: {}", counted(names.len() as u64, "case"), some_of(&names, 5)), advice)
        })
        .collect()
}
