//! `bench-run check`: validates a spec and its pins, and runs nothing.

use std::path::Path;

use bench_format::ids::CorpusId;
use bench_format::plan::Source;
use bench_format::text::{counted, counted_range, printable};

use crate::base::error::Error;
use crate::base::progress::{Progress, print};
use crate::inputs::corpus::{self, CorpusError, Needs, dataset};
use crate::inputs::spec_file::SpecFile;
use crate::workload::command::check_regexes;

pub fn check(path: &Path, progress: &Progress) -> Result<(), Error> {
    let spec = SpecFile::load(path, None)?;
    let plan = &spec.plan;
    check_regexes(plan)?;
    for (id, corpus) in plan.corpora.iter_enumerated() {
        check_corpus(&spec, id, progress).map_err(|error| error.refusal(&corpus.name))?;
    }

    let mut text = String::new();
    for (id, cell) in plan.cells.iter_enumerated() {
        let counts = plan.counts(id);
        let warmups = counted(counts.warmups.into(), "warm-up");
        let samples = counted_range(
            &(counts.earliest_stop.into()..=counts.most_if_quick.into()),
            "sample",
        );
        let each = if plan.subject_of(id).workload.harness().is_some() {
            " of each benchmark"
        } else {
            ""
        };
        text += &format!(
            "{}: {warmups}, {samples}{each}\n",
            printable(&cell.key.to_string())
        );
    }
    let (cells, gates) = (
        counted(plan.cells.len() as u64, "cell"),
        counted(plan.gates.len() as u64, "gate"),
    );
    let runs = counted_range(&plan.total_runs(), "run");
    text += &format!("{}: {cells}, {gates}, {runs}\n", printable(&plan.name));
    print(&text);
    plan.warnings
        .iter()
        .for_each(|warning| progress.warn(warning));
    Ok(())
}

fn check_corpus(spec: &SpecFile, id: CorpusId, progress: &Progress) -> Result<(), CorpusError> {
    let corpus = &spec.plan.corpora[id];
    if let Source::Dataset(wanted) = &corpus.source {
        dataset::find(&wanted.name)?;
    }
    corpus.pin.ok_or(CorpusError::Unpinned)?;
    // A generated corpus can be checked only by generating it.
    let Source::Path(path) = &corpus.source else {
        return Ok(());
    };
    let record = corpus::digest(
        &spec.folder().join(path),
        &corpus.files,
        Needs::of(&spec.plan, id),
        None,
        progress,
    )?;
    corpus::require_pin(corpus, &record)
}
