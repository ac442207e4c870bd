//! A codec's runs. The store of the first `encode` is the one that is counted, kept and decoded.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bench_format::digest::{ListedFile, total_bytes};
use bench_format::ids::CodecId;
use bench_format::plan::codec::{Operation, needs};
use bench_format::run::{Incident, Outcome, Sample, StoreRecord};
use bench_format::schedule::Turn;
use bench_format::{layout, limits};

use super::convert::{Conversion, counts_file};
use super::{mismatch, templates};
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::measure::executor::Executor;
use crate::measure::seen::Seen;

#[derive(Default)]
pub struct Codecs {
    stores: BTreeMap<CodecId, Store>,
    /// The store of a first `encode`, until its outcome is known.
    new_store: Option<Store>,
}

struct Store {
    codec: CodecId,
    record: StoreRecord,
    folder: PathBuf,
    files: Vec<ListedFile>,
}

/// What a `decode` wrote.
struct Decoded {
    folder: PathBuf,
    files: Vec<ListedFile>,
}

impl Codecs {
    pub fn into_records(self) -> Vec<StoreRecord> {
        self.stores
            .into_values()
            .map(|store| store.record)
            .collect()
    }

    pub fn run(
        &mut self,
        executor: &mut Executor,
        turn: Turn,
        codec: CodecId,
        operation: Operation,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        match operation {
            Operation::Encode if turn.is_first() => {
                self.new_store = Store::encode(executor, codec, seen)?
            }
            Operation::Encode => drop(encode(executor, codec, "store-again", None, seen)?),
            Operation::Decode => {
                let store = self.store(codec);
                let Some(decoded) = store.decode(executor, None, seen)? else {
                    return Ok(());
                };
                match executor.launcher.plan.codecs[codec].level {
                    None => store.compare_with_corpus(executor, &decoded)?,
                    Some(_) if turn.is_first() => store.keep_decoded(executor, decoded)?,
                    Some(_) => {}
                }
            }
        }
        Ok(())
    }

    pub fn iterate(
        &mut self,
        executor: &mut Executor,
        codec: CodecId,
        operation: Operation,
        count: u32,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        match operation {
            Operation::Encode => {
                encode(executor, codec, "store-again", Some(count), seen).map(drop)
            }
            Operation::Decode => self
                .store(codec)
                .decode(executor, Some(count), seen)
                .map(drop),
        }
    }

    pub fn keep_new_store(&mut self, executor: &Executor, sample: &Sample) -> Result<(), Error> {
        let Some(store) = self.new_store.take() else {
            return Ok(());
        };
        if sample.outcome != Outcome::Ok {
            return Ok(());
        }
        let plan = executor.launcher.plan;
        if needs::keeps_store(plan, store.codec) {
            let kept = executor
                .bundle
                .path
                .join(layout::store(plan.codecs[store.codec].encode));
            files::copy(&store.files, &store.folder, &kept).doing("write", &kept)?;
        }
        self.stores.insert(store.codec, store);
        Ok(())
    }

    fn store(&mut self, codec: CodecId) -> &mut Store {
        self.stores
            .get_mut(&codec)
            .expect("`decode` runs after `encode`")
    }
}

/// Encodes the corpus into the work folder's `name`, and lists the store.
fn encode(
    executor: &mut Executor,
    codec: CodecId,
    name: &str,
    iterations: Option<u32>,
    seen: &mut Seen,
) -> Result<Option<Vec<ListedFile>>, Error> {
    let launcher = executor.launcher;
    let (cells, folder) = (&launcher.plan.codecs[codec], launcher.work.fresh(name)?);
    let conversion = Conversion::new(
        cells,
        Operation::Encode,
        &launcher.corpora[cells.corpus].folder,
        &folder,
    );
    let files = Conversion {
        iterations,
        ..conversion
    }
    .run(executor, seen)?;
    seen.stored_bytes = files.as_deref().map(total_bytes);
    Ok(files)
}

/// Summed over the files. `None` unless all are text.
fn tokens(folder: &Path, files: &[ListedFile]) -> Option<[u64; 2]> {
    let read = |file: &ListedFile| {
        (file.bytes <= limits::DATA_BYTES).then(|| fs::read(folder.join(&file.name)).ok())?
    };
    bench_data::count_tokens_of_all(files.iter().map(read))
}

