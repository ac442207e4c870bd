//! Takes the zstd reference again, from a retained corpus or from a store that rebuilds it.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use bench_format::TiVec;
use bench_format::digest::{ListedFile, total_bytes};
use bench_format::gate::Reference as Framing;
use bench_format::ids::{CellId, CodecId};
use bench_format::layout::{self, RUN};
use bench_format::plan::codec::needs::{self, ReferenceKey};
use bench_format::verdict::ProblemCode as Code;
use logstore_read::{Store, Visitor};
use zstd_reference::{Cache, Content, Reference, library_version};

use super::packed;
use super::recount::CodecRecount;
use crate::bundle::Bundle;
use crate::demands::Demands;
use crate::inspection::Inspection;

pub(crate) fn check_references(
    inspection: &mut Inspection,
    demands: &Demands,
    recounts: &mut TiVec<CodecId, CodecRecount>,
) {
    let (bundle, plan) = (inspection.bundle, &inspection.bundle.plan);
    let mut unpacked = BTreeSet::new();
    for key @ ReferenceKey {
        corpus,
        level,
        framing,
    } in needs::references(plan, |gate| demands.terms.covers(&plan.gates[gate].id))
    {
        let (name, record) = (&plan.corpora[corpus].name, bundle.corpus(corpus));
        let Some(claimed) = record.reference(level, framing) else {
            continue;
        };
        let codecs: Vec<_> = needs::codecs(plan)
            .filter(|(_, cells)| cells.corpus == corpus)
            .collect();
        let store = codecs
            .iter()
            .find(|(codec, _)| recounts[*codec].is_rebuilt)
            .map(|(_, cells)| cells.encode);
        if store.is_none() && !needs::keeps_corpus(plan, corpus) {
            continue;
        }
        let needs_check = store.is_none() && unpacked.insert(corpus);
        if needs_check
            && !record
                .files
                .iter()
                .all(|file| packed::holds(inspection, &layout::corpus_file(&file.sha256), file))
        {
            return;
        }

        let bytes = match measure(bundle, key, store, demands) {
            Ok(bytes) => bytes,
            Err(error) => {
                return inspection
                    .problems
                    .add(Code::Unreadable, format!("corpus `{name}`: {error}"));
            }
        };
        if claimed.library == library_version() && claimed.bytes != bytes {
            let (library, claimed) = (&claimed.library, claimed.bytes);
            let message = format!(
                "{RUN} says that zstd {library} -{level} makes {claimed} bytes of corpus `{name}`, and it makes {bytes}"
            );
            return inspection.problems.add(Code::ReferenceCount, message);
        }
        for (codec, _) in codecs {
            recounts[codec].references.insert((level, framing), bytes);
        }
    }
}

/// The corpus's digests have been checked against the bundle's data, so they can be the cache's key.
/// `store` is the `encode` cell whose store rebuilds it.
fn measure(
    bundle: &Bundle,
    key: ReferenceKey,
    store: Option<CellId>,
    demands: &Demands,
) -> Result<u64, Box<dyn Error>> {
    let files = &bundle.corpus(key.corpus).files;
    let contents_in = |folder: &Path| -> Vec<_> {
        let content = |(index, file): (usize, &ListedFile)| Content {
            sha256: file.sha256.0,
            bytes: file.bytes,
            path: folder.join(index.to_string()),
        };
        files.iter().enumerate().map(content).collect()
    };
    let joined = key.framing == Framing::Joined;
    // Anything that has run as this user, a spec's hook included, can have written the cache.
    let cache = if demands.terms.require_recomputed {
        Cache::none()
    } else {
        Cache::of_this_machine()
    };
    if let Some(bytes) =
        Reference::new(&contents_in("".as_ref()), joined, key.level, &cache).cached()
    {
        return Ok(bytes);
    }

    let scratch = tempfile::tempdir()?;
    let contents = contents_in(scratch.path());
    if let Some(cell) = store {
        Store::open(&bundle.sealed.path(&layout::store(cell)))?.read(&mut Spill(&contents))?;
    } else {
        for (file, content) in files.iter().zip(&contents) {
            packed::unpack(
                bundle,
                &layout::corpus_file(&file.sha256),
                file,
                &mut File::create(&content.path)?,
            )?;
        }
    }
    let (done, total) = (AtomicU64::new(0), total_bytes(files));
    let advance = |bytes| {
        if let Some(tell) = demands.progress {
            tell(done.fetch_add(bytes, Ordering::Relaxed) + bytes, total);
        }
    };
    Ok(Reference::new(&contents, joined, key.level, &cache).measure(&advance)?)
}

struct Spill<'a>(&'a [Content]);

impl Visitor for Spill<'_> {
    fn bytes(&mut self, file: usize, bytes: &[u8]) -> io::Result<()> {
        File::options()
            .create(true)
            .append(true)
            .open(&self.0[file].path)?
            .write_all(bytes)
    }
}
