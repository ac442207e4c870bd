//! Reads a corpus file a few whole lines or documents at a time.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{BrokenOtlp, Format, HEAD_BYTES, otlp};
use crate::limits;

const READ_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{name}: {source}")]
    Io { name: String, source: io::Error },
    #[error("{name}: a line or OTLP document is longer than {} MiB", limits::UNIT_BYTES >> 20)]
    TooLong { name: String },
    #[error("{name}:{line}: broken OTLP/JSON: {cause}")]
    Otlp {
        name: String,
        line: u64,
        cause: String,
    },
}

pub struct Chunks<'a> {
    name: &'a str,
    path: &'a Path,
    file: File,
    format: Option<Format>,
    /// The start of a line or document whose end has not been read.
    unfinished: Vec<u8>,
    offset: u64,
}

/// Whole lines or documents of one file.
pub struct Chunk {
    pub format: Format,
    /// Where they lie in the caller's buffer.
    pub range: Range<usize>,
    /// Where they start in the file.
    pub offset: u64,
    name: String,
    path: PathBuf,
}

impl<'a> Chunks<'a> {
    pub fn open(name: &'a str, path: &'a Path) -> Result<Self, SourceError> {
        let file = File::open(path).map_err(|source| SourceError::Io {
            name: name.into(),
            source,
        })?;
        Ok(Self {
            name,
            path,
            file,
            format: None,
            unfinished: Vec::new(),
            offset: 0,
        })
    }

    /// Appends the next chunk to `buffer`. The first is long enough to tell the format from.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Chunk>, SourceError> {
        let start = buffer.len();
        buffer.append(&mut self.unfinished);
        let least = if self.offset == 0 { HEAD_BYTES } else { 1 };
        let mut wanted = READ_BYTES;
        let (format, length) = loop {
            buffer.reserve(wanted);
            let read =
                (self.file.by_ref().take(wanted as u64).read_to_end(buffer)).map_err(|source| {
                    SourceError::Io {
                        name: self.name.into(),
                        source,
                    }
                })?;
            let text = &buffer[start..];
            let format = *self.format.get_or_insert_with(|| Format::detect(text));
            if self.offset == 0
                && format == Format::Text
                && otlp::has_broken_start(self.name, &text[..text.len().min(HEAD_BYTES)])
            {
                let cause = "this line is not a LogsData object, and a later one is".into();
                return Err(SourceError::Otlp {
                    name: self.name.into(),
                    line: 1,
                    cause,
                });
            }
            let whole = if read < wanted {
                Some(text.len())
            } else {
                whole_units(format, text, least)
            };
            match whole {
                Some(length) if length <= limits::UNIT_BYTES + READ_BYTES => {
                    break (format, length);
                }
                None if text.len() <= limits::UNIT_BYTES => {
                    wanted = (text.len() / 4)
                        .min(limits::UNIT_BYTES - text.len())
                        .max(READ_BYTES);
                }
                _ => {
                    return Err(SourceError::TooLong {
                        name: self.name.into(),
                    });
                }
            }
        };
        self.unfinished.extend(buffer.drain(start + length..));
        let offset = self.offset;
        self.offset += length as u64;
        let (name, path) = (self.name.into(), self.path.into());
        Ok((length > 0).then_some(Chunk {
            format,
            range: start..start + length,
            offset,
            name,
            path,
        }))
    }
}

/// The length of the whole lines or documents at the start of `text`, if it is at least `least`.
fn whole_units(format: Format, text: &[u8], least: usize) -> Option<usize> {
    let mut line_starts = memchr::memrchr_iter(b'\n', text)
        .map(|at| at + 1)
        .take_while(|&at| at >= least);
    match format {
        Format::Text => line_starts.next(),
        // In JSON, `}` and `{` meet only between documents.
        Format::Otlp => line_starts.find(|&at| {
            text[at..].starts_with(b"{") && text[..at].trim_ascii_end().ends_with(b"}")
        }),
    }
}

impl Chunk {
    /// Calls `each` for the records, with their positions counted from the chunk's start.
    #[inline]
    pub fn records(
        &self,
        buffer: &[u8],
        each: impl FnMut(super::Record<'_>),
    ) -> Result<(), SourceError> {
        let text = &buffer[self.range.clone()];
        self.format
            .records(text, self.offset == 0, each)
            .map_err(|broken| self.locate(broken))
    }

    fn locate(&self, BrokenOtlp { offset, cause }: BrokenOtlp) -> SourceError {
        let name = self.name.clone();
        let newlines = File::open(&self.path).and_then(|file| {
            let mut before = io::BufReader::new(file.take(self.offset + offset as u64)).bytes();
            before.try_fold(0, |count, byte| Ok(count + u64::from(byte? == b'\n')))
        });
        match newlines {
            Ok(newlines) => SourceError::Otlp {
                name,
                line: newlines + 1,
                cause,
            },
            Err(source) => SourceError::Io { name, source },
        }
    }
}
