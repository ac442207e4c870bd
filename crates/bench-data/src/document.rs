//! A file of records: one JSON array, or JSON Lines.

use std::borrow::Borrow;
use std::io::{self, Write};

use serde_json::value::RawValue;

use crate::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    Array,
    /// Any other run of values, such as JSON Lines or a single object.
    Lines,
}

#[derive(Debug, thiserror::Error)]
pub enum NotJson {
    #[error("it is not UTF-8")]
    Encoding,
    #[error("it is not JSON: {0}")]
    Syntax(#[from] serde_json::Error),
}

/// The records stay text until they are needed, so it takes little more memory than its file.
pub struct Document<'a> {
    pub framing: Framing,
    pub records: Vec<&'a RawValue>,
}

pub fn text_of(bytes: &[u8]) -> Result<&str, NotJson> {
    Ok(str::from_utf8(bytes)
        .map_err(|_| NotJson::Encoding)?
        .trim_start_matches('\u{feff}'))
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, NotJson> {
        let text = text_of(bytes)?;
        if let Ok(records) = serde_json::from_str(text) {
            return Ok(Self {
                framing: Framing::Array,
                records,
            });
        }
        let records = serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()?;
        Ok(Self {
            framing: Framing::Lines,
            records,
        })
    }

    pub fn record(&self, index: usize) -> Result<Json<'a>, NotJson> {
        Ok(Json::parse(self.records[index].get())?)
    }
}

impl Framing {
    /// What a file of this name is written as.
    pub fn of_name(name: &str) -> Self {
        let name = name.to_lowercase();
        if name.ends_with(".jsonl") || name.ends_with(".ndjson") {
            Self::Lines
        } else {
            Self::Array
        }
    }

    /// Compact, and with a line feed at the end.
    pub fn write<'a>(
        self,
        records: impl IntoIterator<Item = impl Borrow<Json<'a>>>,
        mut to: impl Write,
    ) -> io::Result<()> {
        let mut buffer = Vec::from_iter((self == Self::Array).then_some(b'['));
        for (index, record) in records.into_iter().enumerate() {
            buffer.extend((self == Self::Array && index > 0).then_some(b','));
            record.borrow().write(&mut buffer);
            buffer.extend((self == Self::Lines).then_some(b'\n'));
            if buffer.len() >= 64 << 10 {
                to.write_all(&buffer)?;
                buffer.clear();
            }
        }
        buffer.extend(if self == Self::Array {
            &b"]\n"[..]
        } else {
            b""
        });
        to.write_all(&buffer)
    }
}
