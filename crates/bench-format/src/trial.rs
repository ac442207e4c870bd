//! A data format on trial: what the bundle records of it, and what the verdict says.

use std::borrow::Cow;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::digest::Digest;
use crate::spec::Level;
use crate::verdict::Figure;

/// The reported metrics of in-process iterations: the first, the rest, and the memory before them.
pub const IN_PROCESS: [&str; 3] = ["cold_ns", "warm_ns", "rss_before_bytes"];

/// The sample of one codec cell, as its prompts show it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuizRecord {
    pub cell: Cell,
    /// Its name under `artifacts/outputs`; `null` if the codec gave no text, so nothing was sent.
    pub data_sha256: Option<Digest>,
}

/// What came back for one task: a line of `artifacts/replies/CELL.jsonl`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplyLine<'a> {
    pub prompt_sha256: Digest,
    /// The HTTP status, or a command's exit code; `null` if there was none.
    pub status: Option<u16>,
    /// As it came, less any key. Without a status, why there is no reply.
    #[serde(borrow)]
    pub body: Cow<'a, str>,
}

/// What a round trip came to, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reached {
    Unsupported,
    DecodeError,
    Lossy,
    SemanticUnordered,
    Semantic,
    Exact,
    Byte,
}

impl From<Level> for Reached {
    fn from(level: Level) -> Self {
        match level {
            Level::SemanticUnordered => Self::SemanticUnordered,
            Level::Semantic => Self::Semantic,
            Level::Exact => Self::Exact,
            Level::Byte => Self::Byte,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoundTrip {
    pub level: Reached,
    /// What keeps it from a higher one, such as the first path that differs.
    pub why: Option<String>,
}

/// One format, or parser, on one data set.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FormatSummary {
    pub cell: Cell,
    pub round_trip: Option<RoundTrip>,
    pub stored_bytes: Option<u64>,
    /// By tokenizer; empty for a store that is not text.
    pub tokens: IndexMap<String, Tokens>,
    /// By operation; empty for a cell that is below its level, or failed.
    pub costs: IndexMap<String, Cost>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub count: u64,
    pub bytes_per_token: Option<Figure>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    /// Of the corpus, in 10⁶ bytes: over the warm median, or without one, the median wall time.
    pub megabytes_per_second: Option<Figure>,
    pub records_per_second: Option<Figure>,
    pub cold: Option<Figure>,
    pub warm_median: Option<Figure>,
    pub warm_p95: Option<Figure>,
    pub rss_before: Option<Figure>,
}
