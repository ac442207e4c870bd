//! In-process iterations have a process of their own, so that a sample's wall time is of one
//! operation, as that of any other subject is.

use bench_format::ids::CellId;
use bench_format::plan::Expect;
use bench_format::run::Incident;

use crate::base::error::Error;
use crate::measure::executor::Executor;
use crate::measure::seen::Seen;
use crate::workload::{Purpose, Workloads};

/// Gives `seen` the metrics that `count` iterations report.
pub(super) fn run(
    executor: &mut Executor,
    workloads: &mut Workloads,
    cell: CellId,
    count: u32,
    seen: &mut Seen,
) -> Result<(), Error> {
    let subject = executor.launcher.plan.subject_of(cell);
    if !seen.ended_as_expected(&subject.expect) {
        return Ok(());
    }
    let mut again = Seen::default();
    if executor.prepare(cell, &mut again)? {
        workloads.run(executor, cell, Purpose::Iterations(count), &mut again)?;
    }

    if !again.ended_as_expected(&subject.expect) || again.report.has_failed_case() {
        seen.fault(
            Incident::BadReport,
            format_args!(
                "its run for iterations failed: {}",
                again.observation.stderr_tail
            ),
        );
    } else if !has_same_output(&again, seen, &subject.expect) {
        seen.fault(
            Incident::BadReport,
            "its run for iterations gave other output than the run that was checked",
        );
    } else {
        seen.report.metrics = again.report.metrics;
    }
    Ok(())
}

/// Stdout is compared whether or not the spec checks it: nothing else shows that the same work was done.
fn has_same_output(again: &Seen, sample: &Seen, expect: &Expect) -> bool {
    let (ours, theirs) = (&again.observation, &sample.observation);
    again.files_sha256 == sample.files_sha256
        && ours.stdout_sha256 == theirs.stdout_sha256
        && ours.stdout_bytes == theirs.stdout_bytes
        && ours.stdin_consumed == theirs.stdin_consumed
        && expect
            .stderr_bytes
            .is_none_or(|bytes| bytes == ours.stderr_bytes)
}
