//! Chooses each variable's form from all its values in the block, and reads them as integers.

use logstore_read::layout::{Digits, Field, Form};
use logstore_read::limits::FIELDS;

use crate::events::{Event, Events};
use crate::lexer::is_uuid;
use crate::shapes::Interner;

pub(crate) enum Kind {
    Constant(Vec<u8>),
    Varying(Form),
}

#[derive(Default)]
pub(crate) struct Values {
    /// By variable.
    pub kinds: Vec<Kind>,
    /// One for each event. A word is its number in `words`, plus one.
    pub integers: Vec<u64>,
    pub words: Interner,
    parsed: Parsed,
}

/// One variable's numbers, before their radices are known.
#[derive(Default)]
struct Parsed {
    runs: Vec<Run>,
    /// For each run, the value of each field.
    fields: Vec<u64>,
}

/// Events in a row that have the same number.
struct Run {
    digits: [u8; FIELDS],
    negative: bool,
    events: u32,
}

/// What one field looked like over a variable's values.
#[derive(Clone, Copy)]
struct Survey {
    largest: u64,
    shortest: u8,
    longest: u8,
    /// The longest that starts with a zero of padding.
    longest_padded: u8,
}

impl Values {
    pub fn read(&mut self, text: &[u8], events: &Events, patterns: &[&[u8]]) {
        self.kinds.clear();
        self.words.clear();
        self.integers.resize(events.events.len(), 0);
        for (column, pattern) in events.columns.iter().zip(patterns) {
            let (events, integers) = (
                &events.events[column.clone()],
                &mut self.integers[column.clone()],
            );
            let kind = if events
                .iter()
                .all(|event| same_text(text, event, &events[0]))
            {
                Kind::Constant(token(text, &events[0]).to_vec())
            } else {
                let number = match pattern {
                    [b'#'] => counts(text, events, integers)
                        .or_else(|| decimals(text, events, pattern, &mut self.parsed, integers))
                        .or_else(|| hex(text, events, integers)),
                    [b'#', ..] => decimals(text, events, pattern, &mut self.parsed, integers),
                    _ => None,
                };
                Kind::Varying(
                    number.unwrap_or_else(|| words(text, events, &mut self.words, integers)),
                )
            };
            self.kinds.push(kind);
        }
    }
}

#[inline]
fn token<'t>(text: &'t [u8], event: &Event) -> &'t [u8] {
    &text[event.start as usize..event.end as usize]
}

#[inline]
fn same_text(text: &[u8], a: &Event, b: &Event) -> bool {
    let length = a.end - a.start;
    let load = |event: &Event| {
        text[event.start as usize..]
            .first_chunk()
            .copied()
            .map(u128::from_le_bytes)
    };
    length == b.end - b.start
        && match (load(a), load(b)) {
            // Most values are short, and one wide comparison beats a call to `memcmp`.
            (Some(a), Some(b)) if length <= 16 => (a ^ b).trailing_zeros() >= length * 8,
            _ => token(text, a) == token(text, b),
        }
}

