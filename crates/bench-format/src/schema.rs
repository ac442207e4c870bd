//! JSON Schemas, generated from the types. `schemas/` holds a copy of each.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::load;
use crate::run::{CaseLine, ReplyLine, Run, Sample};
use crate::verdict::Verdict;

#[derive(
    Clone, Copy, Debug, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Document {
    Spec,
    Run,
    Sample,
    Case,
    Reply,
    Verdict,
}

impl Document {
    /// As it is published.
    pub fn schema(self) -> Value {
        self.generate(SchemaSettings::draft2020_12())
    }

    /// The same rules in draft 7. A validator first compiles the draft's own schema, and that of
    /// 2020-12 takes longer than all the rest of admitting a small bundle.
    pub fn schema_for_validator(self) -> Value {
        self.generate(SchemaSettings::draft07())
    }

    fn generate(self, settings: SchemaSettings) -> Value {
        let generator = settings.into_generator();
        let schema = match self {
            Self::Spec => generator.into_root_schema_for::<load::Spec>(),
            Self::Run => generator.into_root_schema_for::<Run>(),
            Self::Sample => generator.into_root_schema_for::<Sample>(),
            Self::Case => generator.into_root_schema_for::<CaseLine>(),
            Self::Reply => generator.into_root_schema_for::<ReplyLine>(),
            Self::Verdict => generator.into_root_schema_for::<Verdict>(),
        };
        schema.to_value()
    }
}
