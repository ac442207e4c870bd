//! One field of a row.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;

/// Longer numbers, and larger exponents, are text. No float needs more.
const MOST_DIGITS: usize = 400;

/// Text sorts before numbers, so that rows that differ only within the tolerance sort together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    /// A null is empty text, since CSV has no other way to write one.
    Text(String),
    Number(BigRational),
}

impl Value {
    pub fn of(text: &str) -> Self {
        number(text.trim()).map_or_else(|| Self::Text(text.into()), Self::Number)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    /// The tolerance is relative, and absolute below 1. Whole numbers are ids and counts, and get none.
    pub fn is_near(&self, other: &Self, tolerance: &BigRational) -> bool {
        let (Self::Number(a), Self::Number(b)) = (self, other) else {
            return self == other;
        };
        let scale = a
            .abs()
            .max(b.abs())
            .max(BigRational::from_integer(1.into()));
        // Past 2⁶⁴, a whole number may be what a float prints as.
        let may_be_floats =
            scale.numer().bits() > 64 && (may_be_float(a.numer()) || may_be_float(b.numer()));
        let are_counts = a.is_integer() && b.is_integer() && !may_be_floats;
        a == b || (!are_counts && (a - b).abs() <= tolerance * scale)
    }
}

/// A float has 53 bits, and is printed in full or to at most 17 digits.
fn may_be_float(whole: &BigInt) -> bool {
    let digits = whole.magnitude().to_string();
    whole.bits() - whole.trailing_zeros().unwrap_or(0) <= 53
        || digits.trim_end_matches('0').len() <= 17
}

/// A leading zero makes a code, such as `007`, and not a number.
fn number(text: &str) -> Option<BigRational> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let exponent = exponent
        .parse::<i32>()
        .ok()
        .filter(|exponent| exponent.unsigned_abs() as usize <= MOST_DIGITS)?;
    if digits.len() > MOST_DIGITS
        || !digits.bytes().all(|byte| byte.is_ascii_digit())
        || (whole.len() > 1 && whole.starts_with('0'))
    {
        return None;
    }
    let digits: BigInt = digits.parse().ok()?;
    let size = BigRational::from_integer(digits)
        * BigRational::from_integer(10.into()).pow(exponent - fraction.len() as i32);
    Some(if text.starts_with('-') { -size } else { size })
}
