//! Exact numbers: read from the text that was typed.

use std::fmt;

use num_bigint::BigInt;
use num_rational::{BigRational, Ratio};
use num_traits::{ToPrimitive, Zero};

use crate::limits;
pub use crate::scalar::Scalar;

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

pub(crate) const TIMES: [(&str, u64); 9] = [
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
pub(crate) const SIZES: [(&str, u64); 9] = [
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
        let is_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        {
            return Err(syntax());
        }
        let exponent = (exponent.parse::<i32>().ok())
            .filter(|exponent| {
                exponent.unsigned_abs() as usize <= limits::DIGITS && digits.len() <= limits::DIGITS
            })
            .ok_or(QuantityError::Range)?;
        // `M` alone could be minutes or megabytes, so only sizes ignore case.
        let time = TIMES
            .iter()
            .find(|(name, _)| *name == suffix)
            .map(|unit| (Unit::Nanoseconds, unit.1));
        let size = SIZES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(suffix))
            .map(|unit| (Unit::Bytes, unit.1));
        let (unit, scale) = (time
            .or(size)
            .or(suffix.is_empty().then_some((Unit::None, 1))))
        .ok_or_else(|| QuantityError::Unit(suffix.into()))?;
        let digits: BigInt = digits.parse().map_err(|_| syntax())?;
        let value = exact(digits * scale) * exact(10).pow(exponent - fraction.len() as i32);
        Ok(Self {
            value,
            unit,
            text: typed.into(),
        })
    }
}

impl Quantity {
    /// For the defaults that the code spells out.
    pub fn constant(text: &str) -> Self {
        text.parse().expect("a valid constant")
    }

    /// Whole nanoseconds or bytes, rounded up.
    pub fn whole(&self) -> u64 {
        self.value
            .ceil()
            .to_integer()
            .try_into()
            .unwrap_or(u64::MAX)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
