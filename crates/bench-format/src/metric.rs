//! What a `ratio` or `limit` gate can read from a run.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use strum::IntoEnumIterator;

use crate::number::Unit;
use crate::text::suggestion;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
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
    #[strum(to_string = "tokens.o200k")]
    TokensO200k,
    #[strum(to_string = "tokens.cl100k")]
    TokensCl100k,
    #[strum(to_string = "reported.{0}")]
    Reported(String),
}

impl Metric {
    /// Every run has these.
    pub const OF_PROCESS: [Self; 4] = [Self::Wall, Self::Cpu, Self::PeakRss, Self::ReadBytes];
    pub const OF_STORAGE: [Self; 4] = [
        Self::StoredBytes,
        Self::GzipBytes,
        Self::PhysicalBytes,
        Self::FileCount,
    ];
    /// In the order of a sample's `tokens`.
    pub const OF_TOKENS: [Self; 2] = [Self::TokensO200k, Self::TokensCl100k];

    pub fn unit(&self) -> Unit {
        match self {
            Self::Wall | Self::Cpu => Unit::Nanoseconds,
            Self::PeakRss
            | Self::ReadBytes
            | Self::StdoutBytes
            | Self::StoredBytes
            | Self::GzipBytes
            | Self::PhysicalBytes => Unit::Bytes,
            Self::FileCount | Self::TokensO200k | Self::TokensCl100k | Self::Reported(_) => {
                Unit::None
            }
        }
    }

    /// It may be a time, and so means something only on the hardware that gave it.
    pub fn is_timing(&self) -> bool {
        matches!(self, Self::Wall | Self::Cpu | Self::Reported(_))
    }

    pub fn is_of_storage(&self) -> bool {
        Self::OF_STORAGE.contains(self)
    }

    pub fn is_tokens(&self) -> bool {
        Self::OF_TOKENS.contains(self)
    }

    /// A size that has no noise, so it takes no confidence and no extra runs.
    pub fn is_exact_size(&self) -> bool {
        matches!(self, Self::StoredBytes | Self::GzipBytes) || self.is_tokens()
    }

    fn built_in() -> impl Iterator<Item = Self> {
        Self::iter().filter(|metric| !matches!(metric, Self::Reported(_)))
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Metric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        if let Some(reported) = name
            .strip_prefix("reported.")
            .filter(|name| !name.is_empty())
        {
            return Ok(Self::Reported(reported.into()));
        }
        Self::built_in()
            .find(|metric| metric.to_string() == name)
            .ok_or_else(|| {
                let known = Self::built_in().chain([Self::Reported("NAME".into())]);
                let known: Vec<_> = known.map(|metric| metric.to_string()).collect();
                let hint = suggestion(&name, known.iter().map(String::as_str));
                de::Error::custom(format!("unknown metric `{name}`; {hint}"))
            })
    }
}

impl JsonSchema for Metric {
    fn schema_name() -> Cow<'static, str> {
        "Metric".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<_> = Self::built_in().collect();
        json_schema!({ "anyOf": [{ "enum": names }, { "type": "string", "pattern": "^reported\\.." }] })
    }
}
