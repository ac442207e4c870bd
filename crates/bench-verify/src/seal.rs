//! Stage 1: the folder holds exactly the files that `SHA256SUMS` lists, and any signature holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bench_format::digest::{Digest, ListedFile, is_relative_name, listing, parse_listing_line};
use bench_format::layout::{RUN, SAMPLES, SEAL, SIGNATURE, SPEC};
use bench_format::limits;
use bench_format::verdict::{Problem, ProblemCode as Code, Signer};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::problems::Problems;
use crate::signers::{self, AllowedSigners};

/// File managers leave these behind. They are never read.
const LITTER: [&str; 2] = [".DS_Store", "Thumbs.db"];
/// With less than this to hash, starting threads costs more than it saves.
const PARALLEL_BYTES: u64 = 4 << 20;

/// A bundle whose files are regular, inside it, and as sealed.
pub(crate) struct Sealed {
    root: PathBuf,
    pub files: BTreeMap<String, ListedFile>,
    pub digest: Digest,
    pub signer: Option<Signer>,
}

impl Sealed {
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str, problems: &mut Problems) -> Option<Vec<u8>> {
        let is_sealed = |bytes: &Vec<u8>| Digest::of(bytes) == self.files[name].sha256;
        read(&self.root, name, problems).filter(|bytes| {
            problems.require(is_sealed(bytes), Code::DigestMismatch, || {
                format!("{name} changed while it was being read")
            })
        })
    }

    /// The files under `folder`, with their names from there.
    pub fn listing_of(&self, folder: &str) -> Vec<ListedFile> {
        let prefix = format!("{folder}/");
        let inside = self
            .files
            .range(prefix.clone()..)
            .map_while(|(name, file)| Some((name.strip_prefix(&prefix)?, file)));
        inside
            .map(|(name, file)| ListedFile {
                name: name.into(),
                ..*file
            })
            .collect()
    }
}

pub(crate) fn check(root: &Path, allowed: Option<&AllowedSigners>) -> Result<Sealed, Vec<Problem>> {
    let mut problems = Problems::default();
    let sealed = survey(root, &mut problems)
        .and_then(|present| check_present(root, &present, allowed, &mut problems));
    problems.or_some(sealed)
}

fn size_limit(name: &str) -> u64 {
    match name {
        SPEC => limits::SPEC_BYTES,
        RUN | SEAL => limits::DOCUMENT_BYTES,
        SIGNATURE => limits::SIGNATURE_BYTES,
        SAMPLES => limits::JOURNAL_BYTES,
        _ => limits::CORPUS_BYTES,
    }
}

fn read(root: &Path, name: &str, problems: &mut Problems) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(root.join(name))
        .and_then(|file| file.take(size_limit(name)).read_to_end(&mut bytes));
    read.map_err(|error| problems.add(Code::Unreadable, format!("{name}: {error}")))
        .ok()
        .map(|_| bytes)
}

/// The size of each file. Nothing is opened unless all are regular and within their limits.
fn survey(root: &Path, problems: &mut Problems) -> Option<BTreeMap<String, u64>> {
    let mut present = BTreeMap::new();
    for (entry, count) in WalkDir::new(root).min_depth(1).into_iter().zip(0..) {
        if !problems.require(count < 2 * limits::FILES, Code::OverLimit, || {
            format!("the bundle has over {} files", limits::FILES)
        }) {
            break;
        }
        let sized = entry.and_then(|entry| Ok((entry.metadata()?, entry)));
        let Ok((metadata, entry)) =
            sized.map_err(|error| problems.add(Code::Unreadable, error.to_string()))
        else {
            continue;
        };
        let parts = entry
            .path()
            .strip_prefix(root)
            .ok()?
            .iter()
            .map(|part| part.to_string_lossy());
        let name = parts.collect::<Vec<_>>().join("/");
        if metadata.is_dir() {
            continue;
        }
        problems.require(metadata.is_file(), Code::NotRegularFile, || {
            format!("{name} is a link, a pipe or a device")
        });
        problems.require(metadata.len() <= size_limit(&name), Code::OverLimit, || {
            format!(
                "{name} has {} bytes, and the limit is {}",
                metadata.len(),
                size_limit(&name)
            )
        });
        present.insert(name, metadata.len());
    }
    problems.is_empty().then_some(present)
}

