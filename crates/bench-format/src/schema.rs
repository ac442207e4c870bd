//! JSON Schemas, generated from the types. `schemas/` holds a copy of each.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::cases::CaseLine;
use crate::run::Run;
use crate::sample::Sample;
use crate::spec::Spec;
use crate::trial::ReplyLine;
use crate::verdict::Verdict;

pub const NAMES: [&str; 6] = ["spec", "run", "sample", "case", "reply", "verdict"];

/// As it is published.
pub fn named(name: &str) -> Option<Value> {
    generate(name, SchemaSettings::draft2020_12())
}

/// The same rules in draft 7. A validator first compiles the draft's own schema, and that of 2020-12
/// takes longer than all the rest of admitting a small bundle.
pub fn for_validator(name: &str) -> Option<Value> {
    generate(name, SchemaSettings::draft07())
}

fn generate(name: &str, settings: SchemaSettings) -> Option<Value> {
    let generator = settings.into_generator();
    let schema = match name {
        "spec" => generator.into_root_schema_for::<Spec>(),
        "run" => generator.into_root_schema_for::<Run>(),
        "sample" => generator.into_root_schema_for::<Sample>(),
        "case" => generator.into_root_schema_for::<CaseLine>(),
        "reply" => generator.into_root_schema_for::<ReplyLine>(),
        "verdict" => generator.into_root_schema_for::<Verdict>(),
        _ => return None,
    };
    Some(schema.to_value())
}
