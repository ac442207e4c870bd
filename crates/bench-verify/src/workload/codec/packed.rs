//! Files that a bundle holds under zstd: a retained corpus, and what a codec decoded.

use std::fs::File;
use std::io::{self, Read, Write};

use bench_format::digest::{Digest, Hasher, ListedFile};
use bench_format::layout::RUN;
use bench_format::verdict::ProblemCode as Code;

use crate::bundle::Bundle;
use crate::inspection::Inspection;

/// Writes at most one byte more than is listed, however far the payload would expand.
pub(super) fn unpack(
    bundle: &Bundle,
    name: &str,
    file: &ListedFile,
    to: &mut impl Write,
) -> io::Result<u64> {
    let decoder = zstd::Decoder::new(File::open(bundle.sealed.path(name))?)?;
    io::copy(
        &mut io::BufReader::with_capacity(64 << 10, decoder.take(file.bytes + 1)),
        to,
    )
}

/// Whether the artifact `name` is `file`.
pub(super) fn holds(inspection: &mut Inspection, name: &str, file: &ListedFile) -> bool {
    let mut hasher = Hasher::default();
    let unpacked = unpack(inspection.bundle, name, file, &mut hasher);
    is_as_listed(inspection, name, file, unpacked.map(|_| hasher.finish()))
}

/// Its content, if it is.
pub(super) fn read(inspection: &mut Inspection, name: &str, file: &ListedFile) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let unpacked = unpack(inspection.bundle, name, file, &mut bytes);
    is_as_listed(
        inspection,
        name,
        file,
        unpacked.map(|length| (Digest::of(&bytes), length)),
    )
    .then_some(bytes)
}

fn is_as_listed(
    inspection: &mut Inspection,
    name: &str,
    file: &ListedFile,
    unpacked: io::Result<(Digest, u64)>,
) -> bool {
    inspection.allow([name.into()]);
    let ListedFile {
        name: listed,
        bytes,
        sha256,
    } = file;
    let (code, message) = match unpacked {
        _ if !inspection.bundle.sealed.files.contains_key(name) => (
            Code::ArtifactMissing,
            format!("{name} is missing, and the spec retains {listed}"),
        ),
        Ok(found) if found == (*sha256, *bytes) => return true,
        Ok((_, length)) if length != *bytes => (
            Code::RawCount,
            format!("{name} does not expand to the {bytes} bytes that {RUN} lists for {listed}"),
        ),
        Ok(_) => (
            Code::ArtifactMismatch,
            format!("{name} is not the {listed} that {RUN} lists"),
        ),
        Err(error) => (Code::ArtifactMismatch, format!("{name}: {error}")),
    };
    inspection.problems.add(code, message);
    false
}
