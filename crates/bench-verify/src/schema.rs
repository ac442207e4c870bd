//! Parses a document of a bundle, and holds it to its schema.

use bench_format::schema::Document;
use bench_format::verdict::ProblemCode as Code;
use jsonschema::Validator;
use jsonschema::json::JsonText;
use serde::Deserialize;

use crate::problems::Problems;

/// A schema that is built into the admitter.
pub(crate) struct Schema(Validator<JsonText>);

impl Schema {
    pub fn of(document: Document) -> Self {
        let schema = document.schema_for_validator();
        Self(
            jsonschema::options_for::<JsonText>()
                .should_validate_formats(false)
                .build(&schema)
                .expect("a generated schema is valid"),
        )
    }

    /// The types catch repeated keys and bound the nesting; the schema catches the other spellings
    /// that serde would let through, such as an array for an object.
    pub fn parse<'a, T: Deserialize<'a>>(&self, json: &'a [u8]) -> Result<T, (Code, String)> {
        let value = serde_json::from_slice(json).map_err(classify)?;
        let document = JsonText::parse(json).map_err(classify)?;
        if self.0.is_valid(document.root()) {
            return Ok(value);
        }
        let cause = self
            .0
            .validate(document.root())
            .err()
            .map(|error| format!("{}: {}", error.instance_path(), error.masked()));
        Err((Code::SchemaViolation, cause.unwrap_or_default()))
    }

    /// A document on each line of the file `name`.
    pub fn parse_lines<'a, T: Deserialize<'a>>(
        &self,
        name: &str,
        text: &'a [u8],
        problems: &mut Problems,
    ) -> Option<Vec<T>> {
        let parse = |(line, number)| {
            self.parse(line)
                .map_err(|(code, cause)| {
                    problems.add(code, format!("{name}, line {number}: {cause}"))
                })
                .ok()
        };
        text.split_inclusive(|&byte| byte == b'\n')
            .zip(1..)
            .map(parse)
            .collect()
    }
}

pub(crate) fn classify(error: serde_json::Error) -> (Code, String) {
    let message = error.to_string();
    let code = if !error.is_data() {
        Code::InvalidJson
    } else if message.starts_with("unknown field") {
        Code::UnknownField
    } else if message.starts_with("duplicate field") {
        Code::RepeatedKey
    } else {
        Code::SchemaViolation
    };
    // The list of all fields would bury the cause.
    (
        code,
        message
            .split_once(", expected one of")
            .map_or(&*message, |(cause, _)| cause)
            .replace("duplicate field", "repeated key"),
    )
}
