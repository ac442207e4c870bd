//! A suite's keys.

use super::command::command;
use super::raw::{Order, Spec};
use super::raw_subject::Subject;
use crate::cell::SHARD;
use crate::fault::{Fault, require};
use crate::placeholder::{self, CASES, JUNIT};
use crate::plan::ExitCode;
use crate::plan::suite::Suite;
use crate::plan::{CommandLine, Plan};

fn is_declared(spec: &Spec, name: &str) -> bool {
    spec.matrix.contains_key(name) || spec.params.contains_key(name)
}

pub(super) fn suite(
    spec: &Spec,
    keys: &Subject,
    line: &CommandLine,
    list: &CommandLine,
) -> Result<Suite, Fault> {
    let exit_code = keys.expect.or(&spec.expect).exit_code.unwrap_or_default();
    require(
        exit_code == ExitCode::Exactly(0),
        &["list"],
        "a suite must exit 0, so it can expect no other code",
    )?;
    for own in [CASES, JUNIT]
        .into_iter()
        .chain(keys.sliced.then_some(SHARD))
    {
        let message = format!("a suite needs the name `{own}`; rename that axis or parameter");
        require(!is_declared(spec, own), &["list"], message)?;
    }
    let message = "phases stay in one shard, so none can be `sliced`; build in `setup`";
    require(
        !keys.sliced || spec.protocol.order != Order::Sequential,
        &["sliced"],
        message,
    )?;
    require(
        keys.iterations.is_none(),
        &["iterations"],
        "a suite has none",
    )?;
    Ok(Suite {
        command: command(spec, keys, line)?,
        list: list.clone(),
        select: keys.select.clone(),
        is_sliced: keys.sliced,
    })
}

pub(super) fn require_no_suite_keys(spec: &Spec, keys: &Subject) -> Result<(), Fault> {
    let is_for_suites = |name: &str| [CASES, JUNIT].contains(&name) && !is_declared(spec, name);
    for (key, text, shell) in keys.texts() {
        let unfilled = placeholder::names(text, shell, is_for_suites).next();
        require(
            unfilled.is_none(),
            &[key],
            "`{cases}` and `{junit}` are for a subject that has a `list`",
        )?;
    }
    require(
        !keys.sliced,
        &["sliced"],
        "a `sliced` subject needs a `list` of its cases",
    )?;
    require(
        keys.select.is_empty(),
        &["select"],
        "`select` needs a `list` of cases",
    )
}

/// Whoever runs a spec chooses the number of shards, and so how much work a slice is.
pub(super) fn require_lone_slices(plan: &Plan) -> Result<(), Fault> {
    let with_figure = plan.all_checks.keys().filter(|&check| {
        let gate = plan.gate_of(check);
        gate.baseline.is_some() || (gate.rule.metric().is_some() && !gate.advisory)
    });
    let compared = with_figure.flat_map(|check| plan.sides(check).cells());
    let answered = plan
        .cells
        .keys()
        .filter(|&cell| plan.cells[cell].answer().is_some());
    match compared
        .chain(answered)
        .map(|cell| plan.subject_of(cell))
        .find(|subject| subject.workload.is_sliced())
    {
        Some(subject) => Err(Fault::at(
            &["subject", &subject.name, "sliced"],
            "a `sliced` subject does less work the more shards there are, so it can have no answer, \
             no ratio, and only an advisory limit",
        )),
        None => Ok(()),
    }
}
