//! One run in several parts: which part this is, and how work is dealt to the parts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::unique_keys;
use crate::digest::Digest;
use crate::limits;

/// Shard `index` of `count`, from 1.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// The earlier durations that `--weights` balanced the shards by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// The digest of the verdict that they came from.
    pub verdict_sha256: Digest,
    /// By cell of the spec; `null` where that verdict has none.
    pub cell_ns: Vec<Option<u64>>,
}

/// In place of the digest of a file that the run wrote or removed.
pub const WRITTEN: &str = "written";

/// The files beside the spec, for a shard that has no clean checkout to name them. Each is listed
/// under a short digest of its path, with one of its content: or [`WRITTEN`].
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    pub count: u64,
    /// Programs and their source.
    #[serde(deserialize_with = "unique_keys")]
    pub code: BTreeMap<String, String>,
    #[serde(deserialize_with = "unique_keys")]
    pub other: BTreeMap<String, String>,
}

impl Shard {
    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= limits::SHARDS
    }

    /// By item: whether it falls to this shard. The heaviest goes first, each to the shard that
    /// has least so far, and ties go by order. It is frozen for each format version.
    pub fn deal(self, weights: &[u128]) -> Vec<bool> {
        let mut items: Vec<_> = (0..weights.len()).collect();
        items.sort_by_key(|&item| Reverse(weights[item]));
        let mut loads: BinaryHeap<_> = (1..=self.count).map(|index| Reverse((0, index))).collect();
        let mut is_ours = vec![false; weights.len()];
        for item in items {
            let Some(mut lightest) = loads.peek_mut() else {
                break;
            };
            let Reverse((load, index)) = &mut *lightest;
            *load += weights[item];
            is_ours[item] = *index == self.index;
        }
        is_ours
    }
}

/// An item with no earlier duration weighs as much as the mean of the others.
pub fn weights_of(durations: &[Option<u64>]) -> Vec<u128> {
    let known = || {
        durations
            .iter()
            .flatten()
            .map(|&duration| u128::from(duration))
    };
    let mean = known().sum::<u128>() / known().count().max(1) as u128;
    durations
        .iter()
        .map(|duration| duration.map_or(mean, u128::from).max(1))
        .collect()
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok();
        (text.split_once('/'))
            .and_then(|(index, count)| {
                Some(Self {
                    index: number(index)?,
                    count: number(count)?,
                })
            })
            .filter(|shard| shard.is_valid())
            .ok_or_else(|| {
                format!(
                    "write K/N, as in 2/4, with K from 1 to N, and N at most {}",
                    limits::SHARDS
                )
            })
    }
}
