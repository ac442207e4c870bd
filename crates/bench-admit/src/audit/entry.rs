//! What an audit keeps of each bundle.

use std::collections::BTreeMap;

use bench_format::digest::Digest;
use bench_format::verdict::{Basis, Conclusion, Problem};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Entry {
    /// From the audited folder. Of shards, the first.
    pub path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_shards: Vec<String>,
    pub verdict: Conclusion,
    pub basis: Option<Basis>,
    /// The signer's key, if it is signed.
    pub signer: Option<String>,
    /// Why it is not a pass.
    pub reason: Option<String>,
    pub problems: Vec<Problem>,
    pub recorded: Option<Conclusion>,
    /// The gates that the recorded verdict was on; `null` for all.
    pub recorded_scope: Option<Vec<String>>,
    /// How it differs from the recorded verdict.
    pub changes: Vec<String>,
    /// `null` for a rejected bundle, of which nothing is believed.
    pub run: Option<RunFacts>,
}

#[derive(Serialize)]
pub(super) struct RunFacts {
    pub spec: String,
    pub spec_sha256: Digest,
    pub seal_sha256: Digest,
    pub commit: Option<String>,
    pub hardware_kind: String,
    pub started: String,
    pub params: BTreeMap<String, String>,
    /// By gate: all that decides how hard it is.
    pub thresholds: BTreeMap<String, String>,
    #[serde(skip)]
    pub commit_shown: String,
}
