//! Exact token counts, by tiktoken-rs.
//!
//! Its regular expression is slow, and data repeats itself. So text is cut where both patterns are
//! certain to end a piece, and each distinct part is counted once.

use std::collections::HashSet;

use foldhash::HashMap;
use rayon::prelude::*;
use tiktoken_rs::{CoreBPE, cl100k_base_singleton, o200k_base_singleton};

const BLOCK_BYTES: usize = 4 << 20;
const REMEMBERED_PARTS: usize = 200_000;

/// The sums over several files, one at a time. `None` if any has no count.
pub fn count_tokens_of_all(mut files: impl Iterator<Item = Option<Vec<u8>>>) -> Option<[u64; 2]> {
    files.try_fold([0, 0], |total, bytes| {
        Some(add(total, count_tokens(&bytes?)?))
    })
}

fn add<const N: usize>(a: [u64; N], b: [u64; N]) -> [u64; N] {
    std::array::from_fn(|place| a[place] + b[place])
}

/// By o200k and by cl100k. `None` for what is not UTF-8, or what a tokenizer gives up on. The names of
/// special tokens count as ordinary text.
pub fn count_tokens(bytes: &[u8]) -> Option<[u64; 2]> {
    let text = str::from_utf8(bytes).ok()?;
    count(
        text,
        rayon::join(o200k_base_singleton, cl100k_base_singleton).into(),
    )
}

pub fn count_o200k_tokens(text: &str) -> Option<u64> {
    count(text, [o200k_base_singleton()]).map(|[count]| count)
}

fn count<const N: usize>(mut rest: &str, tokenizers: [&CoreBPE; N]) -> Option<[u64; N]> {
    let blocks = std::iter::from_fn(|| {
        let bytes = rest.as_bytes();
        let end = (BLOCK_BYTES..bytes.len()).find(|&at| is_boundary(bytes[at - 1], bytes[at]));
        let block;
        (block, rest) = rest.split_at(end.unwrap_or(bytes.len()));
        Some(block).filter(|block| !block.is_empty())
    });
    let blocks: Vec<_> = blocks.collect();
    blocks
        .into_par_iter()
        .map(|block| count_block(block, tokenizers))
        .try_reduce(|| [0; N], |a, b| Some(add(a, b)))
}

/// No piece holds a digit beside anything else, or a letter before anything but a letter or `'`.
/// White space looks ahead, so there is no cut after it.
fn is_boundary(before: u8, after: u8) -> bool {
    match before {
        b'0'..=b'9' => after.is_ascii() && !after.is_ascii_digit(),
        b'a'..=b'z' | b'A'..=b'Z' => {
            after.is_ascii() && !after.is_ascii_alphabetic() && after != b'\''
        }
        _ => before.is_ascii_punctuation() && after.is_ascii_digit(),
    }
}

fn count_block<const N: usize>(block: &str, tokenizers: [&CoreBPE; N]) -> Option<[u64; N]> {
    let (bytes, mut known, no_special) = (block.as_bytes(), HashMap::default(), HashSet::new());
    let (mut start, mut total) = (0, [0; N]);
    for end in 1..=bytes.len() {
        // Digits go three to a piece.
        let is_three_digits =
            || end - start == 3 && bytes[start..end].iter().all(u8::is_ascii_digit);
        if end < bytes.len() && !is_boundary(bytes[end - 1], bytes[end]) && !is_three_digits() {
            continue;
        }
        let part = &block[std::mem::replace(&mut start, end)..end];
        let counts = match known.get(part) {
            Some(&counts) => counts,
            None => {
                let mut counts = [0; N];
                for (count, tokenizer) in counts.iter_mut().zip(tokenizers) {
                    *count = tokenizer.count(part, &no_special).ok()? as u64;
                }
                known.extend((known.len() < REMEMBERED_PARTS).then_some((part, counts)));
                counts
            }
        };
        total = add(total, counts);
    }
    Some(total)
}
