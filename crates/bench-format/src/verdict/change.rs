//! How a subject differs from its baseline.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figure::Figure;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// As in `+3.1% (99% interval: +1.8% to +4.4%), 24.1 ms against 23.4 ms`.
    pub display: String,
    /// `baseline` times the finding's `value`.
    pub subject: Figure,
    pub baseline: Figure,
    /// For a pass with a confidence: a slowdown in fewer than one round of this many may have been missed.
    pub sees_one_round_in: Option<u64>,
}

/// The instructions that one function executed itself, in the first sample of each side.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FunctionChange {
    pub function: String,
    pub subject: u64,
    pub baseline: u64,
}
