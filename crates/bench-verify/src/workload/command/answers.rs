//! Holds each retained output against its canonical answer. A missing file is a problem of the
//! bundle; a wrong answer is a result, which the gates judge.

use bench_data::{Rows, compare};
use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::layout::RUN;
use bench_format::limits;
use bench_format::plan::command::{AnswerForm, Canonical};
use bench_format::verdict::{ProblemCode as Code, Status};

use crate::evidence::{Cause, Trouble, Troubles};
use crate::inspection::Inspection;

pub(crate) fn check_answers(inspection: &mut Inspection) -> Troubles {
    let (bundle, plan) = (inspection.bundle, &inspection.bundle.plan);
    // A canonical cell is judged before those that rest on it.
    let (dependent, canonical): (Vec<_>, Vec<_>) = bundle.cells_that_ran().partition(|&cell| {
        plan.cells[cell]
            .answers_as()
            .is_some_and(|other| other != cell)
    });
    let mut troubles = Troubles::new();
    for cell in canonical.into_iter().chain(dependent) {
        let Some(answer) = plan.cells[cell].answer() else {
            continue;
        };
        let wanted = canonical_digest(inspection, cell, &answer.canonical, &troubles);
        let wanted = wanted.map(|digest| inspection.read_output(digest).unwrap_or_default());
        let mut first_trouble = None;
        // Each output is read, so that none can be missing.
        for digest in &bundle.cells[cell].outputs {
            let found = digest.and_then(|digest| inspection.read_output(digest));
            first_trouble = first_trouble
                .or_else(|| judge(wanted.as_deref(), found.as_deref(), &answer.form).err());
        }
        troubles.extend(first_trouble.map(|trouble| (cell, trouble)));
    }
    troubles
}

fn canonical_digest(
    inspection: &mut Inspection,
    cell: CellId,
    canonical: &Canonical,
    troubles: &Troubles,
) -> Result<Digest, Cause> {
    let (bundle, plan) = (inspection.bundle, &inspection.bundle.plan);
    if let Canonical::SameAs(other) = *canonical {
        let is_sound = other == cell
            || (bundle.cells[other].failure.is_none() && !troubles.contains_key(&other));
        let key = &plan.cells[other].key;
        let digest = bundle.cells[other].first_stdout().filter(|_| is_sound);
        return digest.ok_or_else(|| {
            Cause::new(
                format!("{key} gave no answer to hold it against"),
                format!("fix {key}, and run again"),
            )
        });
    }
    match plan.answer_file(cell, &bundle.run.params, |corpus| bundle.corpus(corpus)) {
        Ok(Some((_, file))) => Ok(file.sha256),
        missing => {
            let missing = missing.err().unwrap_or_default();
            inspection
                .problems
                .add(Code::RecordMismatch, format!("{RUN}: {missing}"));
            Err(Cause::new(missing, "add that file"))
        }
    }
}

fn judge(
    wanted: Result<&[u8], &Cause>,
    found: Option<&[u8]>,
    form: &AnswerForm,
) -> Result<(), Trouble> {
    let unverified = |reason: String, advice: &str| Trouble {
        status: Status::Unverified,
        cause: Cause::new(reason, advice),
    };
    let wrong = |difference: String| Trouble {
        status: Status::WrongAnswer,
        cause: Cause::new(
            format!("its answer is wrong: {difference}"),
            "its output is in the bundle, under artifacts/outputs",
        ),
    };
    let Some(found) = found else {
        let reason = format!(
            "its output is over {} MiB, and was not kept",
            limits::OUTPUT_BYTES >> 20
        );
        return Err(unverified(
            reason,
            "ask for fewer rows, or check `stdout_sha256` instead",
        ));
    };
    let wanted = wanted.map_err(|cause| unverified(cause.reason.clone(), &cause.advice))?;
    let is_blank = wanted.trim_ascii().is_empty();
    let wanted = Rows::parse(wanted, &form.columns).map_err(|error| {
        unverified(
            format!("the canonical answer cannot be read: {error}"),
            "save it as CSV, TSV or JSON Lines, in UTF-8",
        )
    })?;
    let found = Rows::parse(found, &form.columns).map_err(|error| wrong(error.to_string()))?;

    let doubtful_header = found
        .doubtful_header(&wanted)
        .or_else(|| wanted.doubtful_header(&found));
    if let Some(difference) = compare(wanted, found, &form.tolerance.value) {
        return Err(wrong(difference.to_string()));
    }
    if is_blank {
        return Err(unverified(
            "the canonical answer is empty, so a command that did nothing would match it".into(),
            "if no rows are the right answer, give the answer a header, and list its names in `[expect] columns`",
        ));
    }
    match doubtful_header {
        Some(row) => Err(unverified(
            format!("the first row `{row}` may be a header or data"),
            "if it is a header, list its names in `[expect] columns`",
        )),
        None => Ok(()),
    }
}
