//! Cells in the order of one metric. It has no effect on the verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figure::Figure;
use crate::cell::Cell;
use crate::metric::Metric;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    pub metric: Metric,
    pub places: Vec<Ranked>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranked {
    pub cell: Cell,
    pub samples: u64,
    pub median: Figure,
    pub mean: Figure,
    /// The sample standard deviation, rounded to a whole unit; `null` for one sample.
    pub deviation: Option<Figure>,
    pub min: Figure,
    pub max: Figure,
    /// The mean CPU time outside the kernel, and in it.
    pub user: Option<Figure>,
    pub system: Option<Figure>,
    /// The largest of any run.
    pub peak_rss: Option<Figure>,
    /// Its median over that of the first; `null` for the first, and where that is zero.
    pub ratio: Option<Figure>,
    /// The 99% interval of that ratio; `null` with too few rounds.
    pub interval: Option<[Figure; 2]>,
    /// The lowest and highest ratio to the first in any round.
    pub range: Option<[Figure; 2]>,
    /// Whether the rounds show that it comes after the one before it.
    pub is_told_apart: bool,
}
