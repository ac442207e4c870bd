//! Takes the zstd sizes that `compression` gates compare with.

use std::fs::File;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{io, thread};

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
            let (done, result) = channel();
            let bar = progress.clone();
            // zstd cannot be stopped in the middle of a job, so an interrupt leaves this thread behind.
            thread::spawn(move || {
                done.send(
                    Reference::new(&contents, joined, level, &cache).measure(&|bytes| bar.advance(bytes)),
                )
            });
            loop {
                match result.recv_timeout(Duration::from_millis(100)) {
                    Err(RecvTimeoutError::Timeout) if interrupt::take() => return Err(Error::Interrupted),
                    Err(RecvTimeoutError::Timeout) => {}
                    finished => break finished.expect("the reference's thread answers")?,
                }
            }
        }
    };
    Ok(ReferenceSize { level, framing, library: library_version().into(), bytes })
}

/// Keeps the corpus itself, for an admitter that cannot rebuild it from a store.
pub fn retain(corpus: &Staged, bundle: &Bundle) -> Result<(), Error> {
    corpus.record.files.iter().try_for_each(|file| {
        bundle.add(&layout::corpus_file(&file.sha256), |packed| -> io::Result<()> {
            zstd::stream::copy_encode(
                File::open(corpus.folder.join(&file.name))?,
                packed,
                zstd::DEFAULT_COMPRESSION_LEVEL,
            )
        })
    })
}
