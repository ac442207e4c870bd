//! What the guard, the phases' inputs and the suites must hold to.

use std::collections::HashSet;

use super::Plan;
use super::spec_rules::{require, require_name};
use crate::placeholder::{self, CASES, JUNIT};
use crate::spec::{Fault, Order, Spec, Subject, program_name};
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

/// Slices differ from shard to shard, so no two can be held against each other.
pub(super) fn require_lone_slices(plan: &Plan) -> Result<(), Fault> {
    let compared = plan.checks.iter().filter(|check| check.baseline.is_some()).flat_map(super::Check::cells);
    let answered = (0..plan.cells.len()).filter(|&cell| plan.cells[cell].answer.is_some());
    match compared.chain(answered).find(|&cell| plan.subject_of(cell).sliced) {
        Some(cell) => Err(Fault::at(
            &["subject", plan.subject_name(cell), "sliced"],
            "a `sliced` subject does other work in each shard, so it can be in no ratio and have no answer",
        )),
        None => Ok(()),
    }
}