/// The commonest case by far: short integers with no sign and no padding, read eight bytes at a time.
fn counts(text: &[u8], events: &[Event], integers: &mut [u64]) -> Option<Form> {
    const EACH: u64 = u64::MAX / 255;
    for (event, integer) in events.iter().zip(integers) {
        let unused_bits = 64_u32.checked_sub(8 * (event.end - event.start))?;
        let word = u64::from_le_bytes(*text[event.start as usize..].first_chunk()?)
            ^ (EACH * u64::from(b'0'));
        let digits = word << unused_bits;
        let is_padded = word as u8 == 0 && unused_bits < 56;
        if (digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80) != 0 || is_padded {
            return None;
        }
        let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        *integer = (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff;
    }
    Some(Form::Number {
        signed: false,
        fields: vec![Field {
            width: 1,
            digits: Digits::Decimal,
            radix: 0,
        }],
    })
}

fn decimals(
    text: &[u8],
    events: &[Event],
    pattern: &[u8],
    Parsed {
        runs,
        fields: parts,
    }: &mut Parsed,
    integers: &mut [u64],
) -> Option<Form> {
    let count = pattern.len().div_ceil(2);
    let mut surveys = [Survey {
        largest: 0,
        shortest: u8::MAX,
        longest: 0,
        longest_padded: 0,
    }; FIELDS];
    let mut signed = false;
    runs.clear();
    parts.clear();
    for same in events.chunk_by(|a, b| count > 1 && same_text(text, a, b)) {
        let token = token(text, &same[0]);
        let negative = token[0] == b'-';
        signed |= negative;
        let mut run = Run {
            digits: [0; FIELDS],
            negative,
            events: same.len() as u32,
        };
        let mut at = usize::from(negative);
        for (field, survey) in surveys[..count].iter_mut().enumerate() {
            let (start, mut value) = (at, 0_u64);
            while let Some(digit) = token
                .get(at)
                .map(|byte| byte.wrapping_sub(b'0'))
                .filter(|&digit| digit < 10)
            {
                value = value.wrapping_mul(10).wrapping_add(digit.into());
                at += 1;
            }
            if !(1..=19).contains(&(at - start)) {
                return None;
            }
            let digits = (at - start) as u8;
            survey.note(value, digits, token[start] == b'0');
            run.digits[field] = digits;
            parts.push(value);
            at += 1;
        }
        if at != token.len() + 1 {
            return None;
        }
        runs.push(run);
    }

    let mut fields = Vec::new();
    // The packed integer is largest when every field is.
    let mut largest = 0_u64;
    for (index, survey) in surveys[..count].iter().enumerate() {
        let width = survey.width();
        let top = 10_u64.pow(survey.longest.into());
        let top_value = if width.is_some() {
            survey.largest
        } else {
            top.checked_add(survey.largest)?
        };
        let radix = match (index, width, pattern.get((2 * index).wrapping_sub(1))) {
            (0, ..) => 0,
            (_, None, _) => top.checked_mul(2)?,
            (_, _, Some(b':')) if survey.largest < 60 => 60,
            (_, _, Some(b'-' | b'/')) => survey.largest + 1,
            _ if pattern == b"#.#.#.#" && survey.largest < 256 => 256,
            _ => top,
        };
        largest = largest.checked_mul(radix)?.checked_add(top_value)?;
        let digits = if width.is_some() {
            Digits::Decimal
        } else {
            Digits::Marked
        };
        fields.push(Field {
            width: width.unwrap_or(0),
            digits,
            radix,
        });
    }
    largest.checked_mul(1 + u64::from(signed))?;

    let mut integers = integers;
    for (run, parts) in runs.iter().zip(parts.chunks_exact(count)) {
        let packed = fields.iter().enumerate().fold(0, |packed, (index, field)| {
            let mark = if field.digits == Digits::Marked {
                10_u64.pow(run.digits[index].into())
            } else {
                0
            };
            packed * field.radix + mark + parts[index]
        });
        let value = if signed {
            packed << 1 | u64::from(run.negative)
        } else {
            packed
        };
        integers.split_off_mut(..run.events as usize)?.fill(value);
    }
    Some(Form::Number { signed, fields })
}

impl Survey {
    #[inline]
    fn note(&mut self, value: u64, digits: u8, starts_with_zero: bool) {
        self.largest = self.largest.max(value);
        self.shortest = self.shortest.min(digits);
        self.longest = self.longest.max(digits);
        self.longest_padded = self
            .longest_padded
            .max(if starts_with_zero { digits } else { 0 });
    }

    /// The width that padding with zeros gives every value back under, if there is one.
    fn width(&self) -> Option<u8> {
        (self.longest_padded <= self.shortest).then_some(self.longest_padded.max(1))
    }
}

fn hex(text: &[u8], events: &[Event], integers: &mut [u64]) -> Option<Form> {
    let mut survey = Survey {
        largest: 0,
        shortest: u8::MAX,
        longest: 0,
        longest_padded: 0,
    };
    let (mut lower, mut upper) = (false, false);
    for (event, integer) in events.iter().zip(integers) {
        let token = Some(token(text, event)).filter(|token| token.len() <= 16)?;
        *integer = u64::from_str_radix(str::from_utf8(token).ok()?, 16).ok()?;
        survey.note(*integer, token.len() as u8, token[0] == b'0');
        lower |= token.iter().any(u8::is_ascii_lowercase);
        upper |= token.iter().any(u8::is_ascii_uppercase);
    }
    let digits = match (lower, upper) {
        (true, true) => return None,
        (_, false) => Digits::LowerHex,
        (_, true) => Digits::UpperHex,
    };
    Some(Form::Number {
        signed: false,
        fields: vec![Field {
            width: survey.width()?,
            digits,
            radix: 0,
        }],
    })
}

fn words(text: &[u8], events: &[Event], words: &mut Interner, integers: &mut [u64]) -> Form {
    let all = |test: fn(&[u8]) -> bool| {
        let distinct = events.chunk_by(|a, b| same_text(text, a, b));
        distinct
            .map(|same| token(text, &same[0]))
            .all(|token| test(token) && !token.iter().any(u8::is_ascii_uppercase))
    };
    let form = if all(|token| token.len() % 2 == 0 && token.iter().all(u8::is_ascii_hexdigit)) {
        Form::Hex
    } else if all(is_uuid) {
        Form::Uuid
    } else {
        Form::Text
    };
    let (mut integers, mut digits, mut bytes) = (integers.iter_mut(), Vec::new(), Vec::new());
    for same in events.chunk_by(|a, b| same_text(text, a, b)) {
        let mut word = token(text, &same[0]);
        if form != Form::Text {
            digits.clear();
            word.split(|&byte| byte == b'-')
                .for_each(|group| digits.extend_from_slice(group));
            bytes.resize(digits.len() / 2, 0);
            hex::decode_to_slice(&digits, &mut bytes).expect("every value was checked to be hex");
            word = &bytes;
        }
        let id = u64::from(words.intern(word)) + 1;
        integers
            .by_ref()
            .take(same.len())
            .for_each(|integer| *integer = id);
    }
    form
}
