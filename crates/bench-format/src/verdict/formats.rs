//! What a verdict says of a data format.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figure::Figure;
use crate::cell::Cell;
use crate::gate::Level;
use crate::metric::Metric;

/// What a round trip came to, the worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
    pub tokens: IndexMap<Metric, Tokens>,
    /// By operation; empty for a cell that is below its level, or failed.
    pub costs: IndexMap<Task, Cost>,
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

/// What a cost is the cost of. A parser only reads.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    Encode,
    Decode,
    Read,
}
