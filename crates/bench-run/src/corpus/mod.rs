//! Corpora. Subjects get a private copy, hashed as it is made: it is exactly what the pin covers,
//! and no subject can harm the original.

pub mod dataset;
mod read;
mod sources;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use bench_data::{Document, Framing};
use bench_format::digest::{Digest, ListedFile, total_bytes};
use bench_format::limits;
use bench_format::run::CorpusRecord;
use bench_format::spec::Corpus;
use logstore_read::source::{Chunks, Format, SourceError};
use rayon::prelude::*;

use crate::error::{AtPath, Error, Refusal};
use crate::files::{self, Stamp};
use crate::hooks::Hooks;
use crate::interrupt;
use crate::progress::Progress;
use crate::spec_file::SpecFile;
use crate::work::Work;

#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is not a plain file with a UTF-8 name", .0.display())]
    NotAFile(PathBuf),
    #[error("`include`: {0}")]
    Glob(#[from] globset::Error),
    #[error("{} holds no file, once dot files and those that `include` does not match are left out", .0.display())]
    NoFiles(PathBuf),
    #[error("it is over the limit of {} files or {} GiB", limits::FILES, limits::CORPUS_BYTES >> 30)]
    TooLarge,
    #[error("two files are both named {0} once unpacked; remove one, or leave it out with `include`")]
    SameName(String),
    #[error("{file} is compressed with {format}; {}", match *unpackable {
        true => "set `unpack = true` to measure what it holds (its name must end in .zst or .gz)",
        false => "only .zst and .gz can be unpacked, so unpack it yourself, or leave it out with `include` (for init, --include '*.log')",
    })]
    Compressed { file: String, format: &'static str, unpackable: bool },
    #[error("{} starts like a list of checksums, so its pin could be a folder's; put it in a folder of its own", .0.display())]
    LikeListing(PathBuf),
    #[error("there is no data set `{0}`; {1}")]
    NoDataset(String, String),
    #[error("{format} cannot hold this data set: {cause}")]
    Unwritable { format: String, cause: String },
    #[error("cannot write the data set: {0}")]
    Write(io::Error),
    #[error("it has no record: {0}")]
    NoRecord(String),
    #[error("a format cannot be tried on {file}: {cause}")]
    NotJson { file: String, cause: String },
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("it has no `sha256` pin; `bench-run pin SPEC` writes it")]
    Unpinned,
    #[error(
        "its digest is {found}, and the spec pins {pinned}; if the change is meant, run `bench-run pin SPEC`"
    )]
    WrongPin { found: Digest, pinned: Digest },
}

/// What the subjects need of a corpus.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    #[default]
    Files,
    /// A codec reads it, so compressed files would make a mockery of the ratio.
    Content,
    /// A data format is on trial on it.
    Json,
    /// A log store reads it.
    Records,
}

/// The copy that subjects read.
pub struct Staged {
    pub record: CorpusRecord,
    pub folder: PathBuf,
    stamps: Vec<Option<Stamp>>,
}

pub fn refusal(name: &str, source: CorpusError) -> Error {
    match interrupt::take() {
        true => Error::Interrupted,
        false => Refusal::Corpus { name: name.into(), source: source.into() }.into(),
    }
}

impl Staged {
    /// Copies the corpus at `origin` into `folder`.
    pub fn new(
        origin: &Path,
        corpus: &Corpus,
        needs: Needs,
        folder: PathBuf,
        progress: &Progress,
    ) -> Result<Self, CorpusError> {
        let record = digest(origin, corpus, needs, Some(&folder), progress)?;
        let stamps = record.files.iter().map(|file| Stamp::of(&folder.join(&file.name))).collect();
        let staged = Self { record, folder, stamps };
        match needs {
            Needs::Records => staged.require_records()?,
            Needs::Json => staged.require_json()?,
            _ => {}
        }
        Ok(staged)
    }

    /// What `{corpus}` stands for.
    pub fn path(&self) -> PathBuf {
        if self.record.folder { self.folder.clone() } else { self.folder.join(&self.record.files[0].name) }
    }

    /// A file that a subject put beside a single-file corpus is no part of it.
    pub fn has_changed(&self) -> bool {
        let files = &self.record.files;
        let intact = |(file, stamp): (&ListedFile, &Option<Stamp>)| {
            let path = self.folder.join(&file.name);
            let has_digest = || {
                File::open(&path).and_then(Digest::of_reader).is_ok_and(|(digest, _)| digest == file.sha256)
            };
            let now = Stamp::of(&path);
            now == *stamp || (now.map(Stamp::of_content) == stamp.map(Stamp::of_content) && has_digest())
        };
        !files.iter().zip(&self.stamps).all(intact)
            || (self.record.folder
                && files::names(&self.folder).map_or(true, |names| names.len() != files.len()))
    }

