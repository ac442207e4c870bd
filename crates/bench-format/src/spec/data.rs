//! Generated corpora, and the language model that an `accuracy` gate asks.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::Command;
use crate::limits;
use crate::number::Scalar;

/// Either a `command`, or a `dataset` and its keys.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// Writes a file or a folder at `{output}`.
    pub command: Option<Command>,
    /// One of those that `bench-run datasets` lists.
    pub dataset: Option<String>,
    /// A count, or `"small"`, which is the default, `"medium"` or `"large"`.
    #[schemars(with = "Option<Scalar>")]
    pub rows: Option<Rows>,
    /// The default is 1.
    pub seed: Option<u64>,
    /// The default is `"json"`: one array.
    pub format: Option<DataFile>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rows {
    #[default]
    Small,
    Medium,
    Large,
    Count(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DataFile {
    #[default]
    Json,
    Jsonl,
    Csv,
    Parquet,
}

impl Generate {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(1)
    }

    /// Of a data set that has these sizes.
    pub fn rows(&self, [small, medium, large]: [u64; 3]) -> u64 {
        match self.rows.unwrap_or_default() {
            Rows::Small => small,
            Rows::Medium => medium,
            Rows::Large => large,
            Rows::Count(count) => count,
        }
    }

    /// The data set, if it is written as JSON, which the admitter can write again.
    pub fn json_dataset(&self) -> Option<&str> {
        self.dataset
            .as_deref()
            .filter(|_| matches!(self.format.unwrap_or_default(), DataFile::Json | DataFile::Jsonl))
    }

    pub fn file_name(&self) -> Option<String> {
        Some(format!("{}.{}", self.dataset.as_ref()?, self.format.unwrap_or_default()))
    }
}

impl FromStr for Rows {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "small" => Self::Small,
            "medium" => Self::Medium,
            "large" => Self::Large,
            _ => (text
                .replace('_', "")
                .parse()
                .ok()
                .filter(|count| (1..=limits::ROWS).contains(count))
                .map(Self::Count))
            .ok_or_else(|| {
                format!("`rows` is small, medium, large, or 1 to {}", crate::text::grouped(limits::ROWS))
            })?,
        })
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}

/// Either a `command` or an `api`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The exact model. A provider's replies must name this one.
    pub id: String,
    /// It gets a prompt on stdin, and prints the reply.
    pub command: Option<Command>,
    pub api: Option<Api>,
    /// In place of the provider's own base URL.
    pub url: Option<String>,
    /// The limit on each reply.
    #[serde(default = "max_tokens")]
    pub max_tokens: u32,
    /// The size of the sample.
    #[serde(default = "records")]
    pub records: usize,
    /// The most tasks of each kind.
    #[serde(default = "tasks")]
    pub tasks: usize,
    #[serde(default = "seed")]
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    Openai,
    Anthropic,
}

fn max_tokens() -> u32 {
    256
}

fn records() -> usize {
    50
}

fn tasks() -> usize {
    3
}

fn seed() -> u64 {
    1
}
