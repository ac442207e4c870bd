//! Takes the numbers and ids out of a row, wherever they stand.

use logstore_read::limits;

use crate::skeleton::{ID, NUMBER, UUID, ZERO, join_mark};

/// Fewer hex digits than this are more often a word and a number, such as `ec2`.
const LEAST_HEX: usize = 6;

/// Appends the skeleton of `text` to `skeleton`, and to `ends` where each value ends, plus `base`.
#[inline]
pub(crate) fn lex(text: &[u8], base: u32, skeleton: &mut Vec<u8>, ends: &mut Vec<u32>) {
    let mut at = 0;
    loop {
        let literal_start = at;
        at = copy_until_digit(text, at, skeleton);
        if at == text.len() {
            return;
        }
        let digits_end = run_end(text, at);
        let (before, after) = (byte(text, at.wrapping_sub(1)), byte(text, digits_end));
        let maybe_hex = before.is_ascii_hexdigit()
            | after.is_ascii_hexdigit()
            | (after == b'x')
            | (digits_end - at == 8 && after == b'-');
        at = match maybe_hex
            .then(|| hex(text, literal_start, at, skeleton))
            .flatten()
        {
            Some(end) => end,
            None if digits_end - at > 20 => {
                skeleton.push(ID);
                digits_end
            }
            None => {
                let outside = byte(text, at.wrapping_sub(2));
                if before == b'-'
                    && at > literal_start
                    && !outside.is_ascii_alphanumeric()
                    && outside != b'-'
                {
                    skeleton.pop();
                }
                skeleton.push(NUMBER);
                further_fields(text, at, digits_end, skeleton)
            }
        };
        ends.push(base + at as u32);
    }
}

#[inline]
fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The top bit of each byte of `word` that is a digit.
#[inline]
fn digit_bits(word: [u8; 8]) -> u64 {
    const EACH: u64 = u64::MAX / 255;
    let distance = u64::from_le_bytes(word) ^ (EACH * 0x30);
    !(((distance & (EACH * 0x7f)) + EACH * 0x76) | distance) & (EACH * 0x80)
}

#[inline]
fn copy_until_digit(text: &[u8], mut at: usize, skeleton: &mut Vec<u8>) -> usize {
    while let Some(word) = text[at..].first_chunk::<8>() {
        skeleton.extend_from_slice(word);
        let digits = digit_bits(*word);
        if digits != 0 {
            let literal = digits.trailing_zeros() as usize / 8;
            skeleton.truncate(skeleton.len() - 8 + literal);
            return at + literal;
        }
        at += 8;
    }
    while at < text.len() && !text[at].is_ascii_digit() {
        skeleton.push(text[at]);
        at += 1;
    }
    at
}

#[inline]
fn run_end(text: &[u8], mut at: usize) -> usize {
    at += 1;
    while byte(text, at).is_ascii_digit() {
        at += 1;
    }
    at
}

/// Joins the fields of a decimal, an address, a time or a date. Returns the end of the last.
#[inline]
fn further_fields(text: &[u8], start: usize, mut end: usize, skeleton: &mut Vec<u8>) -> usize {
    let (first_width, first_separator) = (end - start, byte(text, end));
    for fields in 1..limits::FIELDS {
        let separator = byte(text, end);
        if !byte(text, end + 1).is_ascii_digit() {
            break;
        }
        let next_end = run_end(text, end + 1);
        let width = next_end - end - 1;
        let joins = match (first_separator, separator, fields) {
            (b'.', b'.', _) => width <= 18,
            (b':', b':', 1 | 2) => first_width <= 2 && width <= 2,
            (b':', b'.', 3) => width <= 9,
            (b':', b',' | b':', 3) => width <= 3 && byte(text, next_end) != b':',
            (b'-' | b'/', _, 1) => {
                matches!(first_width, 2 | 4) && width == 2 && byte(text, next_end) == separator
            }
            (b'-' | b'/', _, 2) => width <= 4,
            _ => false,
        };
        if !joins {
            break;
        }
        skeleton.push(join_mark(separator));
        end = next_end;
    }
    end
}

/// Marks a hex number, id or UUID around the digit at `at`, if there is one, and returns its end.
#[inline]
fn hex(text: &[u8], literal_start: usize, at: usize, skeleton: &mut Vec<u8>) -> Option<usize> {
    let hex_end = |from: usize| {
        from + text[from..]
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count()
    };
    let mark = |digits: usize| if digits <= 16 { NUMBER } else { ID };
    if text[at..].starts_with(b"0x") {
        let end = hex_end(at + 2);
        return (end > at + 2).then(|| {
            skeleton.extend([ZERO, b'x', mark(end - at - 2)]);
            end
        });
    }
    let letters = text[literal_start..at]
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_hexdigit())
        .count();
    let start = at - letters;
    // This also keeps the search linear: a run of hex digits is measured from its start only.
    if byte(text, start.wrapping_sub(1)).is_ascii_alphanumeric() {
        return None;
    }
    let end = hex_end(at);
    let (mark, end) = if end - start == 8 && text.get(start..start + 36).is_some_and(is_uuid) {
        (UUID, start + 36)
    } else if end - start >= LEAST_HEX && !byte(text, end).is_ascii_alphanumeric() {
        (mark(end - start), end)
    } else {
        return None;
    };
    skeleton.truncate(skeleton.len() - letters);
    skeleton.push(mark);
    Some(end)
}

pub(crate) fn is_uuid(text: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.iter().enumerate().all(fits)
}