impl Store {
    fn encode(
        executor: &mut Executor,
        codec: CodecId,
        seen: &mut Seen,
    ) -> Result<Option<Self>, Error> {
        let (launcher, plan) = (executor.launcher, executor.launcher.plan);
        let cells = &plan.codecs[codec];
        let name = format!("store-{}", cells.encode);
        let Some(files) = encode(executor, codec, &name, None, seen)? else {
            return Ok(None);
        };
        let folder = launcher.work.root().join(name);
        if plan.counts_tokens(cells.encode) {
            seen.tokens = tokens(&folder, &files);
        }
        let log = match templates::count(&mut seen.report, &launcher.corpora[cells.corpus]) {
            Ok(log) => log,
            Err(error) => {
                seen.fault(Incident::BadReport, error);
                return Ok(None);
            }
        };
        let record = StoreRecord {
            cell: plan.cells[cells.encode].key.clone(),
            files: needs::lists_store(plan, codec).then(|| files.clone()),
            stored_bytes: total_bytes(&files),
            log,
            mismatch: None,
            decoded: None,
            reencoded_sha256: None,
        };
        Ok(Some(Self {
            codec,
            record,
            folder,
            files,
        }))
    }

    /// The decoder gets a copy of the stored files, so nothing uncounted helps.
    fn decode(
        &self,
        executor: &mut Executor,
        iterations: Option<u32>,
        seen: &mut Seen,
    ) -> Result<Option<Decoded>, Error> {
        let launcher = executor.launcher;
        let (copy, folder) = (
            launcher.work.fresh("store-copy")?,
            launcher.work.fresh("decoded")?,
        );
        let copied =
            files::copy(&self.files, &self.folder, &copy).and_then(|()| files::listing(&copy));
        if copied.doing("copy the store to", &copy)? != self.files {
            seen.fault(
                Incident::NotStarted,
                "the store has changed since it was counted",
            );
            return Ok(None);
        }
        let conversion = Conversion::new(
            &launcher.plan.codecs[self.codec],
            Operation::Decode,
            &copy,
            &folder,
        );
        let files = Conversion {
            iterations,
            ..conversion
        }
        .run(executor, seen)?;
        Ok(files.map(|files| Decoded { folder, files }))
    }

    /// Records the first record that did not come back, and the log store's counts.
    fn compare_with_corpus(&mut self, executor: &Executor, decoded: &Decoded) -> Result<(), Error> {
        let launcher = executor.launcher;
        let cells = &launcher.plan.codecs[self.codec];
        let corpus = &launcher.corpora[cells.corpus];
        let log_store = cells.codec.is_log_store().then_some(self.folder.as_path());
        if log_store.is_some() {
            let counts = counts_file(launcher);
            let json = fs::read(&counts).doing("read", &counts)?;
            self.record.log = Some(serde_json::from_slice(&json).doing("read", &counts)?);
        }
        if let Some(mut mismatch) =
            mismatch::find(corpus, &decoded.folder, &decoded.files, log_store)?
        {
            executor.progress.say(&mismatch.to_string());
            if !needs::keeps_store(launcher.plan, self.codec) {
                mismatch.redact(&corpus.record.files);
            }
            self.record.mismatch = Some(mismatch);
        }
        Ok(())
    }

    /// Keeps what a data format decoded, where that is not the corpus, and encodes it again.
    fn keep_decoded(
        &mut self,
        executor: &mut Executor,
        Decoded { folder, files }: Decoded,
    ) -> Result<(), Error> {
        let launcher = executor.launcher;
        let cells = &launcher.plan.codecs[self.codec];
        let corpus = &launcher.corpora[cells.corpus].record.files;
        let has_same_names = files
            .iter()
            .map(|file| &file.name)
            .eq(corpus.iter().map(|file| &file.name));
        if has_same_names && files != *corpus {
            for (file, original) in files.iter().zip(corpus) {
                if file != original && file.bytes <= limits::DATA_BYTES {
                    executor
                        .bundle
                        .pack_in(&layout::decoded(&file.sha256), &folder.join(&file.name))?;
                }
            }
            let (store, mut again) = (launcher.work.fresh("store-again")?, Seen::default());
            Conversion::new(cells, Operation::Encode, &folder, &store)
                .prepare_and_run(executor, &mut again)?;
            self.record.reencoded_sha256 = again.files_sha256;
        }
        self.record.decoded = Some(files);
        Ok(())
    }
}
