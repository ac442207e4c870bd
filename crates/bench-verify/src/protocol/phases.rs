//! Demands the evidence that guards and phases rest on.

use bench_format::layout::RUN;
use bench_format::verdict::ProblemCode as Code;

use crate::bundle::Bundle;
use crate::problems::Problems;

pub(super) fn check(bundle: &Bundle, problems: &mut Problems) {
    let Bundle { plan, run, .. } = bundle;
    // A run that ended in its set-up measured nothing.
    if !run.complete && bundle.cells_that_ran().next().is_none() {
        return;
    }
    for (index, program) in plan.guarded.iter().enumerate() {
        let holds = run
            .probes
            .get(index)
            .is_some_and(|probe| probe.program == *program && probe.holds(run.format()));
        problems.require(holds || run.guard_refused, Code::GuardUnprobed, || {
            format!("{RUN} has no successful probe of the guard on `{program}`")
        });
    }
    // Bundles that have neither field are from before the guard and `input`.
    let may_lack_it = run.phases.is_empty()
        && plan.guarded.is_empty()
        && plan.subjects.iter().all(|subject| subject.input.is_none());
    let was_empty = run
        .shared_work
        .as_ref()
        .map_or(may_lack_it, |work| work.entries_at_start == 0);
    problems.require(
        was_empty || !plan.has_phases(),
        Code::RecordMismatch,
        || format!("{RUN} does not record the phases' {{work}} as empty at the start"),
    );
    problems.require(
        !run.complete || run.phases.iter().all(|phase| phase.finished),
        Code::RecordMismatch,
        || format!("{RUN} says that the run is complete, and that one of its phases is not"),
    );
}
