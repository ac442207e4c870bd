//! Stage 2: this is the run that was agreed, by `--spec`, `--set` and `--commit`.

use std::collections::HashSet;

use bench_format::digest::Digest;
use bench_format::layout::{RUN, SPEC};
use bench_format::plan::{Params, Plan};
use bench_format::run::{Checkout, RevisionRecord, Run};
use bench_format::verdict::ProblemCode as Code;

use crate::problems::Problems;

pub(crate) fn check_spec(spec: &[u8], agreed: &[u8], run: Option<&Run>, problems: &mut Problems) {
    if spec == agreed {
        return;
    }
    let is_derived = run.is_some_and(|run| run.derived_from == Some(Digest::of(agreed)));
    let origin = if is_derived {
        " (it says that it was derived from it, with --corpus)"
    } else {
        ""
    };
    let place = first_difference(
        &String::from_utf8_lossy(spec),
        &String::from_utf8_lossy(agreed),
    );
    problems.add(
        Code::SpecMismatch,
        format!("{SPEC} is not the spec that --spec demands{origin}: {place}"),
    );
}

fn first_difference(ours: &str, theirs: &str) -> String {
    let mut pairs = ours
        .lines()
        .chain([""])
        .zip(theirs.lines().chain([""]))
        .zip(1..);
    match pairs.find(|((ours, theirs), _)| ours != theirs) {
        Some(((ours, theirs), number)) => format!(
            "line {number} is `{}`, not `{}`",
            ours.trim(),
            theirs.trim()
        ),
        None if ours.lines().eq(theirs.lines()) => "their line ends differ".into(),
        None => "one goes on after the other ends".into(),
    }
}

pub(crate) fn check_params(plan: &Plan, run: &Run, agreed: &Params, problems: &mut Problems) {
    for (name, wanted) in plan.param_values(agreed) {
        // Stage 3 demands a value for each.
        let Some(found) = run.params.get(name).filter(|&found| Some(found) != wanted) else {
            continue;
        };
        let message = match wanted {
            Some(wanted) if agreed.contains_key(name) => format!("and --set demands `{wanted}`"),
            Some(default) => format!(
                "and the spec's default is `{default}`; if that was agreed, give bench-admit the same --set"
            ),
            None => format!(
                "and the spec has no default; give bench-admit the agreed value, as --set {name}=VALUE"
            ),
        };
        problems.add(
            Code::SpecMismatch,
            format!("{RUN}: the parameter `{name}` is `{found}`, {message}"),
        );
    }
}

pub(crate) fn check_commit(plan: &Plan, run: &Run, agreed: &str, problems: &mut Problems) {
    let is_agreed = |side: &RevisionRecord| side.commit.starts_with(agreed) && !side.uncommitted;
    let judged: HashSet<_> = plan
        .all_checks
        .keys()
        .map(|check| &plan.cells[plan.sides(check).subject].key)
        .collect();
    let other_side = run
        .revisions
        .iter()
        .find(|side| judged.contains(&side.cell) && !is_agreed(side));
    let cause = match &run.checkout {
        _ if let Some(side) = other_side => {
            let changes = if side.uncommitted { ", with uncommitted changes" } else { "" };
            format!("{} ran on {}{changes}", side.cell, side.commit)
        }
        // Nothing ran in the spec's checkout.
        _ if plan.subjects.iter().all(|subject| subject.revision.is_some()) => return,
        None => "its spec was not in a git checkout".into(),
        Some(Checkout { commit, .. }) if !commit.starts_with(agreed) => {
            format!("it ran on {commit}")
        }
        Some(Checkout { dirty: true, .. }) => {
            "its checkout had uncommitted changes, before the run or by it, or did not track the spec".into()
        }
        Some(Checkout { dirty: false, .. }) => return,
    };
    problems.add(
        Code::CommitMismatch,
        format!("{RUN}: --commit demands {agreed}, and {cause}"),
    );
}
