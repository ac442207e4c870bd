//! The names of a bundle's parts.

use crate::digest::Digest;
use crate::ids::CellId;

pub const SPEC: &str = "spec.toml";
pub const RUN: &str = "run.json";
pub const SAMPLES: &str = "samples.jsonl";
pub const SEAL: &str = "SHA256SUMS";
pub const SIGNATURE: &str = "SHA256SUMS.sig";
/// As in `ssh-keygen -Y sign -n`.
pub const SIGNATURE_NAMESPACE: &str = "bench-evidence";

/// The folder of the store that the plan's `cell` wrote.
pub fn store(cell: CellId) -> String {
    format!("artifacts/stores/{cell}")
}

/// A retained corpus file, under zstd.
pub fn corpus_file(digest: &Digest) -> String {
    format!("artifacts/corpus/{digest}.zst")
}

/// What a data format decoded, where that is not the corpus's file; under zstd.
pub fn decoded(digest: &Digest) -> String {
    format!("artifacts/decoded/{digest}.zst")
}

/// The model's replies on the format of the plan's `cell`.
pub fn replies(cell: CellId) -> String {
    format!("artifacts/replies/{cell}.jsonl")
}

/// The instructions of the first sample of the plan's `cell`, by function.
pub fn profile(cell: CellId) -> String {
    format!("artifacts/profiles/{cell}.json")
}

/// An answer, a record, or the sample that a prompt shows.
pub fn output(digest: &Digest) -> String {
    format!("artifacts/outputs/{digest}")
}

/// The names of the cases that the plan's `cell` is to run, sorted, one on each line.
pub fn case_names(cell: CellId) -> String {
    format!("artifacts/cases/{cell}.txt")
}

/// Their results.
pub fn case_results(cell: CellId) -> String {
    format!("artifacts/cases/{cell}.jsonl")
}

/// A file that a subject names in `attach`.
pub fn attachment(digest: &Digest, path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    format!("artifacts/attached/{}-{name}", digest.short())
}
