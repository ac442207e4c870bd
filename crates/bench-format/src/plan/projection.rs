//! Projections: what a measured time would be at a larger size, under a declared law.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::number::{Quantity, Scalar};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Projection {
    pub id: String,
    /// The size that was measured, in any unit.
    pub from: Quantity,
    pub to: Vec<Quantity>,
    /// For each cell, the last that matches counts. A cell that none matches is not projected.
    pub laws: Vec<LawFor>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LawFor {
    pub law: Law,
    /// Only the cells with these values; `subject` is an axis here.
    #[serde(default, rename = "where")]
    pub only: IndexMap<String, Scalar>,
    /// The rows that the query touches, at the measured size.
    pub k: Option<u64>,
    /// `k` grows in step with the size.
    #[serde(default)]
    pub k_grows: bool,
    /// Of the larger system. The measured run counts as one core.
    pub cores: Option<u64>,
    pub partitions: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Law {
    #[serde(rename = "1")]
    #[strum(to_string = "1")]
    Constant,
    #[serde(rename = "log n + k")]
    #[strum(to_string = "log n + k")]
    IndexRange,
    #[serde(rename = "k log n")]
    #[strum(to_string = "k log n")]
    IndexLookups,
    #[serde(rename = "n")]
    #[strum(to_string = "n")]
    Linear,
    #[serde(
        rename = "n / min(cores, partitions)",
        alias = "n ÷ min(cores, partitions)"
    )]
    #[strum(to_string = "n / min(cores, partitions)")]
    Parallel,
}

impl Projection {
    pub fn law_of(&self, cell: &Cell) -> Option<&LawFor> {
        self.laws.iter().rfind(|law| cell.matches(&law.only))
    }
}
