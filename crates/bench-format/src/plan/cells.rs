//! Crosses each subject with the axes that it mentions.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::spec_rules::require;
use super::{Operation, Plan, PlannedCell};
use crate::cell::{self, Cell};
use crate::spec::{Cache, Expect, Fault, Spec, Subject};
use crate::text::{grouped, suggestion};
use crate::{limits, placeholder};

/// The cells, and each subject's run of them.
pub(super) fn expand(spec: &Spec) -> Result<(Vec<PlannedCell>, Vec<Range<usize>>), Fault> {
    let (mut cells, mut runs, mut bytes) = (Vec::new(), Vec::new(), 0_usize);
    let (mut excludes, mut work) = (vec![false; spec.excluded.len()], 0);
    for (index, (name, subject)) in spec.subject.iter().enumerate() {
        let axes = axes_of(spec, subject);
        let count = axes.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
        let longest = |(axis, values): &(&str, Vec<&str>)| {
            axis.len() + values.iter().map(|value| value.len()).max().unwrap_or(0)
        };
        bytes =
            bytes.saturating_add(count.saturating_mul(name.len() + axes.iter().map(longest).sum::<usize>()));
        if count > limits::CELLS - cells.len() || bytes > limits::CELL_BYTES {
            let (most, mebibytes) = (grouped(limits::CELLS as u64), limits::CELL_BYTES >> 20);
            let message =
                format!("the matrix is too large: a spec has at most {most} cells, named in {mebibytes} MiB");
            return Err(Fault::at(&["subject", name], message));
        }
        let keys =
            axes.iter().fold(vec![Cell::default().with(cell::SUBJECT, name)], |keys, (axis, values)| {
                keys.iter().flat_map(|key| values.iter().map(|value| key.clone().with(axis, value))).collect()
            });
        work += count * (1 + spec.excluded.len());
        require(
            work <= 100 * limits::CELLS,
            &["matrix", "exclude"],
            "there are too many exclusions for this many cells",
        )?;
        let keys: Vec<_> = keys.into_iter().filter(|key| !is_excluded(spec, key, &mut excludes)).collect();
        require(!keys.is_empty(), &["subject", name], "`exclude` leaves this subject no cell")?;
        let mut expect = subject.expect.or(&spec.expect);
        // A codec's stdin and stdout are its data, which the round trip checks.
        if subject.is_codec() {
            expect = Expect {
                exit_code: expect.exit_code,
                stderr_bytes: expect.stderr_bytes,
                ..Expect::default()
            };
        }
        let expect = Arc::new(expect);
        runs.push(cells.len()..cells.len() + keys.len());
        cells.extend(keys.into_iter().map(|key| {
            PlannedCell {
                subject: index,
                corpus: key.get(cell::CORPUS).and_then(|corpus| spec.corpus.get_index_of(corpus)),
                operation: key
                    .get(cell::OPERATION)
                    .map(|name| if name == "encode" { Operation::Encode } else { Operation::Decode }),
                key,
                expect: Arc::clone(&expect),
                answer: None,
                keeps_output: false,
                level: None,
                same_input_as: None,
                is_cold: subject.cache.or(spec.protocol.cache) == Some(Cache::Cold),
                warmups: 0,
                least_samples: 0,
                most_samples: 0,
                checks: Vec::new(),
            }
        }));
    }
    let idle = excludes.iter().position(|used| !used).map(|at| at.to_string());
    require(
        idle.is_none(),
        &["matrix", "exclude", idle.as_deref().unwrap_or_default()],
        "no cell has these values",
    )?;
    Ok((cells, runs))
}

/// Marks each exclusion that matches. A codec's two operations go together.
fn is_excluded(spec: &Spec, key: &Cell, used: &mut [bool]) -> bool {
    let matching = spec
        .excluded
        .iter()
        .zip(used)
        .filter(|(values, _)| !values.contains_key(cell::OPERATION) && key.matches(values));
    matching.map(|(_, used)| *used = true).count() > 0
}

/// The last axis varies fastest.
fn axes_of<'s>(spec: &'s Spec, subject: &'s Subject) -> Vec<(&'s str, Vec<&'s str>)> {
    let is_axis = |name: &str| name == cell::CORPUS || spec.matrix.contains_key(name);
    let mentioned: BTreeSet<_> =
        subject.texts().flat_map(|(_, text, shell)| placeholder::names(text, shell, is_axis)).collect();
    let mut axes = Vec::new();
    if subject.is_codec() || mentioned.contains(cell::CORPUS) {
        axes.push((cell::CORPUS, spec.corpus.keys().map(String::as_str).collect()));
    }
    for (axis, values) in spec.matrix.iter().filter(|(axis, _)| mentioned.contains(axis.as_str())) {
        axes.push((axis.as_str(), values.iter().map(|value| value.0.as_str()).collect()));
    }
    if subject.is_codec() {
        axes.push((cell::OPERATION, vec!["encode", "decode"]));
    }
    axes
}

impl Plan {
    /// For each cell of `subject`, the one of the subject `other` that it meets on that one's axes.
    pub(super) fn partners(&self, subject: usize, other: &str) -> Result<Vec<usize>, String> {
        let subjects = &self.spec.subject;
        let theirs =
            subjects.get_index_of(other).map(|at| self.subject_cells[at].clone()).ok_or_else(|| {
                format!(
                    "there is no subject `{other}`; {}",
                    suggestion(other, subjects.keys().map(String::as_str))
                )
            })?;
        let model = &self.cells[theirs.start].key;
        let by_key: HashMap<_, _> =
            theirs.map(|cell| (self.cells[cell].key.without(cell::SUBJECT), cell)).collect();
        let partner = |cell: usize| {
            let mut key = self.cells[cell].key.without(cell::SUBJECT);
            key.0.retain(|axis, _| model.get(axis).is_some());
            let found = by_key.get(&key).copied();
            found.ok_or_else(|| format!("`{}` meets no single cell of `{other}`", self.cells[cell].key))
        };
        self.subject_cells[subject].clone().map(partner).collect()
    }
}
