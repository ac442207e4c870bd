//! The spec, as typed. [`crate::plan`] checks what its parts mean together.

mod data;
mod error;
mod gate;
mod host;
mod load;
mod metric;
mod projection;
mod shorthand;
mod subject;
mod threshold;

use std::borrow::Cow;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

pub use self::data::{Api, DataFile, Generate, Model, Rows};
pub use self::error::{Fault, SpecError};
pub use self::gate::{
    Accuracy, Compression, Confidence, Convergence, Coverage, Gate, GateKind, Level, Limit, Ratio,
    Reconstruction, Reference, Statistic, Succeeds,
};
pub use self::host::{Claim, HostKind, HostRules, Release, Toolchain};
pub use self::metric::{Metric, Tokenizer};
pub use self::projection::{Law, LawFor, Projection};
pub use self::shorthand::{Builtin, OWN_PROGRAM};
pub use self::subject::{Command, Expect, Per, Record, Subject};
pub use self::threshold::{Bound, Threshold};
use crate::digest::Digest;
use crate::number::{Quantity, Scalar};

/// The version of the spec format.
pub const VERSION: u32 = 1;

/// A benchmark's method and thresholds, fixed before the run.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    pub name: String,
    #[serde(default)]
    pub host: HostRules,
    #[serde(default)]
    pub claim: Claim,
    #[serde(default)]
    pub protocol: Protocol,
    #[serde(default)]
    pub guard: Guard,
    pub model: Option<Model>,
    /// Placeholders that `--set` fills.
    #[serde(default)]
    pub params: IndexMap<String, Param>,
    /// A subject that mentions `{NAME}` runs once for each value.
    #[serde(default)]
    #[schemars(with = "MatrixAsTyped")]
    pub matrix: IndexMap<String, Vec<Scalar>>,
    /// `exclude` under `[matrix]`, which the loader reads apart.
    #[serde(skip)]
    pub excluded: Vec<IndexMap<String, Scalar>>,
    #[serde(default)]
    pub corpus: IndexMap<String, Corpus>,
    pub subject: IndexMap<String, Subject>,
    /// What every run must do.
    #[serde(default)]
    pub expect: Expect,
    #[serde(default, rename = "gate", deserialize_with = "load::read_apart")]
    #[schemars(with = "Vec<Gate>")]
    pub gates: Vec<Gate>,
    #[serde(default, rename = "projection")]
    pub projections: Vec<Projection>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// Programs that no run may launch, by name or by path.
    pub forbid: Vec<String>,
}

/// The name by which `PATH` would find a forbidden program.
pub fn program_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is here for its schema")]
struct MatrixAsTyped {
    /// Cells to leave out, by their values; `subject` and `corpus` are axes here.
    #[serde(default)]
    exclude: Vec<IndexMap<String, Scalar>>,
    #[serde(flatten)]
    axes: IndexMap<String, Vec<Scalar>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    Warm,
    /// The page cache is dropped before each run.
    Cold,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a default value, or { required = true }")]
pub enum Param {
    Default(Scalar),
    Required { required: bool },
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protocol {
    /// Runs that are recorded and never counted. The default is 1, or 0 under `sequential`.
    pub warmups: Option<u32>,
    pub samples: Option<Samples>,
    /// Where `"auto"` gives up. The default is 200.
    pub max_samples: Option<u32>,
    /// Where `"auto"` gives up. The default is 30 minutes.
    pub max_time: Option<Quantity>,
    #[serde(default)]
    pub order: Order,
    /// For each run and hook. The default is 30 minutes.
    pub timeout: Option<Quantity>,
    /// The CPUs that runs are pinned to.
    #[serde(default)]
    pub cpus: Vec<usize>,
    pub cache: Option<Cache>,
    /// For the built-in formats and parsers. The default is 11.
    pub iterations: Option<u32>,
}

impl Protocol {
    const HALF_HOUR_NS: u64 = 1_800_000_000_000;

    pub fn max_samples(&self) -> u32 {
        self.max_samples.unwrap_or(200)
    }

    pub(crate) fn max_time_ns(&self) -> u64 {
        self.max_time.as_ref().map_or(Self::HALF_HOUR_NS, Quantity::whole)
    }

    pub(crate) fn timeout_ns(&self) -> u64 {
        self.timeout.as_ref().map_or(Self::HALF_HOUR_NS, Quantity::whole)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Shuffled,
    Alternating,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Samples {
    Auto,
    Fixed(u32),
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(deserializer)?.0.as_str() {
            "auto" => Ok(Self::Auto),
            count => (count.parse().ok().filter(|&count| count > 0).map(Self::Fixed))
                .ok_or_else(|| de::Error::custom("`samples` is \"auto\" or a whole number from 1")),
        }
    }
}

impl JsonSchema for Samples {
    fn schema_name() -> Cow<'static, str> {
        "Samples".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "const": "auto" }, { "type": "integer", "minimum": 1 }] })
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    /// A file, or a folder read recursively; relative to the spec.
    pub path: Option<String>,
    pub generate: Option<Generate>,
    /// Written by `bench-run pin`.
    #[serde(default, deserialize_with = "load::pin")]
    pub sha256: Option<Digest>,
    /// Measure and pin `*.zst` and `*.gz` as their content.
    pub unpack: Option<bool>,
    /// Globs; only the files that match one are part of the corpus.
    #[serde(default)]
    pub include: Vec<String>,
    /// The bundle may hold this data.
    #[serde(default)]
    pub retain: bool,
}
