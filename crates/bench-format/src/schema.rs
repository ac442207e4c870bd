//! JSON Schemas, generated from the types. `schemas/` holds a copy of each.

use schemars::schema_for;
use serde_json::Value;

use crate::cases::CaseLine;
use crate::run::Run;
use crate::sample::Sample;
use crate::spec::Spec;
use crate::trial::ReplyLine;
use crate::verdict::Verdict;

pub const NAMES: [&str; 6] = ["spec", "run", "sample", "case", "reply", "verdict"];

pub fn named(name: &str) -> Option<Value> {
    let schema = match name {
        "spec" => schema_for!(Spec),
        "run" => schema_for!(Run),
        "sample" => schema_for!(Sample),
        "case" => schema_for!(CaseLine),
        "reply" => schema_for!(ReplyLine),
        "verdict" => schema_for!(Verdict),
        _ => return None,
    };
    Some(schema.to_value())
}
