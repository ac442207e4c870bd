//! A value of a spec that may be typed with or without quotes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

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
