//! How metrics and quantities are spelled in specs, verdicts and schemas.

use std::borrow::Cow;

use num_bigint::BigInt;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use strum::IntoEnumIterator;

use crate::decimal::digits_and_power;
use crate::limits;
use crate::metric::Metric;
use crate::number::{Quantity, Scalar, Unit, exact};
use crate::run::OF_HARNESSES;
use crate::text::suggestion;

impl Metric {
    fn built_in() -> impl Iterator<Item = Self> {
        Self::iter().filter(|metric| !matches!(metric, Self::Reported(_)))
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Metric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        if let Some(reported) = name
            .strip_prefix("reported.")
            .filter(|name| !name.is_empty())
        {
            return Ok(Self::Reported(reported.into()));
        }
        if OF_HARNESSES.contains(&name.as_str()) {
            return Ok(Self::Reported(name));
        }
        Self::built_in()
            .find(|metric| metric.to_string() == name)
            .ok_or_else(|| {
                let known = Self::built_in().chain([Self::Reported("NAME".into())]);
                let known: Vec<_> = known.map(|metric| metric.to_string()).collect();
                let hint = suggestion(&name, known.iter().map(String::as_str));
                de::Error::custom(format!("unknown metric `{name}`; {hint}"))
            })
    }
}

impl JsonSchema for Metric {
    fn schema_name() -> Cow<'static, str> {
        "Metric".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<_> = Self::built_in()
            .map(|metric| metric.to_string())
            .chain(OF_HARNESSES.map(Into::into))
            .collect();
        json_schema!({ "anyOf": [{ "enum": names }, { "type": "string", "pattern": "^reported\\.." }] })
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QuantityError {
    #[error("`{0}` is not a number such as 1.05, \"200ms\" or \"64MiB\"; it cannot be negative")]
    Syntax(String),
    #[error("a number has at most {max} digits, and an exponent of at most {max}", max = limits::DIGITS)]
    Range,
    #[error(
        "unknown unit `{0}`; times are in ns, us, ms, s, m or h, sizes in B, kB, MB, GB, KiB, MiB or GiB, and rates as in 500/s or 5MiB/s"
    )]
    Unit(String),
}

impl std::str::FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let syntax = || QuantityError::Syntax(text.into());
        let typed = text.trim();
        let number = typed.trim_end_matches(|c: char| c.is_alphabetic() || c == '%' || c == '/');
        let suffix = &typed[number.len()..];
        let number = number.trim_end().trim_start_matches('+').replace('_', "");
        let (digits, power) = digits_and_power(&number).ok_or_else(syntax)?;
        let power = power.ok_or(QuantityError::Range)?;
        let (unit, scale) =
            Unit::parse(suffix).ok_or_else(|| QuantityError::Unit(suffix.into()))?;
        let digits: BigInt = digits.parse().map_err(|_| syntax())?;
        let value = exact(digits * scale) * exact(10).pow(power);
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

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?
            .0
            .parse()
            .map_err(de::Error::custom)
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
