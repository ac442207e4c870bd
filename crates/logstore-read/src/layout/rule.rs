//! A row of `variables.parquet`: how a variable's codes become values, and its values text.

use std::fmt::Write;

use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// The same text throughout the block.
    Constant(Vec<u8>),
    Coded(Coding, Form),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coding {
    pub mode: Mode,
    /// New values are stored as differences from the previous new value.
    pub stepped: bool,
    /// The variable that predicts this one; often itself.
    pub source: usize,
    pub key: Key,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// The value itself.
    Plain,
    /// The difference from the prediction.
    Delta,
    /// 0 for a new value, else its place among the earlier new values.
    Index,
    /// 0 for a new value, 1 for the prediction, else as `Index`, plus one.
    Same,
    /// As `Index`, but counted from the last.
    Recent,
    /// 0 for a new value, else its place among all the source's values, counted from the last.
    Back,
}

/// The prediction is the source's last value from when the key had the value that it has now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    None,
    Template,
    Variable(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Digit fields packed into one integer. If `signed`, its lowest bit is a minus sign.
    Number {
        signed: bool,
        fields: Vec<Field>,
    },
    /// The integer is a row of `words.parquet`, printed as it is, in hex, or as a UUID.
    Text,
    Hex,
    Uuid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// Zeros pad the field to this many digits.
    pub width: u8,
    pub digits: Digits,
    /// How many values the field can take; 0 for the first, which takes what is left.
    pub radix: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Digits {
    Decimal,
    LowerHex,
    UpperHex,
    /// Decimal behind a 1 that is not printed, so that any number of leading zeros survives.
    Marked,
}

const MODES: [(Mode, &str); 6] = [
    (Mode::Plain, "plain"),
    (Mode::Delta, "delta"),
    (Mode::Index, "index"),
    (Mode::Same, "same"),
    (Mode::Recent, "recent"),
    (Mode::Back, "back"),
];
const DIGITS: [(Digits, char); 4] = [
    (Digits::Decimal, 'd'),
    (Digits::LowerHex, 'x'),
    (Digits::UpperHex, 'X'),
    (Digits::Marked, 'm'),
];
const WORD_FORMS: [(Form, &str); 3] = [
    (Form::Text, "text"),
    (Form::Hex, "hex"),
    (Form::Uuid, "uuid"),
];

impl Mode {
    /// Whether code 0 takes the variable's next new value.
    pub fn recalls(self) -> bool {
        !matches!(self, Self::Plain | Self::Delta)
    }
}

impl Form {
    pub fn is_word(&self) -> bool {
        !matches!(self, Self::Number { .. })
    }
}

impl Rule {
    /// The text of the rule for variable number `own`. Other variables are named by their distance.
    pub fn print(&self, own: usize) -> Vec<u8> {
        let (coding, form) = match self {
            Self::Constant(text) => return [b"=", &text[..]].concat(),
            Self::Coded(coding, form) => (coding, form),
        };
        let distance = |other: usize| own as i64 - other as i64;
        let mut text = MODES[coding.mode as usize].1.to_owned();
        text += if coding.stepped { "+" } else { "" };
        write!(text, " {} ", distance(coding.source)).ok();
        match coding.key {
            Key::None => text.push('-'),
            Key::Template => text.push('t'),
            Key::Variable(key) => text += &distance(key).to_string(),
        }
        if let Form::Number { signed, fields } = form {
            text += if *signed { " signed" } else { "" };
            for field in fields {
                write!(
                    text,
                    " {}{}{}",
                    field.width, DIGITS[field.digits as usize].1, field.radix
                )
                .ok();
            }
        }
        text.extend(
            WORD_FORMS
                .iter()
                .filter(|(word, _)| word == form)
                .flat_map(|(_, name)| [" ", name]),
        );
        text.into_bytes()
    }

    /// Reads the rule of variable number `own`, out of `count`.
    pub fn parse(text: &[u8], own: usize, count: usize) -> Option<Self> {
        if let Some(constant) = text.strip_prefix(b"=") {
            return Some(Self::Constant(constant.to_vec()));
        }
        let variable = |distance: &str| {
            own.checked_add_signed(distance.parse::<isize>().ok()?.checked_neg()?)
                .filter(|&other| other < count)
        };
        let mut parts = str::from_utf8(text).ok()?.split(' ').peekable();
        let name = parts.next()?;
        let (name, stepped) = name
            .strip_suffix('+')
            .map_or((name, false), |name| (name, true));
        let mode = MODES.iter().find(|mode| mode.1 == name)?.0;
        let source = variable(parts.next()?)?;
        let key = match parts.next()? {
            "-" => Key::None,
            "t" => Key::Template,
            distance => Key::Variable(variable(distance)?),
        };
        let form = match WORD_FORMS.iter().find(|form| parts.peek() == Some(&form.1)) {
            Some((form, _)) => form.clone(),
            None => {
                let signed = parts.next_if_eq(&"signed").is_some();
                let fields: Vec<_> = parts
                    .take(limits::FIELDS + 1)
                    .map(Field::parse)
                    .collect::<Option<_>>()?;
                let sound = (1..=limits::FIELDS).contains(&fields.len())
                    && fields[1..].iter().all(|field| field.radix > 0);
                sound.then_some(Form::Number { signed, fields })?
            }
        };
        Some(Self::Coded(
            Coding {
                mode,
                stepped,
                source,
                key,
            },
            form,
        ))
    }
}

impl Field {
    fn parse(text: &str) -> Option<Self> {
        let (digits, (width, radix)) = DIGITS
            .iter()
            .find_map(|&(digits, letter)| Some((digits, text.split_once(letter)?)))?;
        Some(Self {
            width: width.parse().ok()?,
            digits,
            radix: radix.parse().ok()?,
        })
    }
}
