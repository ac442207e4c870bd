//! Files that a bundle holds under zstd: a retained corpus, and what a codec decoded.

use std::fs::File;
use std::io::{self, Read};

use bench_format::digest::{Digest, ListedFile};
use bench_format::layout::RUN;
use bench_format::verdict::ProblemCode as Code;

use super::Bundle;
use crate::problems::Problems;

/// At most one byte more than is listed, however far the payload would expand.
pub(super) fn unpack(bundle: Bundle, name: &str, file: &ListedFile) -> io::Result<impl Read + use<>> {
    Ok(zstd::Decoder::new(File::open(bundle.sealed.path(name))?)?.take(file.bytes + 1))
}

/// Whether the artifact `name` is `file`.
pub(super) fn holds(bundle: Bundle, name: &str, file: &ListedFile, problems: &mut Problems) -> bool {
    is_as_listed(bundle, name, file, || unpack(bundle, name, file).and_then(Digest::of_reader), problems)
}

/// Its content, if it is.
pub(super) fn read(
    bundle: Bundle,
    name: &str,
    file: &ListedFile,
    problems: &mut Problems,
) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = || {
        unpack(bundle, name, file)?.read_to_end(&mut bytes).map(|length| (Digest::of(&bytes), length as u64))
    };
    is_as_listed(bundle, name, file, read, problems).then_some(bytes)
}

fn is_as_listed(
    bundle: Bundle,
    name: &str,
    file: &ListedFile,
    read: impl FnOnce() -> io::Result<(Digest, u64)>,
    problems: &mut Problems,
) -> bool {
    if !problems.require(bundle.sealed.files.contains_key(name), Code::ArtifactMissing, || {
        format!("{name} is missing, and the spec retains {}", file.name)
    }) {
        return false;
    }
    match read() {
        Ok((digest, bytes)) => {
            problems.require(bytes == file.bytes, Code::RawCount, || {
                format!(
                    "{name} does not expand to the {} bytes that {RUN} lists for {}",
                    file.bytes, file.name
                )
            }) && problems.require(digest == file.sha256, Code::ArtifactMismatch, || {
                format!("{name} is not the {} that {RUN} lists", file.name)
            })
        }
        Err(error) => problems.require(false, Code::ArtifactMismatch, || format!("{name}: {error}")),
    }
}
