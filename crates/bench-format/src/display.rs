//! Exact numbers as text. Nothing here decides a verdict.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::metric::Metric;
use crate::number::{Exact, exact};
use crate::text::grouped;
use crate::unit::{SIZES, TIMES, Unit};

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
    to_digits(value, 3, rounding)
}

fn to_digits(value: &Exact, digits: u32, rounding: Rounding) -> String {
    if value.is_zero() {
        return "0".into();
    }
    let length = |number: &BigInt| number.to_string().len() as i32;
    let mut decimals = digits as i32 + length(value.denom()) - length(value.numer());
    while scaled(value, decimals, rounding) >= 10_u64.pow(digits).into() {
        decimals -= 1;
    }
    fixed(value, decimals, rounding)
}

/// A ratio to three significant figures, or to as many places as `threshold` has, so that the two can be compared.
pub fn ratio_beside(value: &Exact, threshold: &Exact, rounding: Rounding) -> String {
    let (shown, needed) = (significant(value, rounding), decimals_of(threshold));
    let decimals = shown
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len() as i32);
    if needed > decimals.max(2) {
        fixed(value, needed + 1, rounding)
    } else {
        shown
    }
}

/// The places that a typed number needs.
pub fn decimals_of(value: &Exact) -> i32 {
    let most = 2 * crate::limits::DIGITS as i32;
    (0..most)
        .find(|&decimals| (value * exact(10).pow(decimals)).is_integer())
        .unwrap_or(most)
}

/// A ratio as a change: 1.031 is `+3.1%`.
pub fn percent_change(ratio: &Exact, decimals: i32, rounding: Rounding) -> String {
    let hundred = scaled(&exact(100), decimals, rounding);
    let steps = scaled(&(ratio * exact(100)), decimals, rounding) - hundred;
    let sign = if steps.is_negative() { '−' } else { '+' };
    let size = Exact::new(steps.abs(), BigInt::from(10).pow(decimals.unsigned_abs()));
    format!("{sign}{}%", fixed(&size, decimals, Rounding::Nearest))
}

/// `value` to three significant figures, in the unit that suits its size.
pub fn with_unit(value: &Exact, unit: Unit, rounding: Rounding) -> String {
    with_unit_to_digits(value, unit, 3, rounding)
}

/// A metric's value, to the nearest. Instructions are shown in full, since they are compared to the last digits.
pub fn of_metric(value: &Exact, metric: &Metric, digits: u32) -> String {
    match metric {
        Metric::Instructions => grouped(value.round().to_integer().to_u64().unwrap_or(u64::MAX)),
        _ => with_unit_to_digits(value, metric.unit(), digits, Rounding::Nearest),
    }
}

/// `symbol` is a sample's, and need not be of a unit that is known.
pub fn with_symbol(value: &Exact, symbol: &str, digits: u32, rounding: Rounding) -> String {
    let unit = Unit::of_symbol(symbol);
    let shown = with_unit_to_digits(value, unit, digits, rounding);
    if unit.symbol() == symbol {
        shown
    } else {
        format!("{shown} {symbol}")
    }
}

fn with_unit_to_digits(value: &Exact, unit: Unit, digits: u32, rounding: Rounding) -> String {
    let units = match unit {
        Unit::None if value.is_integer() => return value.to_string(),
        Unit::None => return to_digits(value, digits, rounding),
        Unit::Nanoseconds => &TIMES[..4],
        Unit::Bytes => &SIZES[..5],
        Unit::PerSecond => &[
            ("/s", 1),
            ("k/s", 1_000),
            ("M/s", 1_000_000),
            ("G/s", 1_000_000_000),
        ],
        Unit::BytesPerSecond => {
            return with_unit_to_digits(value, Unit::Bytes, digits, rounding) + "/s";
        }
    };
    let whole = value.to_integer().to_u64().unwrap_or(u64::MAX);
    match units.iter().rfind(|(_, scale)| whole >= *scale) {
        // Left unreduced, since reducing would take most of the time.
        Some(&(name, scale)) if scale > 1 => {
            to_digits(
                &Exact::new_raw(value.numer().clone(), value.denom() * scale),
                digits,
                rounding,
            ) + " "
                + name
        }
        _ => with_unit_to_digits(value, Unit::None, digits, rounding) + " " + units[0].0,
    }
}
