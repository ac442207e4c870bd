//! A skeleton is a row's text with its values taken out. No digit is left in the text, so the ten
//! digits serve as marks and nothing needs an escape.

use std::ops::Range;

/// A number, in decimal or short hex. Marks from [`JOINS`] may follow, one for each further field.
pub(crate) const NUMBER: u8 = b'0';
/// Too many digits for an integer: a digest or a trace id.
pub(crate) const ID: u8 = b'1';
pub(crate) const UUID: u8 = b'2';
/// A word that the miner found to vary.
pub(crate) const WORD: u8 = b'3';
/// The literal `0` of `0x`.
pub(crate) const ZERO: u8 = b'9';
/// The separators between the fields of a number; their marks are `4` to `8`.
const JOINS: &[u8; 5] = b".:-/,";

#[inline]
pub(crate) fn join_mark(separator: u8) -> u8 {
    b'4' + JOINS
        .iter()
        .position(|&join| join == separator)
        .unwrap_or(0) as u8
}

fn is_join(mark: u8) -> bool {
    (b'4'..=b'8').contains(&mark)
}

pub(crate) fn is_value(mark: u8) -> bool {
    (NUMBER..=WORD).contains(&mark)
}

/// Where each value's marks lie.
pub(crate) fn values(skeleton: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..skeleton.len())
        .filter(|&at| is_value(skeleton[at]))
        .map(|at| {
            at..at
                + 1
                + skeleton[at + 1..]
                    .iter()
                    .take_while(|&&mark| is_join(mark))
                    .count()
        })
}

/// The skeleton whole or, if `cut`, in parts that end after a JSON object, array or string.
pub(crate) fn parts(skeleton: &[u8], cut: bool) -> impl Iterator<Item = &[u8]> {
    let commas = memchr::memchr_iter(
        b',',
        if cut {
            &skeleton[..skeleton.len() - 1]
        } else {
            &[]
        },
    );
    let ends = commas.filter(|&at| {
        matches!(
            skeleton[..at + 2],
            [.., b'}' | b']' | b'"', _, b'"' | b'{' | b' ' | b'\n']
        )
    });
    let mut start = 0;
    ends.map(|at| at + 1)
        .chain([skeleton.len()])
        .map(move |end| &skeleton[std::mem::replace(&mut start, end)..end])
}

/// The text that `templates.parquet` holds.
pub(crate) fn template_text(skeleton: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(skeleton.len() * 3 / 2);
    let literal = |text: &mut Vec<u8>, bytes: &[u8]| {
        for &byte in bytes {
            match byte {
                b'<' => text.extend(b"<<"),
                ZERO => text.push(b'0'),
                _ => text.push(byte),
            }
        }
    };
    let unquoted = memchr::memchr(b'"', skeleton).unwrap_or(skeleton.len());
    let mut shared: Vec<&[u8]> = Vec::new();
    let mut copied = 0;
    for value in values(skeleton) {
        literal(&mut text, &skeleton[copied..value.start]);
        copied = value.end;
        let marks = &skeleton[value.clone()];
        text.push(b'<');
        // A line's first date, time or address is one series, whatever stands before it.
        if marks.len() >= 3 && value.start < unquoted && !shared.contains(&marks) {
            shared.push(marks);
            text.push(b'=');
        }
        text.extend_from_slice(match marks[0] {
            NUMBER => b"#",
            ID => b"id",
            UUID => b"uuid",
            _ => b"*",
        });
        text.extend(
            marks[1..]
                .iter()
                .flat_map(|mark| [JOINS[usize::from(mark - b'4')], b'#']),
        );
        text.push(b'>');
    }
    literal(&mut text, &skeleton[copied..]);
    text
}
