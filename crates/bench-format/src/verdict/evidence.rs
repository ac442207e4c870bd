//! What a verdict says of the run itself.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figure::Figure;
use super::formats::FormatSummary;
use crate::cell::Cell;
use crate::digest::Digest;
use crate::metric::Metric;
use crate::run::{
    BenchmarkList, Checkout, Footprint, FormatTotals, Host, Identity, Outcome, Recorded,
    RevisionRecord, RunnerPhase, Shard, Version,
};

/// What the verdict is about.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The digest of `SHA256SUMS`; for several shards, of a listing of theirs.
    pub seal_sha256: Digest,
    pub spec_name: String,
    pub spec_sha256: Digest,
    /// When the run started, as the bundle says.
    pub started: String,
    /// For several shards, what their hosts have in common.
    pub host: Host,
    pub checkout: Option<Checkout>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<RevisionRecord>,
    pub signer: Option<Signer>,
    pub params: BTreeMap<String, String>,
    pub versions: Vec<Version>,
    /// The largest that a run left of each `storage`.
    #[serde(default)]
    pub footprints: Vec<Footprint>,
    #[serde(default)]
    pub records: Vec<Recorded>,
    pub corpora: Vec<CorpusSummary>,
    pub cells: Vec<CellSummary>,
    #[serde(default)]
    pub identity: Identity,
    #[serde(default)]
    pub suites: Vec<SuiteSummary>,
    /// What each harness listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub benchmarks: Vec<BenchmarkList>,
    /// For data formats, by corpus.
    #[serde(default)]
    pub formats: Vec<FormatSummary>,
    /// The id of the model that was asked.
    pub model: Option<String>,
    /// In order; empty for a run in one piece.
    #[serde(default)]
    pub shards: Vec<ShardSummary>,
    /// The runner's own, for a single bundle.
    #[serde(default)]
    pub phases: Vec<RunnerPhase>,
}

/// A cell's cases, over all its slices. It is a selection if fewer are chosen than listed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSummary {
    pub cell: Cell,
    pub listed: u64,
    pub chosen: u64,
    pub passed: u64,
    pub failed: u64,
    pub ignored: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShardSummary {
    pub shard: Shard,
    pub bundle: String,
    pub seal_sha256: Digest,
    pub host: Host,
    pub signer: Option<Signer>,
    /// The digest of the verdict that `--weights` gave.
    pub weights_sha256: Option<Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Signer {
    /// The key's SHA-256 fingerprint.
    pub key: String,
    /// From `--allowed-signers`; empty without it.
    pub principals: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CorpusSummary {
    pub name: String,
    pub sha256: Digest,
    pub files: u64,
    pub bytes: u64,
    /// As a log store read it.
    pub formats: BTreeMap<String, FormatTotals>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CellSummary {
    pub cell: Cell,
    pub status: Status,
    pub reason: Option<String>,
    pub warmups: u64,
    pub samples: u64,
    /// Its medians are of fewer than three samples.
    #[serde(default)]
    pub few_samples: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// By metric. Empty for a cell that is not `ok`.
    pub metrics: IndexMap<Metric, Statistics>,
}

impl CellSummary {
    /// Its wall time or, for a harness's benchmark, the time of one iteration.
    pub fn time(&self) -> Option<&Statistics> {
        self.metrics
            .get(&Metric::Wall)
            .or(self.metrics.get(&Metric::Time))
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Statistics {
    /// That of a reported metric's figures, or of `time`: `ns`, `B`, `1/s`, `B/s`, or the program's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub median: Figure,
    pub mean: Figure,
    pub min: Figure,
    pub max: Figure,
    pub p95: Figure,
    /// The very first run, even if it is a warm-up.
    pub first: Option<Figure>,
    pub last: Figure,
}

impl Statistics {
    /// For those of a time. A harness may count cycles instead.
    pub fn is_in_nanoseconds(&self) -> bool {
        self.unit.as_deref().is_none_or(|unit| unit == "ns")
    }
}

/// How a cell's last run ended, or what is wrong with the output of its runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Ok,
    Timeout,
    Error,
    WrongOutput,
    LeakedProcess,
    GuardTripped,
    Skipped,
    WrongAnswer,
    Forbidden,
    BelowLevel,
    Unverified,
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Ok => Self::Ok,
            Outcome::Timeout => Self::Timeout,
            Outcome::Error => Self::Error,
            Outcome::WrongOutput => Self::WrongOutput,
            Outcome::LeakedProcess => Self::LeakedProcess,
            Outcome::GuardTripped => Self::GuardTripped,
            Outcome::Skipped => Self::Skipped,
        }
    }
}
