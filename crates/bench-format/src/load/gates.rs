//! Each gate's rule, and the subjects that it judges.

use std::collections::HashSet;

use typed_index_collections::TiVec;

use super::raw::{self, OneOrMany, Spec};
use crate::fault::{Fault, require, require_name};
use crate::gate::{GateKind, Rule};
use crate::ids::{GateId, SubjectId};
use crate::metric::Metric;

use crate::plan::{Gate, Plan, Subject};
use crate::text::suggestion;

/// As a gate's `subject`: all that the gate can judge.
const EVERY_SUBJECT: &str = "*";

pub(super) struct Targets {
    pub subjects: Vec<SubjectId>,
    pub baseline: Option<SubjectId>,
}

pub(super) fn add_all(
    plan: &mut Plan,
    spec: &Spec,
    gates: Vec<(GateKind, raw::Gate)>,
) -> Result<TiVec<GateId, Targets>, Fault> {
    let (mut all_targets, mut ids) = (TiVec::new(), HashSet::new());
    for (index, (kind, keys)) in gates.into_iter().enumerate() {
        let added = require(
            ids.insert(keys.shared.id.clone()),
            &["id"],
            "another gate has this id",
        )
        .and_then(|()| add(plan, spec, kind, keys));
        all_targets.push(added.map_err(|fault| fault.within(&["gate", &index.to_string()]))?);
    }
    Ok(all_targets)
}

fn add(
    plan: &mut Plan,
    spec: &Spec,
    kind: GateKind,
    raw::Gate { shared, own }: raw::Gate,
) -> Result<Targets, Fault> {
    let id = shared.id;
    require_name(&id, &["id"])?;
    require(
        !id.contains(','),
        &["id"],
        "an id cannot hold a comma, which separates those of --gates",
    )?;
    let (rule, baseline) = own.into_rule()?;
    if matches!(rule, Rule::Paired(_)) {
        let message = "cells that run sequentially share no rounds; say `confidence = \"none\"` to compare one statistic";
        require(!plan.has_phases(), &["confidence"], message)?;
    }
    let compares = kind == GateKind::Ratio;
    require(
        compares || shared.same_output.is_none(),
        &["same_output"],
        "`same_output` is for a `ratio`",
    )?;
    let gate = Gate {
        same_output: shared.same_output,
        id,
        kind,
        rule,
        baseline,
        only: shared.only,
        advisory: shared.advisory,
    };
    let names = match shared.subject {
        OneOrMany::One(name) => vec![name],
        OneOrMany::Many(names) => names,
    };
    let targets = targets(plan, spec, &gate, &names)?;
    plan.gates.push(gate);
    Ok(targets)
}

fn targets(plan: &Plan, spec: &Spec, gate: &Gate, names: &[String]) -> Result<Targets, Fault> {
    let find = |key: &str, name: &String| {
        let subject = named(spec, name).map_err(|message| Fault::at(&[key], message))?;
        match plan.subjects[subject].misfit(&gate.rule) {
            Some(message) => Err(Fault::at(&[key], message)),
            None => Ok(subject),
        }
    };
    let subjects: Vec<_> = if names == [EVERY_SUBJECT] && !spec.subject.contains_key(EVERY_SUBJECT)
    {
        plan.subjects
            .keys()
            .filter(|&subject| is_worth_judging(gate, &plan.subjects[subject]))
            .collect()
    } else {
        names
            .iter()
            .map(|name| find("subject", name))
            .collect::<Result<_, _>>()?
    };
    require(
        !subjects.is_empty(),
        &["subject"],
        "a gate needs a subject that it can judge",
    )?;
    require(
        subjects.iter().collect::<HashSet<_>>().len() == subjects.len(),
        &["subject"],
        "a subject is listed twice",
    )?;

    let baseline = gate
        .baseline
        .as_ref()
        .map(|name| find("baseline", name))
        .transpose()?;
    require(
        baseline.is_none_or(|baseline| !subjects.contains(&baseline)),
        &["baseline"],
        "a subject cannot be its own baseline",
    )?;
    Ok(Targets { subjects, baseline })
}

pub(super) fn named(spec: &Spec, name: &str) -> Result<SubjectId, String> {
    spec.subject
        .get_index_of(name)
        .map(SubjectId::from)
        .ok_or_else(|| {
            format!(
                "there is no subject `{name}`; {}",
                suggestion(name, spec.subject.keys().map(String::as_str))
            )
        })
}

fn is_worth_judging(gate: &Gate, subject: &Subject) -> bool {
    let prints_nothing = subject
        .workload
        .command()
        .is_some_and(|command| command.is_builtin);
    let lacks_tokens = prints_nothing && gate.rule.metric().is_some_and(Metric::is_tokens);
    subject.misfit(&gate.rule).is_none()
        && !lacks_tokens
        && gate.baseline.as_ref() != Some(&subject.name)
}
