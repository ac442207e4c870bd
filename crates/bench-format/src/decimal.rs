//! A value that a program reported, to its last digit.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits;
use crate::unit::Unit;

/// Gates count a reported value in this many steps to its unit. A value between two even steps takes the odd one,
/// so it lies on the right side of any threshold with up to nine places.
pub const STEPS: u128 = 2_000_000_000;
/// With fewer steps, the ratio of two rounded values could be far off.
const LEAST_ROUNDED_STEPS: u128 = 20_000;
const MOST_DIGITS: u128 = 10_u128.pow(28);

/// From 0 to `u64::MAX`, with up to 28 digits and 38 places.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decimal {
    digits: u128,
    places: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "`{0}` is not a number from 0 to 1.8e19, such as 12.5, with at most 28 digits and 38 places"
)]
pub struct DecimalError(String);

/// The digits of a number such as `1.5e3`, and the power of ten that they are to be multiplied by.
/// That is `None` if the number is past the limits.
pub(crate) fn digits_and_power(number: &str) -> Option<(String, Option<i32>)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
        return None;
    }
    let fits = |exponent: &i32| {
        exponent.unsigned_abs() as usize <= limits::DIGITS && digits.len() <= limits::DIGITS
    };
    let power = exponent
        .parse()
        .ok()
        .filter(fits)
        .map(|exponent| exponent - fraction.len() as i32);
    Some((digits, power))
}

impl Decimal {
    fn new(mut digits: u128, mut places: u32) -> Option<Self> {
        while places > 0 && digits.is_multiple_of(10) {
            (digits, places) = (digits / 10, places - 1);
        }
        let whole = digits / 10_u128.checked_pow(places)?;
        (digits < MOST_DIGITS && whole <= u64::MAX.into()).then_some(Self { digits, places })
    }

    pub fn times(self, factor: u64) -> Result<Self, DecimalError> {
        let product = self
            .digits
            .checked_mul(factor.into())
            .and_then(|digits| Self::new(digits, self.places));
        product.ok_or_else(|| DecimalError(format!("{self} × {factor}")))
    }

    /// `number` in the base of `unit`, and the symbol of that. A unit that is not known is its own base.
    pub fn in_base_unit<'u>(number: &str, unit: &'u str) -> Result<(Self, &'u str), DecimalError> {
        let (symbol, scale) =
            Unit::parse(unit).map_or((unit, 1), |(unit, scale)| (unit.symbol(), scale));
        Ok((number.parse::<Self>()?.times(scale)?, symbol))
    }

    /// `None` if it is not whole.
    pub fn whole(self) -> Option<u64> {
        (self.places == 0).then_some(self.digits as u64)
    }

    pub fn approximately(self) -> f64 {
        self.digits as f64 / 10_f64.powi(self.places as i32)
    }

    /// This value ÷ `divisor`, in [`STEPS`]. `None` if that is too small to count.
    pub fn steps(self, divisor: u64) -> Option<u128> {
        let below = 10_u128
            .checked_pow(self.places)?
            .checked_mul(divisor.into())?;
        steps_of(self.digits * STEPS, below)
    }
}

/// A number of steps ÷ `divisor`.
pub(crate) fn steps_of(steps: u128, divisor: u128) -> Option<u128> {
    let quotient = steps.checked_div(divisor)?;
    if steps.is_multiple_of(divisor) && quotient.is_multiple_of(2) {
        return Some(quotient);
    }
    (quotient >= LEAST_ROUNDED_STEPS).then_some(quotient | 1)
}

impl From<u64> for Decimal {
    fn from(whole: u64) -> Self {
        Self {
            digits: whole.into(),
            places: 0,
        }
    }
}

impl FromStr for Decimal {
    type Err = DecimalError;

    fn from_str(text: &str) -> Result<Self, DecimalError> {
        let parse = || {
            let (digits, power) = digits_and_power(text)?;
            let digits: u128 = digits.parse().ok()?;
            match u32::try_from(power?) {
                Ok(power) => Self::new(digits.checked_mul(10_u128.checked_pow(power)?)?, 0),
                Err(_) => Self::new(digits, power?.unsigned_abs()),
            }
        };
        parse().ok_or_else(|| DecimalError(text.into()))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let places = self.places as usize;
        let padded = format!("{:0>1$}", self.digits, places + 1);
        let (whole, fraction) = padded.split_at(padded.len() - places);
        write!(
            formatter,
            "{whole}{}{fraction}",
            if places > 0 { "." } else { "" }
        )
    }
}

/// A whole value is a JSON number. Any other is text, which no reader rounds.
impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.whole() {
            Some(whole) => serializer.serialize_u64(whole),
            None => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WholeOrText;

        impl de::Visitor<'_> for WholeOrText {
            type Value = Decimal;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a whole number, or a decimal as text")
            }

            fn visit_u64<E>(self, whole: u64) -> Result<Decimal, E> {
                Ok(whole.into())
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_any(WholeOrText)
    }
}

impl JsonSchema for Decimal {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "A whole number, or an exact decimal as text.", "type": ["integer", "string"], "minimum": 0 })
    }
}
