//! How metrics and quantities are spelled in specs, verdicts and schemas.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use strum::IntoEnumIterator;

use crate::metric::Metric;
use crate::number::{Quantity, Scalar};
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
        let names: Vec<_> = Self::built_in().collect();
        json_schema!({ "anyOf": [{ "enum": names }, { "type": "string", "pattern": "^reported\\.." }] })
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
