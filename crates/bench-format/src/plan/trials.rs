//! Data formats on trial: which cells get a level, a token count or a quiz, and what that needs.

use std::collections::BTreeSet;

use super::spec_rules::{require, require_name};
use super::{Operation, Plan};
use crate::cell::CORPUS;
use crate::limits;
use crate::placeholder::OUTPUT;
use crate::spec::{Fault, GateKind, Generate, Level, Metric, Spec};

pub(super) fn check(spec: &Spec) -> Result<(), Fault> {
    for (name, generate) in
        spec.corpus.iter().filter_map(|(name, corpus)| Some((name, corpus.generate.as_ref()?)))
    {
        let Generate { command, dataset, rows, seed, format } = generate;
        let path = [CORPUS, name, "generate"];
        let has_keys = rows.is_some() || seed.is_some() || format.is_some();
        let is_one = if command.is_some() { dataset.is_none() && !has_keys } else { dataset.is_some() };
        require(is_one, &path, "give a `command`, or a `dataset` with any of `rows`, `seed` and `format`")?;
        require(
            command.as_ref().is_none_or(|command| command.mentions(OUTPUT)),
            &path,
            "the command must write to `{output}`",
        )?;
    }
    let fits =
        |iterations: Option<u32>| iterations.is_none_or(|count| (2..=limits::ITERATIONS).contains(&count));
    let message = format!("`iterations` is 2 to {}: one cold, and the rest warm", limits::ITERATIONS);
    require(fits(spec.protocol.iterations), &["protocol", "iterations"], &message)?;
    for (name, subject) in &spec.subject {
        require(fits(subject.iterations), &["subject", name, "iterations"], &message)?;
        let can_repeat = subject.builtin.is_none() && subject.list.is_none();
        require(
            can_repeat || subject.iterations.is_none(),
            &["subject", name, "iterations"],
            "the log store and suites have none",
        )?;
    }
    let asker = spec.gates.iter().position(|gate| matches!(gate.kind, GateKind::Accuracy(_)));
    let Some(model) = &spec.model else {
        return asker.map_or(Ok(()), |gate| {
            Err(Fault::at(&["gate", &gate.to_string()], "this gate needs a [model] to ask"))
        });
    };
    let rule = |holds, key, message: &str| require(holds, &["model", key], message);
    rule(asker.is_some(), "", "no `accuracy` gate asks this model")?;
    require_name(&model.id, &["model", "id"])?;
    rule(!model.id.ends_with("latest"), "id", "this name moves from model to model; give the dated one")?;
    rule(model.api.is_some() != model.command.is_some(), "", "a model has either a `command` or an `api`")?;
    rule(
        model.command.as_ref().is_none_or(|command| !command.is_empty()),
        "command",
        "this command is empty",
    )?;
    rule(model.url.is_none() || model.api.is_some(), "url", "`url` is for an `api`")?;
    rule(model.max_tokens > 0, "max_tokens", "it must be above zero")?;
    rule(
        (2..=limits::SAMPLE_RECORDS).contains(&model.records),
        "records",
        &format!("it is 2 to {}", limits::SAMPLE_RECORDS),
    )?;
    rule((1..=limits::TASKS).contains(&model.tasks), "tasks", &format!("it is 1 to {}", limits::TASKS))
}

/// From all the spec's gates, so that `--gates` cannot change what a round trip must reach.
pub(super) fn bind(plan: &mut Plan) -> Result<(), Fault> {
    // An advisory gate must not fail the others, so it sets the level only where it is alone.
    let mut levels = vec![None; plan.cells.len()];
    let mut needed = BTreeSet::new();
    for check in &plan.checks {
        let gate = &plan.spec.gates[check.gate];
        match &gate.kind {
            GateKind::Reconstruction(keys) => {
                levels[check.cell] = levels[check.cell].max(Some((!gate.advisory, keys.level)));
                needed.extend((keys.level != Level::Byte).then_some(check.cell));
            }
            GateKind::Accuracy(_) => needed.extend(check.cells()),
            kind if matches!(kind.metric(), Some(Metric::Tokens(_))) => {
                for cell in check.cells() {
                    plan.cells[cell].keeps_output |= plan.cells[cell].operation.is_none();
                }
            }
            _ => {}
        }
    }
    for &cell in &needed {
        let (name, corpus) = (plan.subject_name(cell), plan.corpus_of(cell).map_or("", |(name, _)| name));
        require(
            plan.subject_of(cell).builtin.is_none(),
            &["subject", name],
            "the log store has no level but `byte`, and no accuracy",
        )?;
        require(
            plan.retains(cell),
            &[CORPUS, corpus],
            format!("the admitter must read the data of `{name}`, so this corpus needs `retain = true`"),
        )?;
    }
    for cell in (0..plan.cells.len())
        .filter(|&cell| plan.cells[cell].operation == Some(Operation::Encode))
        .collect::<Vec<_>>()
    {
        if needed.contains(&cell) || (plan.subject_of(cell).is_builtin_format && plan.retains(cell)) {
            // A built-in writes JSON in its own spelling.
            let usual = if plan.subject_of(cell).is_builtin_format { Level::Exact } else { Level::Byte };
            let level = levels[cell].map_or(usual, |(_, level)| level);
            (plan.cells[cell].level, plan.cells[cell + 1].level, plan.has_trials) =
                (Some(level), Some(level), true);
        }
    }
    Ok(())
}

impl Plan {
    /// Whether the cell's first run records the tokens of its store, or of its stdout.
    pub fn counts_tokens(&self, cell: usize) -> bool {
        let planned = &self.cells[cell];
        let mut metrics =
            planned.checks.iter().filter_map(|&check| self.gate_of(&self.checks[check]).kind.metric());
        (self.has_trials && planned.operation == Some(Operation::Encode))
            || metrics.any(|metric| matches!(metric, Metric::Tokens(_)))
    }

    /// The `encode` cells that an `accuracy` gate reads.
    pub fn quizzed(&self) -> BTreeSet<usize> {
        let checks =
            self.checks.iter().filter(|check| matches!(self.gate_of(check).kind, GateKind::Accuracy(_)));
        checks.flat_map(super::Check::cells).collect()
    }

    /// The name that a prompt gives the cell's format.
    pub fn format_name(&self, cell: usize) -> &str {
        self.subject_of(cell).label.as_deref().unwrap_or(self.subject_name(cell))
    }

    /// The corpora that the admitter reads as data, and cannot generate again.
    pub fn corpora_on_trial(&self) -> BTreeSet<usize> {
        let on_trial = self
            .cells_run()
            .filter(|&cell| self.cells[cell].level.is_some())
            .filter_map(|cell| self.cells[cell].corpus);
        on_trial
            .filter(|&corpus| {
                self.spec.corpus[corpus].generate.as_ref().and_then(Generate::json_dataset).is_none()
            })
            .collect()
    }
}
