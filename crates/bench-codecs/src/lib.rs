//! The baselines that a data format is measured against. `docs/formats.md` gives their rules.

mod delimited;
mod markdown;
mod parquet;
mod table;

use bench_data::{Document, Framing, Json, NotJson, text_of};
pub use bytes::Bytes;

use crate::table::Table;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The format cannot hold the data.
    #[error("{0}")]
    Unsupported(String),
    #[error(transparent)]
    NotJson(#[from] NotJson),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Simd(#[from] simd_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Parquet(#[from] ::parquet::errors::ParquetError),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    JsonLines,
    Csv,
    Tsv,
    Markdown,
    Parquet,
}

/// A file as one value; JSON Lines are a list.
pub fn read(framing: Framing, bytes: &[u8]) -> Result<Json<'_>, Error> {
    if framing == Framing::Array {
        return Ok(Json::parse(text_of(bytes)?)?);
    }
    let lines = text_of(bytes)?
        .split_terminator('\n')
        .filter(|line| !line.trim().is_empty());
    // A line at a time is the quick way, and is not all that the admitter takes for a run of values.
    let records = lines
        .map(Json::parse)
        .collect::<Result<_, _>>()
        .or_else(|_| {
            let document = Document::parse(bytes)?;
            (0..document.records.len())
                .map(|index| document.record(index))
                .collect()
        });
    Ok(Json::List(records?))
}

/// The inverse of [`read`].
pub fn write(framing: Framing, data: &Json) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match (framing, data) {
        (Framing::Lines, _) => framing.write(records(data)?, &mut bytes)?,
        _ => {
            data.write(&mut bytes);
            bytes.push(b'\n');
        }
    }
    Ok(bytes)
}

fn records<'d, 'a>(data: &'d Json<'a>) -> Result<&'d [Json<'a>], Error> {
    if let Json::List(records) = data {
        Ok(records)
    } else {
        Err(Error::Unsupported(
            "the data is not an array of records".into(),
        ))
    }
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "json" => Self::Json,
            "jsonl" => Self::JsonLines,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "markdown" => Self::Markdown,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    pub fn encode(self, data: &Json) -> Result<Vec<u8>, Error> {
        let table = || Table::of(records(data)?);
        match self {
            Self::Json => write(Framing::Array, data),
            Self::JsonLines => write(Framing::Lines, data),
            Self::Csv => delimited::encode(&table()?, b','),
            Self::Tsv => delimited::encode(&table()?, b'\t'),
            Self::Markdown => Ok(markdown::encode(&table()?)),
            Self::Parquet => parquet::encode(&table()?),
        }
    }

    /// A table's keys are kept in `names`, so that its records can share them.
    pub fn decode<'a>(
        self,
        bytes: &'a Bytes,
        names: &'a mut Vec<String>,
    ) -> Result<Json<'a>, Error> {
        match self {
            Self::Json => read(Framing::Array, bytes),
            Self::JsonLines => read(Framing::Lines, bytes),
            Self::Csv => delimited::decode(bytes, b',', names),
            Self::Tsv => delimited::decode(bytes, b'\t', names),
            Self::Markdown => Ok(markdown::decode(text_of(bytes)?, names)),
            Self::Parquet => parquet::decode(bytes.clone(), names),
        }
    }
}

/// Each document of a file, to be parsed on its own.
pub fn documents(framing: Framing, bytes: &[u8]) -> Result<Vec<&[u8]>, Error> {
    Ok(match framing {
        Framing::Array => vec![text_of(bytes)?.as_bytes()],
        Framing::Lines => Document::parse(bytes)?
            .records
            .iter()
            .map(|record| record.get().as_bytes())
            .collect(),
    })
}

pub fn parse_with_serde_json(documents: &[&[u8]]) -> Result<Vec<serde_json::Value>, Error> {
    Ok(documents
        .iter()
        .map(|document| serde_json::from_slice(document))
        .collect::<Result<_, _>>()?)
}

/// simd-json parses in place, so it gets copies. Its values are owned, as serde_json's are.
pub fn parse_with_simd_json(copies: &mut [Vec<u8>]) -> Result<Vec<simd_json::OwnedValue>, Error> {
    let mut buffers = simd_json::Buffers::default();
    Ok(copies
        .iter_mut()
        .map(|copy| simd_json::to_owned_value_with_buffers(copy, &mut buffers))
        .collect::<Result<_, _>>()?)
}
