//! A retained store: its files are the ones counted, and a log store gives back what the runner
//! says that it did.

use std::collections::BTreeMap;
use std::io;

use bench_format::digest::{Hasher, ListedFile, listing_digest, starts_like_listing, total_bytes};
use bench_format::layout::{self, RUN, SAMPLES};
use bench_format::run::{LogCounts, StoreRecord};
use bench_format::verdict::ProblemCode as Code;
use logstore_read::{ReadError, Store, Visitor};

use super::Bundle;
use crate::problems::Problems;

/// True if the admitter has rebuilt the pinned corpus from it.
pub(super) fn check(bundle: Bundle, cell: usize, record: &StoreRecord, problems: &mut Problems) -> bool {
    let folder = layout::store(cell);
    let decodes = &bundle.runs.cells[cell + 1];
    let decoded = decodes
        .first_output
        .and_then(|output| output.files_sha256)
        .or(decodes.failure.as_ref().and_then(|failure| failure.files_sha256));
    if !is_as_counted(bundle, cell, record, problems) || bundle.plan.subject_of(cell).builtin.is_none() {
        return false;
    }
    let (Some(decoded), Some((name, _))) = (decoded, bundle.plan.corpus_of(cell)) else { return false };
    let corpus = &bundle.run.corpora[name].files;
    let unreadable = |problems: &mut Problems, error: ReadError| {
        let code =
            if matches!(error, ReadError::Limit { .. }) { Code::OverLimit } else { Code::StoreUnreadable };
        problems.add(code, format!("{folder}: {error}"));
    };
    let Ok(store) = Store::open(&bundle.sealed.path(&folder)).map_err(|error| unreadable(problems, error))
    else {
        return false;
    };

    // This also bounds what the store may expand to.
    let stored = store.files().iter().map(|file| Some((&file.name, file.size))).chain([None]);
    let listed = corpus.iter().map(|file| Some((&file.name, file.bytes))).chain([None]);
    if let Some((stored, listed)) = stored.zip(listed).find(|(stored, listed)| stored != listed) {
        let [stored, listed] = [stored, listed].map(|file| {
            file.map_or("no more files".into(), |(name, bytes)| format!("{name} of {bytes} bytes"))
        });
        problems.add(
            Code::RawCount,
            format!("{folder}/files.parquet holds {stored}, where {RUN} lists {listed}"),
        );
        return false;
    }
    let mut hashers = Hashers { files: corpus.iter().map(|_| Hasher::default()).collect(), is_listing: None };
    let Ok(census) = store.read(&mut hashers).map_err(|error| unreadable(problems, error)) else {
        return false;
    };
    if hashers.is_listing == Some(true) && !bundle.run.corpora[name].folder {
        problems
            .add(Code::PinMismatch, format!("{folder} holds a listing of files in place of corpus `{name}`"));
        return false;
    }
    let rebuilt = corpus
        .iter()
        .zip(hashers.files)
        .map(|(file, hasher)| ListedFile { sha256: hasher.finish().0, ..file.clone() });
    let rebuilt: Vec<_> = rebuilt.collect();
    let changed =
        rebuilt.iter().zip(corpus).find(|(rebuilt, pinned)| rebuilt != pinned).map(|(file, _)| &file.name);
    if listing_digest(&rebuilt) != decoded {
        let file = changed.map_or("the corpus", String::as_str);
        problems.add(
            Code::StoreDecodesDifferently,
            format!("{folder} decodes {file} to other bytes than {SAMPLES} says it did"),
        );
        return false;
    }
    let counted = serde_json::to_value(census).and_then(serde_json::from_value::<LogCounts>).ok();
    if record.log != counted {
        let of_births = |log: &LogCounts| {
            (
                log.hit_ceiling,
                log.births.clone(),
                log.services.iter().map(|service| service.births.clone()).collect::<Vec<_>>(),
            )
        };
        let (code, what) = match record.log.as_ref().map(of_births) == counted.as_ref().map(of_births) {
            true => (Code::RecordCount, "records"),
            false => (Code::TemplateCount, "templates"),
        };
        problems.add(code, format!("{RUN}: its counts of {what} are not those of {folder}/rows.parquet"));
        return false;
    }
    changed.is_none()
}

fn is_as_counted(bundle: Bundle, cell: usize, record: &StoreRecord, problems: &mut Problems) -> bool {
    let folder = layout::store(cell);
    let kept = bundle.sealed.listing_of(&folder);
    let mut counted: BTreeMap<_, _> = record.files.iter().flatten().map(|file| (&file.name, file)).collect();
    let mut holds = true;
    for file in &kept {
        let (name, found) = (&file.name, counted.remove(&file.name));
        holds &= problems.require(found.is_some(), Code::StoreFileUncounted, || {
            format!("{folder}/{name} is left out of the count in {RUN}")
        }) && problems.require(found == Some(file), Code::StoreFileChanged, || {
            format!("{folder}/{name} is not the file that {RUN} counted")
        });
    }
    for name in counted.keys() {
        holds = false;
        problems.add(Code::StoreFileMissing, format!("{folder}/{name} is counted in {RUN}, and missing"));
    }
    let sampled = bundle.runs.cells[cell].first_output.and_then(|output| output.files_sha256);
    holds
        && problems.require(total_bytes(&kept) == record.stored_bytes, Code::StoredCount, || {
            format!(
                "{RUN} counts {} stored bytes, and {folder} holds {}",
                record.stored_bytes,
                total_bytes(&kept)
            )
        })
        && problems.require(sampled == Some(listing_digest(&kept)), Code::StoreFileChanged, || {
            format!("{folder} is not the store that {SAMPLES} says the first `encode` wrote")
        })
}

struct Hashers {
    files: Vec<Hasher>,
    /// Of the first file.
    is_listing: Option<bool>,
}

impl Visitor for Hashers {
    fn bytes(&mut self, file: usize, bytes: &[u8]) -> io::Result<()> {
        self.is_listing.get_or_insert_with(|| starts_like_listing(bytes));
        self.files[file].update(bytes);
        Ok(())
    }
}
