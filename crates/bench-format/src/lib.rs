//! What the runner and the admitter must agree on: the documents, their limits, and the protocol
//! as pure functions. Nothing here reads a clock or a file.

pub use indexmap::IndexMap;

pub mod cases;
pub mod cell;
pub mod digest;
pub mod limits;
pub mod number;
pub mod phases;
pub mod placeholder;
pub mod plan;
pub mod run;
pub mod sample;
pub mod schedule;
pub mod schema;
pub mod shard;
pub mod sign_test;
pub mod spec;
pub mod text;
pub mod trial;
pub mod verdict;

/// The version of the bundle format, which also fixes the schedule.
pub const FORMAT_VERSION: u32 = 1;

/// The names of a bundle's parts.
pub mod layout {
    pub const SPEC: &str = "spec.toml";
    pub const RUN: &str = "run.json";
    pub const SAMPLES: &str = "samples.jsonl";
    pub const SEAL: &str = "SHA256SUMS";
    pub const SIGNATURE: &str = "SHA256SUMS.sig";
    /// As in `ssh-keygen -Y sign -n`.
    pub const SIGNATURE_NAMESPACE: &str = "bench-evidence";

    /// The folder of the store that the plan's `cell` wrote.
    pub fn store(cell: usize) -> String {
        format!("artifacts/stores/{cell}")
    }

    /// A retained corpus file, under zstd.
    pub fn corpus_file(digest: &crate::digest::Digest) -> String {
        format!("artifacts/corpus/{digest}.zst")
    }

    /// What a codec on trial decoded, where that is not the corpus's file; under zstd.
    pub fn decoded(digest: &crate::digest::Digest) -> String {
        format!("artifacts/decoded/{digest}.zst")
    }

    /// The model's replies on the format of the plan's `cell`.
    pub fn replies(cell: usize) -> String {
        format!("artifacts/replies/{cell}.jsonl")
    }

    /// An answer, a record, or the sample that a prompt shows.
    pub fn output(digest: &crate::digest::Digest) -> String {
        format!("artifacts/outputs/{digest}")
    }

    /// The names of the cases that the plan's `cell` is to run, sorted, one on each line.
    pub fn case_names(cell: usize) -> String {
        format!("artifacts/cases/{cell}.txt")
    }

    /// Their results.
    pub fn case_results(cell: usize) -> String {
        format!("artifacts/cases/{cell}.jsonl")
    }

    /// A file that a subject names in `attach`.
    pub fn attachment(digest: &crate::digest::Digest, path: &str) -> String {
        let name = path.rsplit('/').next().unwrap_or(path);
        format!("artifacts/attached/{}-{name}", digest.short())
    }
}
