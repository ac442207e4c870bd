//! What each cell's output is held against, and which outputs the bundle keeps.

use std::sync::Arc;

use super::cells::{CellsBySubject, partners};
use super::raw::Spec;
use crate::cell::CORPUS;
use crate::fault::{Fault, require_unit};
use crate::ids::{CellId, SubjectId};
use crate::metric::Metric;
use crate::number::{Quantity, Unit};
use crate::placeholder::NAMED_CORPUS;
use crate::plan::command::{Answer, AnswerForm, Canonical};
use crate::plan::{Plan, Source, Stdout};

pub(super) fn bind(plan: &mut Plan, spec: &Spec, cells: &CellsBySubject) -> Result<(), Fault> {
    let expects: Vec<_> = spec
        .subject
        .values()
        .map(|subject| subject.expect.or(&spec.expect))
        .collect();
    let forms = expects.iter().map(|expect| {
        let tolerance = expect
            .tolerance
            .clone()
            .unwrap_or_else(|| Quantity::constant("1e-9"));
        Arc::new(AnswerForm {
            columns: expect.columns.clone().unwrap_or_default(),
            tolerance,
        })
    });
    let forms: typed_index_collections::TiVec<SubjectId, _> = forms.collect();
    let set = |plan: &mut Plan, cell: CellId, canonical| {
        let cell = &mut plan.cells[cell];
        cell.stdout = Stdout::Answer(Answer {
            canonical,
            form: Arc::clone(&forms[cell.subject]),
        });
    };

    for (((name, keys), expect), subject) in spec.subject.iter().zip(&expects).zip(cells.keys()) {
        if plan.subjects[subject].workload.command().is_none() {
            continue;
        }
        let is_own = keys.expect.rows.is_some() || keys.expect.same_as.is_some();
        let path = |key| {
            if is_own {
                vec!["subject", name, "expect", key]
            } else {
                vec!["expect", key]
            }
        };
        require_unit(expect.tolerance.as_ref(), Unit::None, &path("tolerance"))?;
        match (&expect.rows, &expect.same_as) {
            (None, None) => {}
            (Some(_), Some(_)) => {
                return Err(Fault::at(
                    &path("rows"),
                    "give `rows` or `same_as`, not both",
                ));
            }
            (Some(rows), None) => {
                let canonical =
                    pinned(plan, rows).map_err(|message| Fault::at(&path("rows"), message))?;
                cells[subject]
                    .iter()
                    .for_each(|&cell| set(plan, cell, canonical.clone()));
            }
            (None, Some(other)) => {
                let refuse = |message| Fault::at(&path("same_as"), message);
                let partners = partners(plan, spec, cells, subject, other).map_err(refuse)?;
                let theirs = plan.cells[partners[0]].subject;
                let defers = expects[usize::from(theirs)]
                    .same_as
                    .as_ref()
                    .is_some_and(|further| further != other);
                if defers || plan.subjects[theirs].workload.command().is_none() {
                    return Err(refuse(format!(
                        "`{other}` is a codec, or takes its own answer from another subject"
                    )));
                }
                for (&cell, partner) in cells[subject].iter().zip(partners) {
                    // The canonical cell's own runs must agree with each other.
                    if plan.cells[partner].answer().is_none() {
                        set(plan, partner, Canonical::SameAs(partner));
                    }
                    set(plan, cell, Canonical::SameAs(partner));
                }
            }
        }
    }
    Ok(())
}

/// Only a corpus has a pin in the spec, and without one a forger could bring their own answer.
fn pinned(plan: &Plan, rows: &str) -> Result<Canonical, &'static str> {
    let inside = plan.corpora.iter_enumerated().find_map(|(id, corpus)| {
        let by_path = || {
            let Source::Path(path) = &corpus.source else {
                return None;
            };
            rows.trim_start_matches("./")
                .strip_prefix(path.trim_start_matches("./").trim_end_matches('/'))
        };
        let rest = rows
            .strip_prefix(&format!("{{{NAMED_CORPUS}{}}}", corpus.name))
            .or_else(by_path)?;
        let name = if rest.is_empty() {
            rest
        } else {
            rest.strip_prefix('/')?
        };
        Some(Canonical::Pinned {
            corpus: id,
            name: name.into(),
        })
    });
    inside.ok_or("an answer must be pinned: declare its folder as [corpus.answers], and write \"{corpus.answers}/FILE\"")
}

/// Keeps the stdout whose tokens a gate reads, and demands that all kept output may be public.
pub(super) fn keep_outputs(plan: &mut Plan) -> Result<(), Fault> {
    let on_tokens = plan.all_checks.keys().filter(|&check| {
        plan.gate_of(check)
            .rule
            .metric()
            .is_some_and(Metric::is_tokens)
    });
    let counted: Vec<_> = on_tokens
        .flat_map(|check| plan.sides(check).cells())
        .collect();
    for cell in counted {
        if plan.subject_of(cell).workload.command().is_some() && !plan.cells[cell].keeps_stdout() {
            plan.cells[cell].stdout = Stdout::Kept;
        }
    }
    // A subject may read any corpus that another has mentioned, through a shared file.
    let private = plan.corpora.iter().find(|corpus| !corpus.retain);
    let kept = plan
        .cells
        .iter()
        .find(|cell| cell.keeps_stdout() || !plan.subjects[cell.subject].records.is_empty());
    let Some((corpus, cell)) = private.zip(kept) else {
        return Ok(());
    };
    let name = &plan.subjects[cell.subject].name;
    let message = format!(
        "the bundle must hold the output of `{name}`, so this corpus needs `retain = true`"
    );
    Err(Fault::at(&[CORPUS, &corpus.name], message))
}
