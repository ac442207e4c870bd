//! A cell: one subject at one point of the matrix.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::number::Scalar;

pub const SUBJECT: &str = "subject";
pub const CORPUS: &str = "corpus";
pub const OPERATION: &str = "operation";
pub const BENCHMARK: &str = "benchmark";
/// In a verdict, it tells the slices of one cell apart.
pub const SHARD: &str = "shard";

/// The subject, and its value on each axis that it is crossed with.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Cell(#[serde(deserialize_with = "unique_keys")] pub BTreeMap<String, String>);

impl Cell {
    pub fn get(&self, axis: &str) -> Option<&str> {
        self.0.get(axis).map(String::as_str)
    }

    /// Whether it has each of these values.
    pub fn matches(&self, values: &IndexMap<String, Scalar>) -> bool {
        values
            .iter()
            .all(|(axis, value)| self.get(axis) == Some(&value.0))
    }

    pub fn with(mut self, axis: &str, value: &str) -> Self {
        self.0.insert(axis.into(), value.into());
        self
    }

    pub fn without(&self, axis: &str) -> Self {
        let mut cell = self.clone();
        cell.0.remove(axis);
        cell
    }

    /// Compact, with sorted keys: the form that the shuffle hashes.
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("a map of strings is JSON")
    }
}

/// `xz kafka level=9 encode`.
impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let bare = |axis| self.get(axis).map(str::to_owned);
        let named = self
            .0
            .iter()
            .filter(|(axis, _)| ![SUBJECT, CORPUS, OPERATION].contains(&axis.as_str()));
        let parts = (bare(SUBJECT).into_iter().chain(bare(CORPUS)))
            .chain(named.map(|(axis, value)| format!("{axis}={value}")))
            .chain(bare(OPERATION));
        formatter.write_str(&parts.collect::<Vec<_>>().join(" "))
    }
}

/// serde's maps keep the last of a repeated key, and another reader might keep the first.
pub(crate) fn unique_keys<'de, D, V>(deserializer: D) -> Result<BTreeMap<String, V>, D::Error>
where
    D: Deserializer<'de>,
    V: Deserialize<'de>,
{
    struct Unique<V>(PhantomData<V>);
    impl<'de, V: Deserialize<'de>> de::Visitor<'de> for Unique<V> {
        type Value = BTreeMap<String, V>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a map")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
            let mut map = BTreeMap::new();
            while let Some(key) = access.next_key::<String>()? {
                if map.contains_key(&key) {
                    return Err(de::Error::custom(format_args!("duplicate field `{key}`")));
                }
                map.insert(key, access.next_value()?);
            }
            Ok(map)
        }
    }
    deserializer.deserialize_map(Unique(PhantomData))
}
