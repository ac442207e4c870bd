//! What the guard, the phases' inputs and the suites must hold to.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::Plan;
use super::spec_rules::{require, require_name};
use crate::placeholder::{self, CASES, JUNIT};
use crate::spec::{Fault, Metric, Order, Spec, Subject, program_name};
use crate::text::suggestion;
use crate::{cell, limits};

pub(super) fn check(spec: &Spec) -> Result<(), Fault> {
    let (forbid, path) = (&spec.guard.forbid, ["guard", "forbid"]);
    require(
        forbid.len() <= limits::GUARDED,
        &path,
        format!("a guard names at most {} programs", limits::GUARDED),
    )?;
    let mut names = HashSet::new();
    for program in forbid {
        let name = program_name(program);
        require_name(name, &path)?;
        let is_plain = !name.contains('\0') && name.trim() == name && ![".", ".."].contains(&name);
        require(is_plain, &path, format!("`{program}` is not the name or the path of a program"))?;
        require(names.insert(name), &path, format!("`{name}` is listed twice"))?;
    }
    for (name, subject) in &spec.subject {
        if let Some(unknown) = subject.allow.iter().find(|allowed| !forbid.contains(allowed)) {
            let hint = suggestion(unknown, forbid.iter().map(String::as_str));
            let message = format!("[guard] does not forbid `{unknown}`; {hint}");
            return Err(Fault::at(&["subject", name, "allow"], message));
        }
        suite(spec, name, subject)?;
    }
    let toolchain = spec.claim.toolchain.as_ref();
    let is_named = toolchain.is_none_or(|keys| !keys.version.trim().is_empty() && !keys.command.is_empty());
    require(is_named, &["claim", "toolchain"], "give a `command`, and the `version` that it must print")
}

fn suite(spec: &Spec, name: &str, subject: &Subject) -> Result<(), Fault> {
    let rule = |holds, key, message: &str| require(holds, &["subject", name, key], message);
    if subject.list.is_none() {
        let is_free = |name: &str| !spec.matrix.contains_key(name) && !spec.params.contains_key(name);
        let is_suites = |name: &str| [CASES, JUNIT].contains(&name) && is_free(name);
        for (key, text, shell) in subject.texts() {
            let unfilled = placeholder::names(text, shell, is_suites).next();
            rule(unfilled.is_none(), key, "`{cases}` and `{junit}` are for a subject that has a `list`")?;
        }
        rule(!subject.sliced, "sliced", "a `sliced` subject needs a `list` of its cases")?;
        return rule(subject.select.is_empty(), "select", "`select` needs a `list` of cases");
    }
    rule(!subject.is_codec(), "list", "a codec has no cases")?;
    rule(
        subject.expect.or(&spec.expect).exit_code.unwrap_or(0) == 0,
        "list",
        "a suite must exit 0, so it can expect no other code",
    )?;
    let own_names = [CASES, JUNIT].into_iter().chain(subject.sliced.then_some(cell::SHARD));
    for own in own_names {
        let is_taken = spec.matrix.contains_key(own) || spec.params.contains_key(own);
        rule(!is_taken, "list", &format!("a suite needs the name `{own}`; rename that axis or parameter"))?;
    }
    rule(
        !subject.sliced || spec.protocol.order != Order::Sequential,
        "sliced",
        "phases stay in one shard, so none can be `sliced`; build in `setup`",
    )
}

/// Gives each cell the earlier one whose input it must have.
pub(super) fn bind_inputs(plan: &mut Plan) -> Result<(), Fault> {
    for (index, (name, subject)) in plan.spec.subject.iter().enumerate() {
        let Some(other) = &subject.same_input_as else { continue };
        let path = ["subject", name, "same_input_as"];
        let is_phase = plan.spec.protocol.order == Order::Sequential;
        require(is_phase, &path, "this is for phases: say `order = \"sequential\"` under [protocol]")?;
        let partners = plan.partners(index, other).map_err(|message| Fault::at(&path, message))?;
        let theirs = plan.cells[partners[0]].subject;
        require(theirs < index, &path, format!("`{other}` must be an earlier phase"))?;
        let has_inputs = subject.input.is_some() && plan.spec.subject[theirs].input.is_some();
        require(has_inputs, &path, "both phases need an `input`: the file or folder that is compared")?;
        for (cell, partner) in plan.subject_cells[index].clone().zip(partners) {
            plan.cells[cell].same_input_as = Some(partner);
        }
    }
    Ok(())
}

/// A footprint is taken at the end, so it cannot tell apart subjects that share a folder.
pub(super) fn require_own_footprints(plan: &Plan) -> Result<(), Fault> {
    let is_phase = plan.spec.protocol.order == Order::Sequential;
    let folder = |subject: &Subject| -> Option<PathBuf> {
        let parts = Path::new(subject.storage.as_ref()?).components();
        Some(parts.filter(|part| *part != Component::CurDir).collect())
    };
    for check in &plan.checks {
        let storage = |cell: usize| folder(plan.subject_of(cell));
        let is_shared = |cell: usize| {
            let mut later = plan.spec.subject.values().skip(plan.cells[cell].subject + 1).filter_map(folder);
            is_phase
                && storage(cell)
                    .is_some_and(|own| later.any(|other| own.starts_with(&other) || other.starts_with(&own)))
        };
        let is_the_baselines = storage(check.cell).is_some_and(|own| {
            !own.to_string_lossy().contains("{work}") && Some(own) == check.baseline.and_then(storage)
        });
        let is_footprint =
            matches!(plan.gate_of(check).kind.metric(), Some(Metric::StoredBytes | Metric::GzipBytes));
        if is_footprint && (is_the_baselines || check.cells().any(is_shared)) {
            let message = "this is measured once, after the last run, and that `storage` is shared; `physical_bytes` is measured after each";
            return Err(Fault::at(&["gate", &check.gate.to_string(), "metric"], message));
        }
    }
    Ok(())
}

/// Whoever runs a spec chooses the number of shards, and so how much work a slice is.
pub(super) fn require_lone_slices(plan: &Plan) -> Result<(), Fault> {
    let has_figure = |check: &&super::Check| {
        let gate = plan.gate_of(check);
        check.baseline.is_some() || (gate.kind.metric().is_some() && !gate.advisory)
    };
    let compared = plan.checks.iter().filter(has_figure).flat_map(super::Check::cells);
    let answered = (0..plan.cells.len()).filter(|&cell| plan.cells[cell].answer.is_some());
    match compared.chain(answered).find(|&cell| plan.subject_of(cell).sliced) {
        Some(cell) => Err(Fault::at(
            &["subject", plan.subject_name(cell), "sliced"],
            "a `sliced` subject does less work the more shards there are, so it can have no answer, no ratio, and only an advisory limit",
        )),
        None => Ok(()),
    }
}
