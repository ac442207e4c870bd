//! What a bundle records of the prompts of an `accuracy` gate, and of the model's replies.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::digest::Digest;

/// The sample of one codec cell, as its prompts show it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ComprehensionRecord {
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
