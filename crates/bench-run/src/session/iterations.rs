//! In-process iterations have a process of their own, so that a sample's wall time is of one
//! operation, as that of any other subject is.

use bench_format::ids::CellId;
use bench_format::run::Incident;

use crate::base::error::Error;
use crate::measure::executor::Executor;
use crate::measure::seen::Seen;
use crate::workload::{Purpose, Workloads};

/// Gives `seen` the metrics that the iterations report, if its subject has any.
pub(super) fn run(
    executor: &mut Executor,
    workloads: &mut Workloads,
    cell: CellId,
    seen: &mut Seen,
) -> Result<(), Error> {
    let plan = executor.launcher.plan;
    let subject = plan.subject_of(cell);
    let Some(count) = subject.workload.iterations() else {
        return Ok(());
    };
    if !seen.ended_as_expected(&subject.expect) {
        return Ok(());
    }
    let mut again = Seen::default();
    if executor.prepare(cell, &mut again)? {
        workloads.run(executor, cell, Purpose::Iterations(count), &mut again)?;
    }

    let is_checked = plan.cells[cell].keeps_stdout()
        || subject.expect.stdout_sha256.is_some()
        || subject.expect.stdout_bytes.is_some();
    if !again.ended_as_expected(&subject.expect) {
        seen.fault(
            Incident::BadReport,
            format_args!(
                "its run for iterations failed: {}",
                again.observation.stderr_tail
            ),
        );
    } else if again.files_sha256 != seen.files_sha256
        || (is_checked && again.observation.stdout_sha256 != seen.observation.stdout_sha256)
    {
        seen.fault(
            Incident::BadReport,
            "its run for iterations gave other output than the run that was checked",
        );
    } else {
        seen.report.metrics = again.report.metrics;
    }
    Ok(())
}
