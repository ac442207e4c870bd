//! How cells take turns, and how many runs they get.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::metric::Metric;
use crate::number::Scalar;

#[derive(Debug)]
pub struct Protocol {
    pub layout: Layout,
    /// Where `Samples::Auto` gives up. `None` leaves that to the stop rule.
    pub max_samples: Option<u32>,
    /// After this long, a paired gate can pass on few rounds.
    pub min_time_ns: u64,
    pub max_time_ns: u64,
    /// For each run and hook.
    pub timeout_ns: u64,
    /// For a server to get ready.
    pub ready_ns: u64,
    /// The CPUs that runs are pinned to.
    pub cpus: Vec<usize>,
    /// What the cells are ranked by.
    pub rank: Option<Metric>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A round runs each cell once.
    Rounds(Order),
    /// Subject after subject, as written, in one `{work}` folder.
    Phases,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Shuffled,
    Alternating,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Samples {
    Auto,
    Fixed(u32),
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(deserializer)?.0.as_str() {
            "auto" => Ok(Self::Auto),
            count => (count
                .parse()
                .ok()
                .filter(|&count| count > 0)
                .map(Self::Fixed))
            .ok_or_else(|| de::Error::custom("`samples` is \"auto\" or a whole number from 1")),
        }
    }
}

impl JsonSchema for Samples {
    fn schema_name() -> Cow<'static, str> {
        "Samples".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "const": "auto" }, { "type": "integer", "minimum": 1 }] })
    }
}
