//! `bench-run check`: validates a spec and its pins, and runs nothing.

use std::fmt::Write;
use std::path::Path;

use bench_format::text::{counted, grouped, printable};

use crate::corpus::{self, CorpusError};
use crate::error::Error;
use crate::progress::Progress;
use crate::spec_file::SpecFile;

pub fn check(path: &Path, progress: &Progress) -> Result<(), Error> {
    let spec = SpecFile::load(path, None)?;
    let plan = &spec.plan;
    for (index, (name, corpus)) in plan.spec.corpus.iter().enumerate() {
        let verify = || {
            corpus
                .generate
                .iter()
                .filter(|generate| generate.dataset.is_some())
                .try_for_each(|generate| corpus::dataset::find(generate).map(drop))?;
            corpus.sha256.ok_or(CorpusError::Unpinned)?;
            // A generated corpus can be checked only by generating it.
            let Some(path) = &corpus.path else { return Ok(()) };
            corpus::require_pin(
                corpus,
                &corpus::digest(&spec.folder().join(path), corpus, spec.needs(index), None, progress)?,
            )
        };
        verify().map_err(|error| corpus::refusal(name, error))?;
    }
    let span = |least: u64, most: u64, noun| match least == most {
        true => counted(most, noun),
        false => format!("{} to {}", grouped(least), counted(most, noun)),
    };
    let mut text = String::new();
    for (index, cell) in plan.cells.iter().enumerate() {
        let samples = span(plan.fewest_samples(index).into(), cell.most_samples.into(), "sample");
        writeln!(
            text,
            "{}: {}, {samples}",
            printable(&cell.key.to_string()),
            counted(cell.warmups.into(), "warm-up")
        )
        .ok();
    }
    let runs = plan.runs();
    let (cells, gates) =
        (counted(plan.cells.len() as u64, "cell"), counted(plan.spec.gates.len() as u64, "gate"));
    writeln!(text, "{}: {cells}, {gates}, {}", printable(&plan.spec.name), span(runs.start, runs.end, "run"))
        .ok();
    super::print(&text);
    plan.warnings.iter().for_each(|warning| progress.warn(warning));
    Ok(())
}
