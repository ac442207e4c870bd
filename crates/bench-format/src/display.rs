//! Exact numbers as text. Nothing here decides a verdict.

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use crate::number::{Exact, SIZES, TIMES, Unit};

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
            significant(
                &Exact::new_raw(value.numer().clone(), value.denom() * scale),
                rounding,
            ) + " "
                + name
        }
        _ => with_unit(value, Unit::None, rounding) + " " + units[0].0,
    }
}
