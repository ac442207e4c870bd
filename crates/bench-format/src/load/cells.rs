//! Crosses each subject with the axes that it mentions.

use std::collections::HashMap;
use std::sync::Arc;

use typed_index_collections::TiVec;

use super::gates::named;
use super::raw::Spec;
use crate::cell::{self, Cell};
use crate::fault::{Fault, require};
use crate::ids::{CellId, CorpusId, SubjectId};
use crate::limits;
use crate::plan::codec::{CodecCells, Operation};
use crate::plan::suite::SuiteCell;
use crate::plan::{Plan, PlannedCell, Stdout, Subject, Work, Workload};
use crate::text::grouped;

/// Each subject has at least one.
pub(super) type CellsBySubject = TiVec<SubjectId, Vec<CellId>>;

pub(super) fn add_all(plan: &mut Plan, spec: &Spec) -> Result<CellsBySubject, Fault> {
    let mut matrix = Matrix {
        spec,
        used_exclusions: vec![false; spec.excluded.len()],
        name_bytes: 0,
        comparisons: 0,
    };
    let mut by_subject = TiVec::new();
    for subject in plan.subjects.keys().collect::<Vec<_>>() {
        let first = plan.cells.len();
        for key in matrix.points(&plan.subjects[subject], limits::CELLS - first)? {
            let corpus = key
                .get(cell::CORPUS)
                .and_then(|name| spec.corpus.get_index_of(name));
            add(plan, subject, key, corpus.map(CorpusId::from));
        }
        by_subject.push((first..plan.cells.len()).map(CellId::from).collect());
    }
    match matrix.used_exclusions.iter().position(|used| !used) {
        Some(unused) => Err(Fault::at(
            &["matrix", "exclude", &unused.to_string()],
            "no cell has these values",
        )),
        None => Ok(by_subject),
    }
}

fn add(plan: &mut Plan, subject: SubjectId, key: Cell, corpus: Option<CorpusId>) {
    let mut add_cell = |key, work| {
        plan.cells.push_and_get_key(PlannedCell {
            key,
            subject,
            corpus,
            work,
            stdout: Stdout::Digest,
            same_input_as: None,
        })
    };
    match &plan.subjects[subject].workload {
        Workload::Command(command) => _ = add_cell(key, Work::Command(Arc::clone(command))),
        Workload::Harness(harness) => _ = add_cell(key, Work::Harness(Arc::clone(harness))),
        Workload::Suite(suite) => {
            let cell = add_cell(key, Work::Suite(plan.suites.next_key()));
            plan.suites.push(SuiteCell {
                suite: Arc::clone(suite),
                cell,
            });
        }
        Workload::Codec(codec) => {
            let [encode, decode] = [Operation::Encode, Operation::Decode].map(|operation| {
                add_cell(
                    key.clone().with(cell::OPERATION, operation.into()),
                    Work::Codec(plan.codecs.next_key(), operation),
                )
            });
            let corpus = corpus.expect("a codec is crossed with the corpora");
            plan.codecs.push(CodecCells {
                codec: Arc::clone(codec),
                corpus,
                encode,
                decode,
                level: None,
            });
        }
    }
}

struct Matrix<'s> {
    spec: &'s Spec,
    used_exclusions: Vec<bool>,
    name_bytes: usize,
    comparisons: usize,
}

impl Matrix<'_> {
    /// The subject's points that are not excluded. The last axis varies fastest.
    fn points(&mut self, subject: &Subject, room: usize) -> Result<Vec<Cell>, Fault> {
        let (spec, path) = (self.spec, ["subject", &subject.name]);
        let is_codec = matches!(subject.workload, Workload::Codec(_));
        let mut axes: Vec<(&str, Vec<&str>)> = Vec::new();
        if is_codec || subject.mentioned_axes.contains(cell::CORPUS) {
            axes.push((
                cell::CORPUS,
                spec.corpus.keys().map(String::as_str).collect(),
            ));
        }
        for (axis, values) in spec
            .matrix
            .iter()
            .filter(|(axis, _)| subject.mentioned_axes.contains(*axis))
        {
            axes.push((axis, values.iter().map(|value| value.0.as_str()).collect()));
        }

        let cells_at_a_point: usize = if is_codec { 2 } else { 1 };
        let count = axes.iter().fold(cells_at_a_point, |count, (_, values)| {
            count.saturating_mul(values.len())
        });
        let longest = axes.iter().map(|(axis, values)| {
            axis.len() + values.iter().map(|value| value.len()).max().unwrap_or(0)
        });
        self.name_bytes = self
            .name_bytes
            .saturating_add(count.saturating_mul(subject.name.len() + longest.sum::<usize>()));
        if count > room || self.name_bytes > limits::CELL_BYTES {
            let (most, mebibytes) = (grouped(limits::CELLS as u64), limits::CELL_BYTES >> 20);
            return Err(Fault::at(
                &path,
                format!(
                    "the matrix is too large: a spec has at most {most} cells, named in {mebibytes} MiB"
                ),
            ));
        }
        self.comparisons += count * (1 + spec.excluded.len());
        let message = "there are too many exclusions for this many cells";
        require(
            self.comparisons <= 100 * limits::CELLS,
            &["matrix", "exclude"],
            message,
        )?;

        let mut points = vec![Cell::default().with(cell::SUBJECT, &subject.name)];
        for (axis, values) in &axes {
            points = points
                .iter()
                .flat_map(|point| values.iter().map(|value| point.clone().with(axis, value)))
                .collect();
        }
        points.retain(|point| !self.excludes(point));
        require(
            !points.is_empty(),
            &path,
            "`exclude` leaves this subject no cell",
        )?;
        Ok(points)
    }

    /// Marks each exclusion that matches.
    fn excludes(&mut self, point: &Cell) -> bool {
        let mut is_excluded = false;
        for (values, used) in self.spec.excluded.iter().zip(&mut self.used_exclusions) {
            if point.matches(values) {
                (*used, is_excluded) = (true, true);
            }
        }
        is_excluded
    }
}

/// For each of `own`, the cell of the subject `other` that it meets on that one's axes.
pub(super) fn partners(
    plan: &Plan,
    spec: &Spec,
    cells: &CellsBySubject,
    own: SubjectId,
    other: &str,
) -> Result<Vec<CellId>, String> {
    let theirs = &cells[named(spec, other)?];
    let their_axes = &plan.cells[theirs[0]].key;
    let by_point: HashMap<_, _> = theirs
        .iter()
        .map(|&cell| (plan.cells[cell].key.without(cell::SUBJECT), cell))
        .collect();
    let partner = |&cell: &CellId| {
        let key = &plan.cells[cell].key;
        let mut point = key.without(cell::SUBJECT);
        point.0.retain(|axis, _| their_axes.get(axis).is_some());
        by_point
            .get(&point)
            .copied()
            .ok_or_else(|| format!("`{key}` meets no single cell of `{other}`"))
    };
    cells[own].iter().map(partner).collect()
}
