//! Holds each retained output against its canonical answer, and each record against its ban.
//! A missing file is a problem of the bundle; a wrong answer is a result, which the gates judge.

use std::collections::{BTreeMap, BTreeSet};

use bench_data::{Rows, compare};
use bench_format::digest::Digest;
use bench_format::layout::{self, RUN};
use bench_format::limits;
use bench_format::number::Quantity;
use bench_format::plan::Answer;
use bench_format::verdict::{ProblemCode as Code, Status};

use super::Bundle;
use crate::problems::Problems;

/// Why a cell whose runs were `ok` may have no figures.
pub(crate) type Doubt = (Status, String);

struct Outputs<'a, 'p> {
    bundle: Bundle<'a>,
    expected: &'p mut BTreeSet<String>,
    problems: &'p mut Problems,
}

/// By cell. Adds the files that it accounts for to `expected`.
pub(super) fn check(
    bundle: Bundle,
    expected: &mut BTreeSet<String>,
    problems: &mut Problems,
) -> BTreeMap<usize, Doubt> {
    let Bundle { plan, run, runs, .. } = bundle;
    let mut outputs = Outputs { bundle, expected, problems };
    let mut doubts = BTreeMap::new();
    let ran = || plan.cells_run().filter(|&cell| runs.cells[cell].first_output.is_some());
    let borrows =
        |&cell: &usize| matches!(plan.cells[cell].answer, Some(Answer::SameAs(other)) if other != cell);
    // A canonical cell is judged before those that rest on it.
    for cell in ran().filter(|cell| !borrows(cell)).chain(ran().filter(borrows)) {
        let doubt = outputs.judge_answer(cell, &doubts);
        doubts.extend(doubt.map(|doubt| (cell, doubt)));
    }
    let recorded: BTreeMap<_, _> =
        run.records.iter().map(|record| ((&record.cell, &record.name), record.sha256)).collect();
    for cell in ran() {
        for (name, record) in &plan.subject_of(cell).record {
            let text = recorded
                .get(&(&plan.cells[cell].key, name))
                .copied()
                .flatten()
                .and_then(|digest| outputs.read(digest));
            let Some(banned) = &record.forbid else { continue };
            let doubt = match text
                .map(|text| String::from_utf8_lossy(&text).to_lowercase().contains(&banned.to_lowercase()))
            {
                Some(false) => continue,
                Some(true) => {
                    (Status::Forbidden, format!("its `{name}` record holds `{banned}`, which is forbidden"))
                }
                None => (Status::Unverified, format!("its `{name}` record could not be taken")),
            };
            if doubts.get(&cell).is_none_or(|(status, _)| *status == Status::Unverified) {
                doubts.insert(cell, doubt);
            }
        }
    }
    doubts
}

impl Outputs<'_, '_> {
    fn read(&mut self, digest: Digest) -> Option<Vec<u8>> {
        self.expected.insert(layout::output(&digest));
        self.bundle.sealed.read_output(digest, self.problems)
    }

    fn judge_answer(&mut self, cell: usize, doubts: &BTreeMap<usize, Doubt>) -> Option<Doubt> {
        let Bundle { plan, run, runs, .. } = self.bundle;
        let canonical = match plan.cells[cell].answer.as_ref()? {
            Answer::SameAs(other) => {
                let is_sound =
                    *other == cell || (runs.cells[*other].failure.is_none() && !doubts.contains_key(other));
                let digest = runs.cells[*other]
                    .first_output
                    .and_then(|output| output.stdout_sha256)
                    .filter(|_| is_sound);
                digest.ok_or_else(|| format!("{} gave no answer to hold it against", plan.cells[*other].key))
            }
            Answer::Pinned { .. } => {
                let file =
                    plan.answer_file(cell, &run.params, |corpus| &run.corpora[plan.corpus_name(corpus)])?;
                file.map(|(_, file)| file.sha256).inspect_err(|missing| {
                    self.problems.add(Code::RecordMismatch, format!("{RUN}: {missing}"))
                })
            }
        };
        let canonical = canonical.map(|digest| self.read(digest).unwrap_or_default());
        let expect = &plan.cells[cell].expect;
        let (columns, tolerance) = (
            expect.columns.as_deref().unwrap_or_default(),
            expect.tolerance.clone().unwrap_or_else(|| Quantity::constant("1e-9")),
        );
        let judge = |output: Option<Vec<u8>>| {
            let unverified = |cause| (Status::Unverified, cause);
            let wrong = |cause: String| (Status::WrongAnswer, format!("its answer is wrong: {cause}"));
            let output = output.ok_or_else(|| {
                unverified(format!("its output is over {} MiB, and was not kept", limits::OUTPUT_BYTES >> 20))
            })?;
            let wanted = Rows::parse(canonical.as_ref().map_err(|cause| unverified(cause.clone()))?, columns);
            let wanted = wanted
                .map_err(|error| unverified(format!("the canonical answer cannot be read: {error}")))?;
            let found = Rows::parse(&output, columns).map_err(|error| wrong(error.to_string()))?;
            let doubtful = found.doubtful_header(&wanted).or_else(|| wanted.doubtful_header(&found));
            match (compare(wanted, found, &tolerance.value), doubtful) {
                (Some(difference), _) => Err(wrong(difference.to_string())),
                (None, Some(row)) => Err(unverified(format!(
                    "the first row `{row}` may be a header or data; if it is a header, list its names in `[expect] columns`"
                ))),
                (None, None) => Ok(()),
            }
        };
        let mut doubt = None;
        for digest in &runs.cells[cell].outputs {
            let output = digest.and_then(|digest| self.read(digest));
            doubt = doubt.or_else(|| judge(output).err());
        }
        doubt
    }
}
