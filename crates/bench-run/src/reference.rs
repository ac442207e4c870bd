//! Takes the zstd sizes that `compression` gates compare with.

use bench_format::digest::total_bytes;
use bench_format::layout;
use bench_format::run::ReferenceSize;
use bench_format::spec::Reference as Framing;
use zstd_reference::{Cache, Content, Reference, library_version};

use crate::bundle::Bundle;
use crate::corpus::Staged;
use crate::error::Error;
use crate::interrupt;
use crate::progress::{Counting, Progress};

pub fn take(
    name: &str,
    corpus: &Staged,
    level: i32,
    framing: Framing,
    progress: &Progress,
) -> Result<ReferenceSize, Error> {
    let files = &corpus.record.files;
    let content = |file: &bench_format::digest::ListedFile| Content {
        sha256: file.sha256.0,
        bytes: file.bytes,
        path: corpus.folder.join(&file.name),
    };
    let contents: Vec<_> = files.iter().map(content).collect();
    let (joined, cache) = (framing == Framing::Joined, Cache::of_this_machine());
    let bytes = match Reference::new(&contents, joined, level, &cache).cached() {
        Some(bytes) => bytes,
        None => {
            let step =
                format!("compressing `{name}` with zstd -{level} for the reference, which is then cached");
            progress.counted_step(&step, total_bytes(files), Counting::Bytes);
            let bar = progress.clone();
            interrupt::or_wait_for(move || {
                Reference::new(&contents, joined, level, &cache).measure(&|bytes| bar.advance(bytes))
            })??
        }
    };
    Ok(ReferenceSize { level, framing, library: library_version().into(), bytes })
}

/// Keeps the corpus itself, for an admitter that cannot rebuild it from a store.
pub fn retain(corpus: &Staged, bundle: &Bundle) -> Result<(), Error> {
    corpus.record.files.iter().try_for_each(|file| {
        bundle.pack_in(&layout::corpus_file(&file.sha256), &corpus.folder.join(&file.name))
    })
}
