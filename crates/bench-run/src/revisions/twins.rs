//! Two sides that are alike in every way would pass any gate.

use std::collections::{BTreeSet, HashMap};

use bench_format::ids::CellId;
use bench_format::plan::CommandLine;
use bench_format::text::some_of;

use super::build::Wanted;
use crate::base::error::Refusal;
use crate::base::progress::Progress;
use crate::measure::launch::{Launcher, Paths};

/// The starts of git's ids for an empty file, by SHA-1 and by SHA-256.
const EMPTY_FILE: [&str; 2] = ["e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2"];

pub(super) fn refuse(
    launcher: Launcher,
    sides: &[Wanted],
    progress: &Progress,
) -> Result<(), Refusal> {
    let plan = launcher.plan;
    let side_of: HashMap<CellId, _> = sides
        .iter()
        .flat_map(|side| side.cells.iter().map(move |&cell| (cell, side)))
        .collect();
    let mut warnings = BTreeSet::new();
    for cells in plan.checks().map(|(check, _)| plan.sides(check)) {
        let Some(baseline) = cells.baseline else {
            continue;
        };
        let Some((own, other)) = side_of.get(&cells.subject).zip(side_of.get(&baseline)) else {
            continue;
        };
        if own.snapshot.commit != other.snapshot.commit
            || launches(launcher, own, cells.subject) != launches(launcher, other, baseline)
        {
            continue;
        }
        let Some(added) = own.snapshot.only_additions_to(&other.snapshot) else {
            continue;
        };
        let same = format!(
            "`{}` and `{}` are the same commit, {}",
            own.subject,
            other.subject,
            &own.snapshot.commit[..7]
        );
        // `bench diff > result.txt` makes such a file.
        if added
            .iter()
            .all(|(_, id)| EMPTY_FILE.iter().any(|empty| id.starts_with(empty)))
        {
            let advice = own.snapshot.repository.advice_if_shallow();
            return Err(Refusal::Revision(format!(
                "{same}, with no change between them; name an earlier base, such as HEAD~1{advice}"
            )));
        }
        let names: Vec<_> = added
            .iter()
            .map(|(path, _)| path.to_string_lossy())
            .collect();
        warnings.insert(format!("{same}, but for new files ({}); to judge that commit, name an earlier base, such as HEAD~1", some_of(&names, 4)));
    }
    warnings.iter().for_each(|warning| progress.warn(warning));
    Ok(())
}

/// All that the cell starts, without what is its own in any case.
fn launches(launcher: Launcher, side: &Wanted, cell: CellId) -> String {
    let (subject, no_line) = (
        launcher.plan.subject_of(cell),
        CommandLine::Shell(String::new()),
    );
    let harness = subject.workload.harness();
    let line = launcher
        .plan
        .command_line(cell)
        .or(harness.and_then(|harness| harness.line.as_ref()));
    let run = launcher.timed(cell, line.unwrap_or(&no_line), Paths::default());
    let server = subject.workload.server().map(|server| &server.line);
    let hooks = [
        subject.hooks.setup.as_ref(),
        subject.hooks.prepare.as_ref(),
        server,
    ]
    .map(|hook| hook.map(|line| launcher.hook(cell, line).argv));
    let all = format!(
        "{:?}",
        (
            &side.job.argv,
            run.argv,
            run.env,
            run.folder,
            run.stdin,
            hooks,
            harness.map(|harness| harness.kind)
        )
    );
    all.replace(&*launcher.work_folder(cell).to_string_lossy(), "")
        .replace(&launcher.fill(cell, "{port}"), "")
}
