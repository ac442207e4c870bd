//! A test suite's evidence: the cases that it lists, and a result for each.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::digest::{Digest, Hasher};

/// What a cell's `list` command printed. The names of its slice are an artifact.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inventory {
    pub cell: Cell,
    pub listed: u64,
    /// Those that `select` and `--cases` left.
    pub chosen: u64,
    /// Of the chosen names, sorted, each with a line feed after it.
    pub chosen_sha256: Digest,
    /// Those of them that fell to this shard; without shards, all of them.
    pub slice: u64,
}

/// The digest of `sorted`, as [`Inventory::chosen_sha256`] has it.
pub fn digest_of_names<'n>(sorted: impl IntoIterator<Item = &'n str>) -> Digest {
    let mut hasher = Hasher::default();
    for name in sorted {
        hasher.update(name.as_bytes());
        hasher.update(b"\n");
    }
    hasher.finish().0
}

/// One result of one case: a line of `artifacts/cases/CELL.jsonl`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaseLine<'a> {
    /// Which run of the cell gave it, from 1, warm-ups included.
    pub run: u64,
    #[serde(borrow)]
    pub case: Cow<'a, str>,
    pub result: CaseResult,
    /// An ignored case has none.
    pub duration_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CaseResult {
    Passed,
    Failed,
    Ignored,
}
