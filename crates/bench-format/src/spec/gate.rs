//! Gates: a figure, and the threshold that it must meet.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Bound, Metric, Threshold};
use crate::number::{Quantity, Scalar};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub id: String,
    /// A subject's name, a list of them, or `"*"` for all that the gate can judge.
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany")]
    pub subject: Vec<String>,
    /// Only the cells with these values.
    #[serde(default, rename = "where")]
    pub only: IndexMap<String, Scalar>,
    /// Reported, and kept out of the verdict.
    #[serde(default)]
    pub advisory: bool,
    /// The loader reads this apart: serde's tagged enums lose the line of an error.
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub kind: GateKind,
}

#[derive(Debug, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum GateKind {
    Succeeds(Succeeds),
    Ratio(Ratio),
    Limit(Limit),
    Compression(Compression),
    Reconstruction(Reconstruction),
    Convergence(Convergence),
    Coverage(Coverage),
    Accuracy(Accuracy),
}

impl Default for GateKind {
    fn default() -> Self {
        Self::Succeeds(Succeeds {})
    }
}

impl GateKind {
    pub(super) const NAMES: [&str; 8] = [
        "succeeds",
        "ratio",
        "limit",
        "compression",
        "reconstruction",
        "convergence",
        "coverage",
        "accuracy",
    ];

    /// Reads the keys of the kind `name`. `None` if there is no such kind.
    pub(super) fn read<'de, D: Deserializer<'de>>(name: &str, keys: D) -> Option<Result<Self, D::Error>> {
        Some(match name {
            "succeeds" => Deserialize::deserialize(keys).map(Self::Succeeds),
            "ratio" => Deserialize::deserialize(keys).map(Self::Ratio),
            "limit" => Deserialize::deserialize(keys).map(Self::Limit),
            "compression" => Deserialize::deserialize(keys).map(Self::Compression),
            "reconstruction" => Deserialize::deserialize(keys).map(Self::Reconstruction),
            "convergence" => Deserialize::deserialize(keys).map(Self::Convergence),
            "coverage" => Deserialize::deserialize(keys).map(Self::Coverage),
            "accuracy" => Deserialize::deserialize(keys).map(Self::Accuracy),
            _ => return None,
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Succeeds(_) => "succeeds",
            Self::Ratio(_) => "ratio",
            Self::Limit(_) => "limit",
            Self::Compression(_) => "compression",
            Self::Reconstruction(_) => "reconstruction",
            Self::Convergence(_) => "convergence",
            Self::Coverage(_) => "coverage",
            Self::Accuracy(_) => "accuracy",
        }
    }

    /// It judges a codec's store, not the runs of one operation.
    pub fn judges_store(&self) -> bool {
        matches!(
            self,
            Self::Compression(_) | Self::Reconstruction(_) | Self::Convergence(_) | Self::Accuracy(_)
        )
    }

    pub fn baseline(&self) -> Option<&String> {
        match self {
            Self::Ratio(ratio) => Some(&ratio.baseline),
            Self::Accuracy(accuracy) => accuracy.baseline.as_ref(),
            _ => None,
        }
    }

    pub fn metric(&self) -> Option<&Metric> {
        match self {
            Self::Ratio(Ratio { metric, .. }) | Self::Limit(Limit { metric, .. }) => Some(metric),
            _ => None,
        }
    }

    /// The confidence of a ratio that the sign test judges.
    pub fn confidence(&self) -> Option<Quantity> {
        let Self::Ratio(ratio) = self else { return None };
        match &ratio.confidence {
            Some(Confidence(level)) => level.clone(),
            None if ratio.statistic.is_some() || ratio.metric.is_measured_once() => None,
            None => Some(Quantity::constant("0.99")),
        }
    }

    /// The statistic of a gate that compares one.
    pub fn statistic(&self) -> Option<Statistic> {
        match self {
            Self::Ratio(ratio) if self.confidence().is_none() => {
                Some(ratio.statistic.unwrap_or(Statistic::Median))
            }
            Self::Limit(limit) if !limit.metric.is_timing() => {
                Some(limit.statistic.unwrap_or(Statistic::Max))
            }
            Self::Limit(limit) => Some(limit.statistic.unwrap_or(Statistic::Median)),
            _ => None,
        }
    }

    /// `None` for a gate without one, or with both bounds.
    pub fn threshold(&self) -> Option<Threshold> {
        let (at_most, at_least) = match self {
            Self::Succeeds(_) => (None, None),
            Self::Ratio(Ratio { at_most, at_least, .. }) | Self::Limit(Limit { at_most, at_least, .. }) => {
                (at_most.clone(), at_least.clone())
            }
            Self::Compression(gate) => (None, Some(gate.at_least.clone())),
            Self::Reconstruction(_) | Self::Coverage(_) => (None, Some(Quantity::constant("1"))),
            Self::Accuracy(gate) => (None, Some(gate.at_least.clone())),
            Self::Convergence(gate) => (None, Some(gate.at_least.clone())),
        };
        match (at_most, at_least) {
            (Some(value), None) => Some(Threshold { bound: Bound::AtMost, value }),
            (None, Some(value)) => Some(Threshold { bound: Bound::AtLeast, value }),
            _ => None,
        }
    }
}

/// Every run was `ok`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Succeeds {}

/// The subject's metric over the baseline's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ratio {
    pub metric: Metric,
    pub baseline: String,
    pub at_most: Option<Quantity>,
    pub at_least: Option<Quantity>,
    /// A level such as 0.99, which is the default, or `"none"`.
    pub confidence: Option<Confidence>,
    pub statistic: Option<Statistic>,
    pub max_cv: Option<Quantity>,
}

/// The metric itself.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub metric: Metric,
    pub at_most: Option<Quantity>,
    pub at_least: Option<Quantity>,
    pub statistic: Option<Statistic>,
    pub max_cv: Option<Quantity>,
}

/// A1: the size under zstd over the stored size.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compression {
    pub at_least: Quantity,
    #[serde(default = "reference_level")]
    #[schemars(range(min = 1, max = 22))]
    pub reference_level: i32,
    #[serde(default)]
    pub reference: Reference,
}

/// C1: the share of records that come back.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reconstruction {
    #[serde(default)]
    pub level: Level,
}

/// C2: a service's templates at the mark over those at the end.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Convergence {
    #[serde(default = "half")]
    pub at_least: Quantity,
    #[serde(default = "million")]
    pub by_line: u64,
}

/// Each listed case has exactly one result, and none failed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Coverage {}

/// The model's right answers over its prompts; with a baseline, that share over the baseline's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accuracy {
    pub at_least: Quantity,
    pub baseline: Option<String>,
}

fn reference_level() -> i32 {
    19
}

fn half() -> Quantity {
    Quantity::constant("0.5")
}

fn million() -> u64 {
    1_000_000
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reference {
    /// One zstd frame for each file.
    #[default]
    PerFile,
    /// One frame over all the files.
    Joined,
}

/// The least that passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    SemanticUnordered,
    Semantic,
    Exact,
    #[default]
    Byte,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Statistic {
    Median,
    P95,
    Mean,
    Min,
    Max,
    /// The very first run, even if it is a warm-up.
    First,
}

#[derive(Debug, JsonSchema)]
pub struct Confidence(#[schemars(with = "Quantity")] pub Option<Quantity>);

impl<'de> Deserialize<'de> for Confidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(deserializer)?.0.as_str() {
            "none" => Ok(Self(None)),
            level => level.parse().map(|level| Self(Some(level))).map_err(de::Error::custom),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a subject's name, or a list of them")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::One(name) => vec![name],
        OneOrMany::Many(names) => names,
    })
}
