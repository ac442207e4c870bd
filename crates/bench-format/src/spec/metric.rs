//! What a `ratio` or `limit` gate can read from a run.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::number::Unit;
use crate::text::suggestion;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Wall,
    Cpu,
    PeakRss,
    ReadBytes,
    StdoutBytes,
    StoredBytes,
    GzipBytes,
    PhysicalBytes,
    FileCount,
    Tokens(Tokenizer),
    Reported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tokenizer {
    O200k,
    Cl100k,
}

const REPORTED: &str = "reported.";
const NAMED: [(&str, Metric); 11] = [
    ("wall", Metric::Wall),
    ("cpu", Metric::Cpu),
    ("peak_rss", Metric::PeakRss),
    ("read_bytes", Metric::ReadBytes),
    ("stdout_bytes", Metric::StdoutBytes),
    ("stored_bytes", Metric::StoredBytes),
    ("gzip_bytes", Metric::GzipBytes),
    ("physical_bytes", Metric::PhysicalBytes),
    ("file_count", Metric::FileCount),
    ("tokens.o200k", Metric::Tokens(Tokenizer::O200k)),
    ("tokens.cl100k", Metric::Tokens(Tokenizer::Cl100k)),
];

impl Metric {
    pub fn unit(&self) -> Unit {
        match self {
            Self::Wall | Self::Cpu => Unit::Nanoseconds,
            Self::Reported(_) | Self::FileCount | Self::Tokens(_) => Unit::None,
            _ => Unit::Bytes,
        }
    }

    /// It may be a time, and so means something only on the hardware that gave it.
    pub fn is_timing(&self) -> bool {
        matches!(self, Self::Wall | Self::Cpu | Self::Reported(_))
    }

    pub const OF_STORAGE: [Self; 4] =
        [Self::StoredBytes, Self::GzipBytes, Self::PhysicalBytes, Self::FileCount];

    /// In the order of [`crate::sample::Sample::tokens`].
    pub const OF_TOKENS: [Self; 2] = [Self::Tokens(Tokenizer::O200k), Self::Tokens(Tokenizer::Cl100k)];

    /// The size of a codec's first store, of a command's first output, or of a subject's `storage`.
    pub fn is_measured_once(&self) -> bool {
        matches!(self, Self::StoredBytes | Self::GzipBytes | Self::Tokens(_))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Reported(name) => write!(formatter, "{REPORTED}{name}"),
            _ => NAMED
                .iter()
                .filter(|named| named.1 == *self)
                .try_for_each(|named| formatter.write_str(named.0)),
        }
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(reported) = name.strip_prefix(REPORTED).filter(|name| !name.is_empty()) {
            return Ok(Self::Reported(reported.into()));
        }
        NAMED.into_iter().find(|named| named.0 == name).map(|named| named.1).ok_or_else(|| {
            let known = NAMED.map(|named| named.0).into_iter().chain(["reported.NAME"]);
            format!("unknown metric `{name}`; {}", suggestion(name, known))
        })
    }
}

impl<'de> Deserialize<'de> for Metric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Metric {
    fn schema_name() -> Cow<'static, str> {
        "Metric".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "enum": NAMED.map(|named| named.0) }, { "type": "string", "pattern": "^reported\\.." }] })
    }
}
