//! What each cell's output is held against.

use std::collections::BTreeMap;

use super::Plan;
use super::spec_rules::{require, require_unit};
use crate::cell::CORPUS;
use crate::digest::ListedFile;
use crate::number::Unit;
use crate::placeholder::{self, NAMED_CORPUS};
use crate::run::CorpusRecord;
use crate::spec::{Fault, Spec};

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A file of a corpus, by a name that may hold placeholders; empty for a single file.
    Pinned { corpus: usize, name: String },
    /// The first output of this cell.
    SameAs(usize),
}

/// Gives each cell its answer.
pub(super) fn bind(plan: &mut Plan) -> Result<(), Fault> {
    for (index, (name, subject)) in plan.spec.subject.iter().enumerate() {
        let cells = plan.subject_cells[index].clone();
        let expect = plan.cells[cells.start].expect.clone();
        let is_own = subject.expect.rows.is_some() || subject.expect.same_as.is_some();
        let path = |key| if is_own { vec!["subject", name, "expect", key] } else { vec!["expect", key] };
        require_unit(expect.tolerance.as_ref(), Unit::None, &path("tolerance"))?;
        let answers = match (&expect.rows, &expect.same_as) {
            (None, None) => continue,
            (Some(rows), None) => vec![
                pinned(&plan.spec, rows)
                    .map_err(|message| Fault::at(&path("rows"), message))?;
                cells.len()
            ],
            (None, Some(other)) => {
                same_as(plan, index, other).map_err(|message| Fault::at(&path("same_as"), message))?
            }
            _ => return Err(Fault::at(&path("rows"), "give `rows` or `same_as`, not both")),
        };
        for (cell, answer) in cells.zip(answers) {
            if let Answer::SameAs(canonical) = answer {
                plan.cells[canonical].answer.get_or_insert(Answer::SameAs(canonical));
            }
            plan.cells[cell].answer = Some(answer);
        }
    }
    plan.cells.iter_mut().for_each(|cell| cell.keeps_output = cell.answer.is_some());
    Ok(())
}

pub(super) fn require_retained(plan: &Plan) -> Result<(), Fault> {
    for ((name, subject), cells) in plan.spec.subject.iter().zip(&plan.subject_cells) {
        if subject.record.is_empty() && plan.cells[cells.clone()].iter().all(|cell| !cell.keeps_output) {
            continue;
        }
        // A subject may read any corpus that another has mentioned, through a shared file.
        let private =
            plan.spec.corpus.iter().find(|(_, corpus)| !corpus.retain).map(|(name, _)| name.as_str());
        let message =
            format!("the bundle must hold the output of `{name}`, so this corpus needs `retain = true`");
        require(private.is_none(), &[CORPUS, private.unwrap_or_default()], message)?;
    }
    Ok(())
}

/// Only a corpus has a pin in the spec, and without one a forger could bring their own answer.
fn pinned(spec: &Spec, rows: &str) -> Result<Answer, String> {
    let inside = spec.corpus.iter().enumerate().find_map(|(corpus, (name, keys))| {
        let by_path = || {
            rows.trim_start_matches("./")
                .strip_prefix(keys.path.as_ref()?.trim_start_matches("./").trim_end_matches('/'))
        };
        let rest = rows.strip_prefix(&format!("{{{NAMED_CORPUS}{name}}}")).or_else(by_path)?;
        Some(Answer::Pinned {
            corpus,
            name: if rest.is_empty() { rest } else { rest.strip_prefix('/')? }.into(),
        })
    });
    inside.ok_or_else(|| "an answer must be pinned: declare its folder as [corpus.answers], and write \"{corpus.answers}/FILE\"".into())
}

fn same_as(plan: &Plan, subject: usize, other: &str) -> Result<Vec<Answer>, String> {
    let partners = plan.partners(subject, other)?;
    let model = &plan.cells[partners[0]];
    if model.operation.is_some() || model.expect.same_as.as_ref().is_some_and(|further| further != other) {
        return Err(format!("`{other}` is a codec, or takes its own answer from another subject"));
    }
    Ok(partners.into_iter().map(Answer::SameAs).collect())
}

impl Plan {
    /// The file that holds the cell's pinned answer, if it has one. The error is the name that its
    /// corpus lacks.
    pub fn answer_file<'r>(
        &self,
        cell: usize,
        params: &BTreeMap<String, String>,
        corpus_of: impl Fn(usize) -> &'r CorpusRecord,
    ) -> Option<Result<(usize, &'r ListedFile), String>> {
        let Some(Answer::Pinned { corpus, name }) = &self.cells[cell].answer else { return None };
        let (record, name) =
            (corpus_of(*corpus), placeholder::fill(name, |name| self.setting(cell, params, name)));
        let place = match record.folder {
            true => record.files.binary_search_by(|file| file.name.cmp(&name)).ok(),
            false => name.is_empty().then_some(0),
        };
        let missing = || {
            format!(
                "corpus `{}` has no file `{name}`, which is the answer of {}",
                self.corpus_name(*corpus),
                self.cells[cell].key
            )
        };
        Some(place.map(|place| (*corpus, &record.files[place])).ok_or_else(missing))
    }
}
