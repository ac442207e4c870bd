//! What a record is, in plain text and in OTLP/JSON. The writer, the reader and the runner all
//! count with this.

mod chunks;
mod otlp;

use std::ops::Range;

pub use chunks::{Chunk, Chunks, SourceError};
pub use otlp::BrokenOtlp;

/// The format is told from this much of a file's start.
pub const HEAD_BYTES: usize = 64 << 10;
/// The service of a record that names none.
pub const UNKNOWN_SERVICE: &str = "<unknown>";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Otlp,
}

pub struct Record<'a> {
    /// A line without its end, or the inside of an OTLP string body. `None` for any other body.
    pub text: Option<Range<usize>>,
    /// Where the text ends, line end included.
    pub end: usize,
    pub service: &'a str,
}

impl Format {
    /// `head` is the start of the file: all of it, or at least [`HEAD_BYTES`].
    pub fn detect(head: &[u8]) -> Self {
        let head = &head[..head.len().min(HEAD_BYTES)];
        let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
        if otlp::recognises(head) {
            Self::Otlp
        } else {
            Self::Text
        }
    }

    /// Calls `each` for the records of `chunk`, which holds whole lines or documents.
    #[inline]
    pub fn records(
        self,
        chunk: &[u8],
        starts_file: bool,
        mut each: impl FnMut(Record<'_>),
    ) -> Result<(), BrokenOtlp> {
        let marked = starts_file && chunk.starts_with(BYTE_ORDER_MARK);
        let mut start = if marked { BYTE_ORDER_MARK.len() } else { 0 };
        if self == Self::Otlp {
            return otlp::records(chunk, start, each);
        }
        for end in memchr::memchr_iter(b'\n', chunk)
            .map(|at| at + 1)
            .chain([chunk.len()])
        {
            let text = start..start + without_line_end(&chunk[start..end]).len();
            if !text.is_empty() {
                each(Record {
                    text: Some(text),
                    end,
                    service: UNKNOWN_SERVICE,
                });
            }
            start = end;
        }
        Ok(())
    }
}

#[inline]
pub fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => text,
    }
}
