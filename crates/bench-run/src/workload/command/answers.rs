//! Keeps what a command printed, and what that is to be held against.

use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::limits;
use bench_format::run::{Outcome, Sample};
use bench_format::schedule::Turn;

use crate::base::error::{Error, Refusal};
use crate::measure::executor::Executor;
use crate::measure::launch::Launcher;
use crate::measure::outputs;

/// The cell's pinned answer, and where its copy is.
pub fn pinned_answer(launcher: Launcher, cell: CellId) -> Result<Option<(Digest, PathBuf)>, Error> {
    let file = launcher.plan.answer_file(cell, launcher.params, |corpus| {
        &launcher.corpora[corpus].record
    });
    let Some((corpus, file)) = file.map_err(Refusal::Answer)? else {
        return Ok(None);
    };
    if file.bytes > limits::OUTPUT_BYTES {
        let cause = format!(
            "the answer {} is over {} MiB",
            file.name,
            limits::OUTPUT_BYTES >> 20
        );
        return Err(Refusal::Answer(cause).into());
    }
    Ok(Some((
        file.sha256,
        launcher.corpora[corpus].folder.join(&file.name),
    )))
}

pub fn keep_answers(executor: &Executor, turn: Turn, sample: &Sample) -> Result<(), Error> {
    let launcher = executor.launcher;
    if sample.outcome != Outcome::Ok || !launcher.plan.cells[turn.cell].keeps_stdout() {
        return Ok(());
    }
    let pinned = if turn.is_first() {
        pinned_answer(launcher, turn.cell)?
    } else {
        None
    };
    let own = sample
        .stdout_sha256
        .map(|digest| (digest, launcher.output_file()));
    pinned
        .into_iter()
        .chain(own)
        .try_for_each(|(digest, path)| outputs::keep(executor.bundle, digest, &path))
}
