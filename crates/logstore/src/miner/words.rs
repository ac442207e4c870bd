//! A skeleton as words and the punctuation between them.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::skeleton;

/// A longer skeleton is never merged, which keeps the search for varying words linear.
const MOST_WORDS: usize = 256;

const IS_PUNCTUATION: [bool; 256] = {
    let (mut table, mut marks) = ([false; 256], b" \t\r\n,;:=|()[]{}<>\"'\\".as_slice());
    while let [mark, rest @ ..] = marks {
        table[*mark as usize] = true;
        marks = rest;
    }
    table
};

pub(super) struct Words<'a> {
    text: &'a [u8],
    pub spans: Vec<Range<u32>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a [u8]) -> Option<Self> {
        let (mut spans, mut start) = (Vec::with_capacity(text.len().min(128) / 4), 0);
        let stops = (0..)
            .zip(text)
            .filter(|(_, byte)| IS_PUNCTUATION[usize::from(**byte)])
            .map(|(at, _)| at);
        for stop in stops.chain([text.len() as u32]) {
            if start < stop {
                if spans.len() == MOST_WORDS {
                    return None;
                }
                spans.push(start..stop);
            }
            start = stop + 1;
        }
        Some(Self { text, spans })
    }

    pub fn word(&self, place: usize) -> &'a [u8] {
        &self.text[self.spans[place].start as usize..self.spans[place].end as usize]
    }

    /// The punctuation before the word at `place`, or after the last.
    pub fn gap(&self, place: usize) -> &'a [u8] {
        let start = place
            .checked_sub(1)
            .map_or(0, |before| self.spans[before].end as usize);
        &self.text[start
            ..self
                .spans
                .get(place)
                .map_or(self.text.len(), |span| span.start as usize)]
    }

    /// A hash of the punctuation. Only skeletons with the same outline can share a template.
    pub fn outline(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for place in 0..=self.spans.len() {
            hasher.write(self.gap(place));
            hasher.write_u8(0);
        }
        hasher.finish()
    }

    /// The skeleton with the words at the places in `mask` taken out.
    pub fn masked(&self, mask: &[u16]) -> Option<Vec<u8>> {
        let (mut masked, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for &place in mask {
            let span = self.spans.get(usize::from(place))?;
            masked.extend_from_slice(&self.text[copied..span.start as usize]);
            masked.push(skeleton::WORD);
            copied = span.end as usize;
        }
        masked.extend_from_slice(&self.text[copied..]);
        Some(masked)
    }
}
