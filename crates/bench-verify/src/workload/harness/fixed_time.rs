//! A harness or a load tool takes as long for slow code as for fast code.

use bench_format::fixed_time::FixedTime;
use bench_format::ids::{CellId, CheckId};
use bench_format::metric::Metric;

use crate::bundle::Bundle;
use crate::evidence::Cause;

const OTHERWISE: &str =
    "if it does a fixed amount of work, say `harness = \"none\"`, or give `bench` --harness none";

/// Why the check's figure says nothing, whichever side of its threshold it is on.
pub(crate) fn runs_for_a_fixed_time(bundle: &Bundle, check: CheckId) -> Option<Cause> {
    let (plan, sides) = (&bundle.plan, bundle.plan.sides(check));
    let metric = plan
        .gate_of(check)
        .rule
        .metric()
        .filter(|metric| metric.grows_with_duration() && sides.baseline.is_some())?;
    let (cell, program) = sides
        .cells()
        .find_map(|cell| Some((cell, seen_in(bundle, cell)?)))?;
    let remedy = match program {
        FixedTime::Other if *metric == Metric::ServerCpu => "have the load send a fixed number of requests, or gate the rate that it prints, with `extract`".into(),
        FixedTime::Other => "gate a figure that it prints, with `extract`; or have it report to a `harness` of your own".into(),
        FixedTime::Own => "gate the metric `time`, which makes it a `harness`".into(),
        FixedTime::CargoBench => "give `bench diff` no command, or say `harness = \"criterion\"` or `\"divan\"` and gate `time`".into(),
        known => format!("give `bench diff` --harness {known}, or say `harness = \"{known}\"` and gate `time`"),
    };
    Some(Cause::new(
        format!(
            "{} runs for a fixed time, as a benchmark harness does, so its {metric} says nothing",
            plan.cells[cell].key
        ),
        format!("{remedy}; {OTHERWISE}"),
    ))
}

fn seen_in(bundle: &Bundle, cell: CellId) -> Option<FixedTime> {
    let (plan, key) = (&bundle.plan, &bundle.plan.cells[cell].key);
    let command = plan
        .subject_of(cell)
        .workload
        .command()
        .filter(|command| !command.is_no_harness)?;
    let traced = || {
        bundle
            .run
            .revisions
            .iter()
            .find(|record| record.cell == *key)?
            .code
            .as_ref()?
            .fixed_time
    };
    let spelled = || FixedTime::of_words(command.line.texts().into_iter().map(|(text, _)| text));
    bundle.cells[cell]
        .endings
        .fixed_time
        .or_else(traced)
        .or_else(spelled)
}