fn check_present(
    root: &Path,
    present: &BTreeMap<String, u64>,
    allowed: Option<&AllowedSigners>,
    problems: &mut Problems,
) -> Option<Sealed> {
    if !present.contains_key(SEAL) {
        let cause = match present.contains_key(SAMPLES) {
            true => "the run was killed, or is still going, before it sealed the bundle",
            false => {
                "this folder is not a bundle; for a folder of bundles, use `bench-admit audit`"
            }
        };
        problems.add(Code::Unsealed, format!("{SEAL} is missing: {cause}"));
        return None;
    }
    let seal = read(root, SEAL, problems)?;
    let listed = parse(&seal, problems)?;
    for name in [SPEC, RUN, SAMPLES]
        .into_iter()
        .filter(|&name| !listed.contains_key(name) && !present.contains_key(name))
    {
        problems.add(Code::FileMissing, format!("{name} is missing"));
    }
    for name in present
        .keys()
        .filter(|&name| !listed.contains_key(name) && name != SEAL && name != SIGNATURE)
    {
        let is_litter = name
            .rsplit('/')
            .next()
            .is_some_and(|name| LITTER.contains(&name));
        problems.require(is_litter, Code::FileUnlisted, || {
            format!("{name} is not listed in {SEAL}")
        });
    }

    let hash = |name: &String| {
        present
            .contains_key(name)
            .then(|| File::open(root.join(name)).and_then(Digest::of_reader))
    };
    let hashed: Vec<Option<io::Result<_>>> = match present.values().sum::<u64>() {
        ..PARALLEL_BYTES => listed.keys().map(hash).collect(),
        _ => listed.par_iter().map(|(name, _)| hash(name)).collect(),
    };
    let mut files = BTreeMap::new();
    for ((name, sealed), hashed) in listed.into_iter().zip(hashed) {
        match hashed {
            None => problems.add(
                Code::FileMissing,
                format!("{name} is listed in {SEAL}, and missing"),
            ),
            Some(Err(error)) => problems.add(Code::Unreadable, format!("{name}: {error}")),
            Some(Ok((sha256, bytes))) => {
                problems.require(sha256 == sealed, Code::DigestMismatch, || {
                    format!("{name} has changed since it was sealed")
                });
                files.insert(
                    name.clone(),
                    ListedFile {
                        name,
                        bytes,
                        sha256,
                    },
                );
            }
        }
    }

    let signer = if present.contains_key(SIGNATURE) {
        signers::verify(&read(root, SIGNATURE, problems)?, &seal, allowed, problems)
    } else {
        problems.require(allowed.is_none(), Code::SignatureMissing, || {
            format!("{SIGNATURE} is missing, and a signature is demanded")
        });
        None
    };
    Some(Sealed {
        root: root.into(),
        files,
        digest: Digest::of(&seal),
        signer,
    })
}

fn parse(seal: &[u8], problems: &mut Problems) -> Option<BTreeMap<String, Digest>> {
    let mut listed = BTreeMap::new();
    for (line, number) in seal.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        // Only the one spelling that `sha256sum` writes, so that no changed byte goes unnoticed.
        let entry = str::from_utf8(line).ok().and_then(|line| {
            let (sha256, name) = parse_listing_line(line.strip_suffix('\n')?)?;
            let file = [ListedFile {
                name,
                bytes: 0,
                sha256,
            }];
            (listing(&file) == line).then_some(file)
        });
        let Some([ListedFile { name, sha256, .. }]) = entry else {
            let hint = if line.ends_with(b"\r\n") {
                "; its line ends were converted, so mark bundles `-text` in .gitattributes"
            } else {
                ""
            };
            problems.add(
                Code::SealMalformed,
                format!("line {number} of {SEAL} is not a digest and a name{hint}"),
            );
            return None;
        };
        let name = name.strip_prefix("./").unwrap_or(&name);
        problems.require(is_relative_name(name), Code::UnsafePath, || {
            format!("{SEAL} lists {name}, which is not a path inside the bundle")
        });
        problems.require(
            listed.insert(name.to_owned(), sha256).is_none(),
            Code::SealMalformed,
            || format!("{SEAL} lists {name} twice"),
        );
    }
    problems.is_empty().then_some(listed)
}
