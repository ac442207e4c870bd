//! Takes the zstd reference again, from a retained corpus or from a store that rebuilds it.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use bench_format::digest::{ListedFile, total_bytes};
use bench_format::layout::{self, RUN};
use bench_format::spec::Reference as Framing;
use bench_format::verdict::ProblemCode as Code;
use logstore_read::{Store, Visitor};
use zstd_reference::{Cache, Content, Reference, library_version};

use super::{Bundle, Recounts, packed};
use crate::Demands;
use crate::problems::Problems;

pub(super) fn check(
    bundle: Bundle,
    demands: &Demands,
    cache: &Cache,
    recounts: &mut Recounts,
    problems: &mut Problems,
) {
    let Bundle { plan, run, .. } = bundle;
    let mut unpacked = BTreeSet::new();
    for (corpus, level, framing) in plan.references(demands.gates) {
        let name = plan.corpus_name(corpus);
        let record = &run.corpora[name];
        let Some(claimed) = record.reference(level, framing) else { continue };
        let store = recounts.rebuilt.iter().copied().find(|&cell| plan.cells[cell].corpus == Some(corpus));
        let is_at_hand = store.is_some()
            || (plan.keeps_corpus(corpus)
                && (!unpacked.insert(corpus)
                    || record.files.iter().all(|file| {
                        packed::holds(bundle, &layout::corpus_file(&file.sha256), file, problems)
                    })));
        if !is_at_hand || !problems.is_empty() {
            continue;
        }
        let Ok(bytes) = measure(bundle, &record.files, store, (level, framing), demands, cache)
            .map_err(|error| problems.add(Code::Unreadable, format!("corpus `{name}`: {error}")))
        else {
            continue;
        };
        problems.require(claimed.library != library_version() || claimed.bytes == bytes, Code::ReferenceCount, || {
            format!("{RUN} says that zstd {} -{level} makes {} bytes of corpus `{name}`, and it makes {bytes}", claimed.library, claimed.bytes)
        });
        recounts.references.insert((corpus, level, framing), bytes);
    }
}

/// The digests in `files` have been checked against the bundle's data, so the cache may answer.
fn measure(
    bundle: Bundle,
    files: &[ListedFile],
    store: Option<usize>,
    (level, framing): (i32, Framing),
    demands: &Demands,
    cache: &Cache,
) -> Result<u64, Box<dyn Error>> {
    let contents_in = |folder: &std::path::Path| -> Vec<_> {
        let content = |(index, file): (usize, &ListedFile)| Content {
            sha256: file.sha256.0,
            bytes: file.bytes,
            path: folder.join(index.to_string()),
        };
        files.iter().enumerate().map(content).collect()
    };
    let joined = framing == Framing::Joined;
    if let Some(bytes) = Reference::new(&contents_in("".as_ref()), joined, level, cache).cached() {
        return Ok(bytes);
    }
    let scratch = tempfile::tempdir()?;
    let contents = contents_in(scratch.path());
    match store {
        Some(cell) => {
            _ = Store::open(&bundle.sealed.path(&layout::store(cell)))?.read(&mut Spill(&contents))?
        }
        None => {
            for (file, content) in files.iter().zip(&contents) {
                io::copy(
                    &mut packed::unpack(bundle, &layout::corpus_file(&file.sha256), file)?,
                    &mut File::create(&content.path)?,
                )?;
            }
        }
    }
    let (done, total) = (AtomicU64::new(0), total_bytes(files));
    let advance = |bytes| {
        demands.progress.map_or((), |tell| tell(done.fetch_add(bytes, Ordering::Relaxed) + bytes, total))
    };
    Ok(Reference::new(&contents, joined, level, cache).measure(&advance)?)
}

struct Spill<'a>(&'a [Content]);

impl Visitor for Spill<'_> {
    fn bytes(&mut self, file: usize, bytes: &[u8]) -> io::Result<()> {
        File::options().create(true).append(true).open(&self.0[file].path)?.write_all(bytes)
    }
}
