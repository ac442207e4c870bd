//! Exact numbers: read from the text that was typed, and rounded only for display.

use std::borrow::Cow;
use std::fmt;

use num_bigint::BigInt;
use num_rational::{BigRational, Ratio};
use num_traits::{ToPrimitive, Zero};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits;

pub type Exact = BigRational;

pub fn exact(value: impl Into<BigInt>) -> Exact {
    Exact::from_integer(value.into())
}

pub fn approximately(value: &Exact) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

/// Reduced in machine integers, which is many times faster. `below` is not zero.
pub fn fraction(above: u128, below: u128) -> Exact {
    let (above, below) = Ratio::new(above, below).into_raw();
    Exact::new_raw(above.into(), below.into())
}

/// `None` if `below` is zero.
pub fn ratio(above: impl Into<BigInt>, below: impl Into<BigInt>) -> Option<Exact> {
    let below = below.into();
    (!below.is_zero()).then(|| Exact::new(above.into(), below))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    None,
    Nanoseconds,
    Bytes,
}

const TIMES: [(&str, u64); 9] = [
    ("ns", 1),
    ("µs", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("us", 1_000),
    ("μs", 1_000),
    ("m", 60_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
];
const SIZES: [(&str, u64); 9] = [
    ("B", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
];

/// A number that is not negative, with or without a unit, and the text that it was typed as.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    pub value: Exact,
    pub unit: Unit,
    pub text: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QuantityError {
    #[error("`{0}` is not a number such as 1.05, \"200ms\" or \"64MiB\"; it cannot be negative")]
    Syntax(String),
    #[error("a number has at most {max} digits, and an exponent of at most {max}", max = limits::DIGITS)]
    Range,
    #[error(
        "unknown unit `{0}`; times are in ns, us, ms, s, m or h, and sizes in B, kB, MB, GB, KiB, MiB or GiB"
    )]
    Unit(String),
}

impl std::str::FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let syntax = || QuantityError::Syntax(text.into());
        let typed = text.trim();
        let number = typed.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        let suffix = &typed[number.len()..];
        let number = number.trim_end().trim_start_matches('+').replace('_', "");
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((&number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
            return Err(syntax());
        }
        let exponent = (exponent.parse::<i32>().ok())
            .filter(|exponent| {
                exponent.unsigned_abs() as usize <= limits::DIGITS && digits.len() <= limits::DIGITS
            })
            .ok_or(QuantityError::Range)?;
        // `M` alone could be minutes or megabytes, so only sizes ignore case.
        let time = TIMES.iter().find(|(name, _)| *name == suffix).map(|unit| (Unit::Nanoseconds, unit.1));
        let size = SIZES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(suffix))
            .map(|unit| (Unit::Bytes, unit.1));
        let (unit, scale) = (time.or(size).or(suffix.is_empty().then_some((Unit::None, 1))))
            .ok_or_else(|| QuantityError::Unit(suffix.into()))?;
        let digits: BigInt = digits.parse().map_err(|_| syntax())?;
        let value = exact(digits * scale) * exact(10).pow(exponent - fraction.len() as i32);
        Ok(Self { value, unit, text: typed.into() })
    }
}

impl Quantity {
    /// For the defaults that the code spells out.
    pub fn constant(text: &str) -> Self {
        text.parse().expect("a valid constant")
    }

    /// Whole nanoseconds or bytes, rounded up.
    pub fn whole(&self) -> u64 {
        self.value.ceil().to_integer().try_into().unwrap_or(u64::MAX)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// Text, or an integer or boolean taken as text. The spec loader hands floats over as their text.
#[derive(Clone, Debug, PartialEq)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string or a number")]
        enum Typed {
            Text(String),
            Integer(i64),
            Flag(bool),
        }
        Ok(Self(match Typed::deserialize(deserializer)? {
            Typed::Text(text) => text,
            Typed::Integer(integer) => integer.to_string(),
            Typed::Flag(flag) => flag.to_string(),
        }))
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "An exact decimal, with a unit where one applies.", "type": ["string", "number"] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Down,
    Up,
    /// For a figure that no threshold judges.
    Nearest,
}

/// `value` with exactly `decimals` places; a negative count rounds to tens, hundreds and so on.
pub fn fixed(value: &Exact, decimals: i32, rounding: Rounding) -> String {
    let digits = scaled(value, decimals, rounding).to_string();
    match usize::try_from(decimals) {
        Ok(0) => digits,
        Ok(decimals) => {
            let padded = format!("{digits:0>width$}", width = decimals + 1);
            let (whole, fraction) = padded.split_at(padded.len() - decimals);
            format!("{whole}.{fraction}")
        }
        Err(_) => digits + &"0".repeat(decimals.unsigned_abs() as usize),
    }
}

fn scaled(value: &Exact, decimals: i32, rounding: Rounding) -> BigInt {
    let power = BigInt::from(10).pow(decimals.unsigned_abs());
    let (above, below) = match decimals {
        0.. => (value.numer() * power, value.denom().clone()),
        _ => (value.numer().clone(), value.denom() * power),
    };
    let nudge = match rounding {
        Rounding::Down => BigInt::ZERO,
        Rounding::Up => &below - 1,
        Rounding::Nearest => &below / 2,
    };
    (above + nudge) / below
}

/// `value` to three significant figures.
pub fn significant(value: &Exact, rounding: Rounding) -> String {
    if value.is_zero() {
        return "0".into();
    }
    let length = |number: &BigInt| number.to_string().len() as i32;
    let mut decimals = 3 + length(value.denom()) - length(value.numer());
    while scaled(value, decimals, rounding) >= 1000.into() {
        decimals -= 1;
    }
    fixed(value, decimals, rounding)
}

/// `value` to three significant figures, in the unit that suits its size.
pub fn with_unit(value: &Exact, unit: Unit, rounding: Rounding) -> String {
    let units = match unit {
        Unit::None if value.is_integer() => return value.to_string(),
        Unit::None => return significant(value, rounding),
        Unit::Nanoseconds => &TIMES[..4],
        Unit::Bytes => &SIZES[..5],
    };
    let whole = value.to_integer().to_u64().unwrap_or(u64::MAX);
    match units.iter().rfind(|(_, scale)| whole >= *scale) {
        // Left unreduced, since reducing would take most of the time.
        Some(&(name, scale)) if scale > 1 => {
            significant(&Exact::new_raw(value.numer().clone(), value.denom() * scale), rounding) + " " + name
        }
        _ => with_unit(value, Unit::None, rounding) + " " + units[0].0,
    }
}
