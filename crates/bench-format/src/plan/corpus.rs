//! The data that subjects read, and where it comes from.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::command_line::CommandLine;
use crate::digest::Digest;
use crate::limits;
use crate::number::Scalar;

#[derive(Debug)]
pub struct Corpus {
    pub name: String,
    pub source: Source,
    /// `None` until `bench-run pin` has written it.
    pub pin: Option<Digest>,
    pub files: FileChoice,
    /// The bundle may hold this data.
    pub retain: bool,
}

#[derive(Debug)]
pub enum Source {
    /// A file or a folder, relative to the spec.
    Path(String),
    /// It writes a file or a folder at `{output}`.
    Command(CommandLine),
    Dataset(Dataset),
}

/// Which files of a source make the corpus, and in which form.
#[derive(Debug, Default)]
pub struct FileChoice {
    pub unpack: Option<bool>,
    pub include: Vec<String>,
}

/// A seeded data set.
#[derive(Debug)]
pub struct Dataset {
    pub name: String,
    pub rows: Rows,
    pub seed: u64,
    pub format: DataFile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rows {
    #[default]
    Small,
    Medium,
    Large,
    Count(u64),
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DataFile {
    #[default]
    Json,
    Jsonl,
    Csv,
    Parquet,
}

impl Corpus {
    /// Its data set, if that is written as JSON, which the admitter can write again.
    pub fn json_dataset(&self) -> Option<&Dataset> {
        let Source::Dataset(dataset) = &self.source else {
            return None;
        };
        matches!(dataset.format, DataFile::Json | DataFile::Jsonl).then_some(dataset)
    }
}

impl Dataset {
    pub fn new(
        name: String,
        rows: Option<Rows>,
        seed: Option<u64>,
        format: Option<DataFile>,
    ) -> Self {
        Self {
            name,
            rows: rows.unwrap_or_default(),
            seed: seed.unwrap_or(1),
            format: format.unwrap_or_default(),
        }
    }

    /// For a data set that has these sizes.
    pub fn row_count(&self, [small, medium, large]: [u64; 3]) -> u64 {
        match self.rows {
            Rows::Small => small,
            Rows::Medium => medium,
            Rows::Large => large,
            Rows::Count(count) => count,
        }
    }

    pub fn file_name(&self) -> String {
        format!("{}.{}", self.name, self.format)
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
                format!(
                    "`rows` is small, medium, large, or 1 to {}",
                    crate::text::grouped(limits::ROWS)
                )
            })?,
        })
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?
            .0
            .parse()
            .map_err(de::Error::custom)
    }
}
