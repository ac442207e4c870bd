//! Takes the zstd sizes that `compression` gates compare with.

use bench_format::digest::{ListedFile, total_bytes};
use bench_format::gate::Reference as Framing;
use bench_format::ids::CorpusId;
use bench_format::plan::PlanView;
use bench_format::plan::codec::needs::{self, ReferenceKey};
use bench_format::run::{ReferenceSize, StoreRecord};
use bench_format::{TiVec, cell, layout};
use zstd_reference::{Cache, Content, Reference, library_version};

use crate::base::error::Error;
use crate::base::progress::{Counting, Progress};
use crate::bundle::Bundle;
use crate::inputs::corpus::Staged;
use crate::linux::interrupt;

pub fn is_needed(plan: &PlanView) -> bool {
    !needs::references(plan, |_| true).is_empty()
}

/// Adds each size to its corpus's record.
pub fn take_all(
    plan: &PlanView,
    corpora: &mut TiVec<CorpusId, Staged>,
    stores: &[StoreRecord],
    bundle: &Bundle,
    progress: &Progress,
) -> Result<(), Error> {
    for key in needs::references(plan, |_| true) {
        let (name, corpus) = (
            plan.corpora[key.corpus].name.as_str(),
            &mut corpora[key.corpus],
        );
        // No gate gets a figure from a codec that failed.
        let has_store = stores
            .iter()
            .any(|store| store.cell.get(cell::CORPUS) == Some(name));
        if corpus.record.changed || !has_store {
            continue;
        }
        if needs::keeps_corpus(plan, key.corpus) && corpus.record.references.is_empty() {
            retain(corpus, bundle)?;
        }
        let size = take(name, corpus, key, progress)?;
        corpus.record.references.push(size);
    }
    Ok(())
}

fn take(
    name: &str,
    corpus: &Staged,
    key: ReferenceKey,
    progress: &Progress,
) -> Result<ReferenceSize, Error> {
    let ReferenceKey { level, framing, .. } = key;
    let files = &corpus.record.files;
    let content = |file: &ListedFile| Content {
        sha256: file.sha256.0,
        bytes: file.bytes,
        path: corpus.folder.join(&file.name),
    };
    let contents: Vec<_> = files.iter().map(content).collect();
    let (joined, cache) = (framing == Framing::Joined, Cache::of_this_machine());
    let bytes = match Reference::new(&contents, joined, level, &cache).cached() {
        Some(bytes) => bytes,
        None => {
            let step = format!(
                "compressing `{name}` with zstd -{level} for the reference, which is then cached"
            );
            progress.counted_step(&step, total_bytes(files), Counting::Bytes);
            let bar = progress.clone();
            interrupt::or_wait_for(move || {
                Reference::new(&contents, joined, level, &cache)
                    .measure(&|bytes| bar.advance(bytes))
            })??
        }
    };
    Ok(ReferenceSize {
        level,
        framing,
        library: library_version().into(),
        bytes,
    })
}

/// Keeps the corpus itself, for an admitter that cannot rebuild it from a store.
pub fn retain(corpus: &Staged, bundle: &Bundle) -> Result<(), Error> {
    corpus.record.files.iter().try_for_each(|file| {
        bundle.pack_in(
            &layout::corpus_file(&file.sha256),
            &corpus.folder.join(&file.name),
        )
    })
}
