//! Gathers chunks of the corpus into blocks. Small files share one.

use logstore_read::source::{Chunk, Chunks, SourceError};

use crate::InputFile;

/// Room for the longest line must be left under the reader's limit.
const BLOCK_BYTES: usize = 24 << 20;

pub(crate) struct Block {
    pub text: Vec<u8>,
    pub chunks: Vec<Chunk>,
}

pub(crate) struct Blocks<'a> {
    files: std::slice::Iter<'a, InputFile>,
    open: Option<Chunks<'a>>,
    most_weight: usize,
}

impl<'a> Blocks<'a> {
    pub fn new(files: &'a [InputFile], most_weight: usize) -> Self {
        Self { files: files.iter(), open: None, most_weight }
    }

    fn read(&mut self) -> Result<Option<Block>, SourceError> {
        let mut block = Block { text: Vec::with_capacity(BLOCK_BYTES + (1 << 20)), chunks: Vec::new() };
        let mut total = 0;
        while total < self.most_weight && block.text.len() < BLOCK_BYTES {
            let open = match &mut self.open {
                Some(open) => open,
                None => match self.files.next() {
                    Some(file) => self.open.insert(Chunks::open(&file.name, &file.path)?),
                    None => break,
                },
            };
            match open.append_to(&mut block.text)? {
                Some(chunk) => {
                    total += weight(&block.text[chunk.range.clone()]);
                    block.chunks.push(chunk);
                }
                None => self.open = None,
            }
        }
        Ok((!block.chunks.is_empty()).then_some(block))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block, SourceError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// A stand-in for the memory that encoding `text` takes: dense numbers and short lines cost far
/// more than their bytes.
pub(crate) fn weight(text: &[u8]) -> usize {
    // Sums of bytes over short runs let the compiler use vector instructions.
    let runs = text.chunks(240).zip(text[1..].chunks(240)).map(|(before, after)| {
        let starts =
            before.iter().zip(after).map(|(a, b)| u8::from(!a.is_ascii_digit() & b.is_ascii_digit()));
        usize::from(starts.sum::<u8>())
    });
    text.len() + 8 * runs.sum::<usize>() + 32 * memchr::memchr_iter(b'\n', text).count()
}
