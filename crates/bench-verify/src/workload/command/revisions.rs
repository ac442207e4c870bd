//! A cell that has a `revision` counts only if the bundle shows that it ran its own code, and no other side's.

use std::collections::HashMap;

use bench_format::layout::RUN;
use bench_format::plan::WORKTREE;
use bench_format::run::{CodeSeen, RevisionRecord, Stray, StrayKind};
use bench_format::text::some_of;
use bench_format::verdict::{ProblemCode as Code, Status};

use crate::evidence::{Cause, Trouble, Troubles};
use crate::inspection::Inspection;

const OWN_PATH: &str = "name the program by its path in the checkout, as in `./tool`, and give a `build` that makes it there";

pub(crate) fn check_revisions(inspection: &mut Inspection, troubles: &mut Troubles) {
    let (plan, run) = (&inspection.bundle.plan, &inspection.bundle.run);
    let records: HashMap<_, _> = run
        .revisions
        .iter()
        .map(|record| (&record.cell, record))
        .collect();
    if records.len() != run.revisions.len() {
        inspection.problems.add(
            Code::RecordMismatch,
            format!("{RUN} lists the revision of a cell twice"),
        );
    }
    for cell in inspection.bundle.cells_that_ran() {
        let Some(revision) = &plan.subject_of(cell).revision else {
            continue;
        };
        let (key, name) = (
            &plan.cells[plan.origin_of(cell)].key,
            plan.fill_settings(cell, &run.params, &revision.name),
        );
        let Some(record) = records.get(key).filter(|record| is_of(record, &name)) else {
            let message = format!("{RUN} does not record that {key} ran the revision `{name}`");
            inspection.problems.add(Code::RecordMismatch, message);
            continue;
        };
        if let Some(cause) = doubt(record.code.as_ref()) {
            troubles.entry(cell).or_insert(Trouble {
                status: Status::Unverified,
                cause,
            });
        }
    }
}

/// The admitter runs no git, so it can check only a name that is a whole hash.
fn is_of(record: &RevisionRecord, name: &str) -> bool {
    let is_hash = |text: &str| {
        [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    record.name == name
        && is_hash(&record.commit)
        && is_hash(&record.tree)
        && (name == WORKTREE || !record.uncommitted)
        && (!is_hash(name) || name.eq_ignore_ascii_case(&record.commit))
}

fn doubt(code: Option<&CodeSeen>) -> Option<Cause> {
    let Some(code) = code else {
        return Some(Cause::new(
            "nothing shows which code it ran",
            "let the run finish; if it did, bench-run's warning says what kept it from looking",
        ));
    };
    if let Some(stray) = code.strays.first() {
        return Some(of_a_stray(stray));
    }
    code.own.is_empty().then(|| {
        Cause::new(
            format!(
                "it ran no code from its own checkout or build, only {}",
                some_of(&code.installed, 4)
            ),
            format!("{OWN_PATH}; start a script by its own path, with a `#!` line"),
        )
    })
}

fn of_a_stray(Stray { kind, file }: &Stray) -> Cause {
    let (reason, advice) = match kind {
        StrayKind::UsersCheckout => (
            format!("it ran {file} from your checkout, and not from its own"),
            "use relative paths for code, and plain `python` with no `activate`; if that file is only input, copy it out of the checkout",
        ),
        StrayKind::BuiltFromUsersCheckout => (
            format!("its build read {file} in your checkout, and not in its own"),
            "have the build use relative paths; put `$PWD` in single quotes, and point no manifest or variable at your checkout",
        ),
        StrayKind::BuiltFromCopy => (
            format!("its build read {file}, which is another copy of what its checkout has"),
            "have the build use the checkout's own, or bring that copy up to date",
        ),
        StrayKind::OtherSide => (
            format!("it opened {file} of another side"),
            "have the build write only inside its own checkout",
        ),
        StrayKind::WrittenByBuild => (
            format!(
                "it ran {file}, which lies outside its checkout and was written while a side was built or set up"
            ),
            "have the build write inside its own checkout, and run the program from there",
        ),
        StrayKind::Namesake => (
            format!("it ran {file}, which is another copy of what its checkout has"),
            OWN_PATH,
        ),
        StrayKind::Unbuilt => (
            format!("{file} differs between the sides, and nothing compiled it"),
            "give a `build`, as in `bench diff --build make`; `true` will do if the command does not use that file",
        ),
    };
    Cause::new(reason, advice)
}