    fn require_json(&self) -> Result<(), CorpusError> {
        self.record.files.iter().try_for_each(|file| {
            let (path, not_json) = (self.folder.join(&file.name), |cause| CorpusError::NotJson {
                file: file.name.clone(),
                cause,
            });
            if file.bytes > limits::DATA_BYTES {
                return Err(not_json(format!("it is over {} GiB", limits::DATA_BYTES >> 30)));
            }
            let bytes = std::fs::read(&path).map_err(|source| CorpusError::Io { path, source })?;
            let document = Document::parse(&bytes).map_err(|error| not_json(error.to_string()))?;
            match (document.framing, Framing::of_name(&file.name)) {
                (Framing::Array, Framing::Lines) => {
                    Err(not_json("it is one array, so name it *.json".into()))
                }
                (Framing::Lines, Framing::Array) if document.records.len() > 1 => {
                    Err(not_json("it is JSON Lines, so name it *.jsonl".into()))
                }
                _ => Ok(()),
            }
        })
    }

    /// Reads all OTLP, so that a broken line is a refusal and not a failed run.
    fn require_records(&self) -> Result<(), CorpusError> {
        let has_records = |file: &ListedFile| {
            let path = self.folder.join(&file.name);
            let (mut chunks, mut buffer, mut found) = (Chunks::open(&file.name, &path)?, Vec::new(), false);
            while let Some(chunk) = chunks.append_to(&mut buffer)? {
                chunk.records(&buffer, |_| found = true)?;
                if found && chunk.format == Format::Text {
                    break;
                }
                buffer.clear();
            }
            Ok(found)
        };
        let found: Vec<Result<bool, SourceError>> = self.record.files.par_iter().map(has_records).collect();
        if found.into_iter().try_fold(false, |any, found| found.map(|found| any || found))? {
            return Ok(());
        }
        Err(no_record(&self.record, "only blank lines, or OTLP without a log record"))
    }
}

/// Lists and hashes a corpus, and copies it into `copy` if that is given.
pub fn digest(
    origin: &Path,
    corpus: &Corpus,
    needs: Needs,
    copy: Option<&Path>,
    progress: &Progress,
) -> Result<CorpusRecord, CorpusError> {
    let found = sources::find(origin, corpus)?;
    if let Some(note) = found.left_out_note() {
        progress.say(&note);
    }
    let refuses_compressed = needs >= Needs::Content && corpus.unpack != Some(false);
    let files: Vec<_> = found
        .sources
        .par_iter()
        .map(|source| read::read(source, copy, refuses_compressed, !found.folder))
        .collect();
    let files = files.into_iter().collect::<Result<_, _>>()?;
    let record = CorpusRecord { folder: found.folder, files, changed: false, references: Vec::new() };
    match total_bytes(&record.files) {
        0 if needs >= Needs::Content => Err(no_record(&record, "no bytes")),
        bytes if bytes > limits::CORPUS_BYTES => Err(CorpusError::TooLarge),
        _ => Ok(record),
    }
}

pub fn require_pin(corpus: &Corpus, record: &CorpusRecord) -> Result<(), CorpusError> {
    let (pinned, found) = (corpus.sha256.ok_or(CorpusError::Unpinned)?, record.pin());
    if found == pinned { Ok(()) } else { Err(CorpusError::WrongPin { found, pinned }) }
}

fn no_record(record: &CorpusRecord, holds: &str) -> CorpusError {
    let name = &record.files[0].name;
    CorpusError::NoRecord(match record.files.len() {
        1 => format!("{name} holds {holds}"),
        count => format!("{name} and {} more hold {holds}", count - 1),
    })
}

/// Where the spec's corpus number `index` lies, once it is generated if it has to be.
pub fn origin(spec: &SpecFile, index: usize, work: &Work, hooks: &mut Hooks) -> Result<PathBuf, Error> {
    let corpus = &spec.plan.spec.corpus[index];
    let Some(generate) = &corpus.generate else {
        return Ok(spec.folder().join(corpus.path.as_deref().unwrap_or_default()));
    };
    let output = work.numbered("generated", index);
    if let Some(command) = &generate.command {
        return hooks.generate(spec, index, command, &output).map(|()| output);
    }
    let refuse = |error| refusal(spec.plan.corpus_name(index), error);
    dataset::find(generate).map_err(refuse)?;
    let path = output.join(generate.file_name().unwrap_or_default());
    let file = files::create_parent(&path).and_then(|()| File::create(&path)).doing("create", &path)?;
    dataset::write(generate, file).map_err(refuse)?;
    Ok(path)
}
