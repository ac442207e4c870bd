//! The instructions of one run, by function.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cell::unique_keys;

/// What each function executed itself, without its callees.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Profile(#[serde(deserialize_with = "unique_keys")] pub BTreeMap<String, u64>);

impl Profile {
    pub fn total(&self) -> u128 {
        self.0.values().copied().map(u128::from).sum()
    }
}
