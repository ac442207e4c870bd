//! What keeps a run as a whole from passing, whatever its findings.

use bench_format::ids::CellId;
use bench_format::run::Run;
use bench_format::text::{counted, some_of};
use bench_format::verdict::{Reservation, Status};

use crate::admitted::Admitted;
use crate::demands::Terms;
use crate::shards::Reconciled;
use crate::{claim, sources, workload};

fn reservation(reason: impl Into<String>, advice: impl Into<String>) -> Reservation {
    Reservation {
        reason: reason.into(),
        advice: advice.into(),
    }
}

/// `counting` is the number of findings that are not advisory.
pub(crate) fn of_the_gates(
    whole: &Reconciled,
    terms: Terms,
    counting: usize,
) -> Option<Reservation> {
    if let Some(were_run) = &whole.first().run().gates {
        let wanted = whole
            .first()
            .plan()
            .gates
            .iter()
            .filter(|gate| !gate.advisory && terms.covers(&gate.id));
        let skipped: Vec<_> = wanted
            .filter(|gate| !were_run.contains(&gate.id))
            .map(|gate| gate.id.as_str())
            .collect();
        if !skipped.is_empty() {
            let advice = format!(
                "run every gate, or judge only those that were run, with --gates {}",
                were_run.join(",")
            );
            return Some(reservation(
                format!("the run skipped {}", skipped.join(", ")),
                advice,
            ));
        }
    }
    (counting == 0 && whole.missing().is_empty()).then(|| {
        reservation(
            "no finding counts towards the verdict",
            "add a gate that is not advisory",
        )
    })
}

pub(crate) fn of_the_run(whole: &Reconciled, terms: Terms) -> Vec<Reservation> {
    let (first, missing, mut all) = (whole.first().run(), whole.missing(), Vec::new());
    if !missing.is_empty() {
        all.push(reservation(
            format!("the run lacks {}: {}", counted(missing.len() as u64, "shard"), some_of(&missing, 32)),
            "give bench-admit the bundles of all the shards together; `--shard K/N` runs one that is lost",
        ));
    }
    if !first.cases.is_empty() {
        let reason = format!(
            "the run was a selection, not the suite: --cases {}",
            first.cases.join(" ")
        );
        all.push(reservation(
            reason,
            "run every case, or put the selection in the spec, as `select`",
        ));
    }
    if missing.is_empty() {
        all.extend(idle_suites(whole));
    }
    let runs: Vec<_> = whole.parts().iter().map(Admitted::run).collect();
    if let Some(doubt) = sources::doubt(&runs) {
        all.push(reservation(
            format!("the shards ran without a clean checkout, and {doubt}"),
            "run every shard on one commit, with no changes",
        ));
    }
    for part in whole.parts() {
        let place = part
            .run()
            .shard
            .map_or(String::new(), |shard| format!("in shard {shard}, "));
        all.extend(
            of_one_bundle(part, terms)
                .into_iter()
                .map(|held| reservation(place.clone() + &held.reason, held.advice)),
        );
    }
    all
}

/// A slice may have only ignored cases, but not all of a suite's slices may.
fn idle_suites(whole: &Reconciled) -> Vec<Reservation> {
    let (plan, mut all) = (whole.first().plan(), Vec::new());
    for (suite, slices) in whole
        .suites()
        .into_iter()
        .filter(|(_, slices)| slices.len() > 1)
    {
        let cell = plan.suites[suite].cell;
        let mut checks = slices
            .iter()
            .flat_map(|(part, _)| part.plan().checks_of(cell));
        let is_gated = checks.any(|&check| !plan.gate_of(check).advisory);
        if is_gated
            && slices
                .iter()
                .all(|(_, cases)| cases.passed().next().is_none())
        {
            all.push(reservation(
                format!("no case of {} passed", plan.cells[cell].key),
                "run at least one",
            ));
        }
    }
    all
}

fn of_one_bundle(part: &Admitted, terms: Terms) -> Vec<Reservation> {
    let (plan, run, mut all) = (part.plan(), part.run(), Vec::new());
    if !run.complete {
        let unfinished = run.phases.iter().find(|phase| !phase.finished);
        let when = unfinished.map_or(String::new(), |phase| format!(" in its {}", phase.name));
        let reason = format!("the run is incomplete: it was interrupted, or failed{when}");
        all.push(reservation(reason, part.bundle().advice_if_incomplete()));
    }
    for unmet in claim::unmet(plan, run) {
        let reason = format!("[claim] is unmet, so this is a local observation: {unmet}");
        all.push(reservation(
            reason,
            "run under the conditions that the spec claims",
        ));
    }
    all.extend(of_the_guard(run));
    all.extend(workload::gaps(plan, terms));
    for (suite, cases) in &part.recounts().suites {
        let cell = plan.suites[*suite].cell;
        if !cases.is_covered() && plan.checks_of(cell).is_empty() {
            let reason = format!(
                "a case of {} failed or has no result, and no gate reads it",
                plan.cells[cell].key
            );
            all.push(reservation(
                reason,
                "give that subject a `coverage` gate, which names the case",
            ));
        }
    }
    for cell in plan.cells_run() {
        if let Some(failure) = part.describe_failure(cell)
            && !is_answered_for(part, cell, terms)
        {
            all.push(reservation(
                format!("a run failed that no gate reads: {failure}"),
                "fix that subject, or take it out of the spec",
            ));
        }
    }
    all
}

fn of_the_guard(run: &Run) -> Vec<Reservation> {
    if run.guard_refused {
        let advice = "run on Linux 5.5 or later, where a process may use a seccomp notifier and read its children's memory";
        return vec![reservation(
            "the system would not show the guard what the runs launched",
            advice,
        )];
    }
    let nowhere = run.probes.iter().filter(|probe| probe.real_files == 0);
    let reservations = nowhere.map(|probe| {
        reservation(
            format!("the guard forbids `{}`, which was found nowhere", probe.program),
            "correct its name, or give its path; a guard on a program that does not exist shows nothing",
        )
    });
    reservations.collect()
}

/// Whether a gate answers for the cell's failure. One that is advisory, or that `--gates` leaves
/// out, excuses a failed run, but not a guard that was tripped or could not see.
fn is_answered_for(part: &Admitted, cell: CellId, terms: Terms) -> bool {
    let plan = part.plan();
    let checks = plan.unit_of(cell).flat_map(|cell| plan.checks_of(cell));
    let mut gates = checks.map(|&check| plan.gate_of(check));
    if part.status(cell).0 == Status::GuardTripped || part.runs(cell).circumstances.unwatched {
        return gates.any(|gate| !gate.advisory && terms.covers(&gate.id));
    }
    gates.next().is_some()
}
