//! The kinds of gate: the keys of each, and the rule that they come to.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::comparison::{self, Comparison, Limit, OneStatistic, Paired, Ratio};
use crate::fault::{Fault, require};
use crate::metric::Metric;
use crate::number::{Quantity, Unit, exact};
use crate::threshold::Threshold;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GateKind {
    Succeeds,
    Ratio,
    Limit,
    Compression,
    Reconstruction,
    Convergence,
    Coverage,
    Accuracy,
}

/// What a gate demands, by the evidence that it reads.
#[derive(Clone, Debug)]
pub enum Rule {
    Runs(Arc<RunsRule>),
    Paired(Arc<Paired>),
    Codec(Arc<CodecRule>),
    Suite(SuiteRule),
}

/// For the runs of any cell.
#[derive(Debug)]
pub enum RunsRule {
    Succeeds,
    Statistic(Box<OneStatistic>),
}

/// For a codec's store.
#[derive(Debug)]
pub enum CodecRule {
    Compression(Compression),
    Reconstruction(Level),
    Convergence(Convergence),
    Accuracy { at_least: Quantity },
}

/// For a suite's cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SuiteRule {
    Coverage,
}

#[derive(Debug, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum KindKeys {
    Succeeds(Succeeds),
    Ratio(Ratio),
    Limit(Limit),
    Compression(Compression),
    Reconstruction(Reconstruction),
    Convergence(Convergence),
    Coverage(Coverage),
    Accuracy(Accuracy),
}

impl KindKeys {
    /// serde's tagged enums would lose the line of an error.
    pub fn read<'de, D: Deserializer<'de>>(kind: GateKind, keys: D) -> Result<Self, D::Error> {
        match kind {
            GateKind::Succeeds => Deserialize::deserialize(keys).map(Self::Succeeds),
            GateKind::Ratio => Deserialize::deserialize(keys).map(Self::Ratio),
            GateKind::Limit => Deserialize::deserialize(keys).map(Self::Limit),
            GateKind::Compression => Deserialize::deserialize(keys).map(Self::Compression),
            GateKind::Reconstruction => Deserialize::deserialize(keys).map(Self::Reconstruction),
            GateKind::Convergence => Deserialize::deserialize(keys).map(Self::Convergence),
            GateKind::Coverage => Deserialize::deserialize(keys).map(Self::Coverage),
            GateKind::Accuracy => Deserialize::deserialize(keys).map(Self::Accuracy),
        }
    }

    /// The metric of a `ratio` or a `limit`, and the name of its baseline.
    pub fn reads(&self) -> Option<(&Metric, Option<&String>)> {
        match self {
            Self::Ratio(keys) => Some((&keys.metric, Some(&keys.baseline))),
            Self::Limit(keys) => Some((&keys.metric, None)),
            _ => None,
        }
    }

    /// The rule, and the name of the baseline if there is one.
    pub fn into_rule(self) -> Result<(Rule, Option<String>), Fault> {
        let statistic = |rule| Rule::Runs(RunsRule::Statistic(Box::new(rule)).into());
        let of_codec = |rule: CodecRule| Rule::Codec(rule.into());
        let require_lower_bound =
            |value: &Quantity| comparison::threshold(None, Some(value.clone()), Unit::None);
        Ok(match self {
            Self::Succeeds(Succeeds {}) => (Rule::Runs(RunsRule::Succeeds.into()), None),
            Self::Limit(keys) => (statistic(keys.into_rule()?), None),
            Self::Ratio(keys) => {
                let baseline = Some(keys.baseline.clone());
                match keys.into_rule()? {
                    Comparison::Paired(rule) => (Rule::Paired(rule.into()), baseline),
                    Comparison::OneStatistic(rule) => (statistic(rule), baseline),
                }
            }
            Self::Compression(keys) => {
                require_lower_bound(&keys.at_least)?;
                require(
                    (1..=22).contains(&keys.reference_level),
                    &["reference_level"],
                    "zstd's levels are 1 to 22",
                )?;
                (of_codec(CodecRule::Compression(keys)), None)
            }
            Self::Reconstruction(keys) => (of_codec(CodecRule::Reconstruction(keys.level)), None),
            Self::Convergence(keys) => {
                require_lower_bound(&keys.at_least)?;
                require(
                    keys.at_least.value <= exact(1),
                    &["at_least"],
                    "this share is at most 1",
                )?;
                require(keys.by_line > 0, &["by_line"], "it must be above zero")?;
                (of_codec(CodecRule::Convergence(keys)), None)
            }
            Self::Coverage(Coverage {}) => (Rule::Suite(SuiteRule::Coverage), None),
            Self::Accuracy(Accuracy { at_least, baseline }) => {
                require_lower_bound(&at_least)?;
                let is_possible = baseline.is_some() || at_least.value <= exact(1);
                require(
                    is_possible,
                    &["at_least"],
                    "this share is at most 1: write 0.9 for 90%",
                )?;
                (of_codec(CodecRule::Accuracy { at_least }), baseline)
            }
        })
    }
}

impl Rule {
    pub fn one_statistic(&self) -> Option<&OneStatistic> {
        let Self::Runs(rule) = self else { return None };
        let RunsRule::Statistic(rule) = &**rule else {
            return None;
        };
        Some(rule)
    }

    pub fn metric(&self) -> Option<&Metric> {
        match self {
            Self::Paired(rule) => Some(&rule.metric),
            _ => self.one_statistic().map(|rule| &rule.metric),
        }
    }

    pub fn threshold(&self) -> Option<Threshold> {
        let at_least = |value: &Quantity| Some(Threshold::at_least(value.clone()));
        match self {
            Self::Runs(rule) => match &**rule {
                RunsRule::Succeeds => None,
                RunsRule::Statistic(rule) => Some(rule.threshold.clone()),
            },
            Self::Paired(rule) => Some(rule.threshold.clone()),
            Self::Codec(rule) => match &**rule {
                CodecRule::Compression(rule) => at_least(&rule.at_least),
                CodecRule::Reconstruction(_) => at_least(&Quantity::constant("1")),
                CodecRule::Convergence(rule) => at_least(&rule.at_least),
                CodecRule::Accuracy { at_least: value } => at_least(value),
            },
            Self::Suite(SuiteRule::Coverage) => at_least(&Quantity::constant("1")),
        }
    }

    /// What decides how hard it is, apart from its threshold, metric, statistic and confidence.
    pub fn other_terms(&self) -> Vec<String> {
        let Self::Codec(rule) = self else {
            let max_cv = self.one_statistic().and_then(|rule| rule.max_cv.as_ref());
            return max_cv
                .iter()
                .map(|limit| format!("max_cv {limit}"))
                .collect();
        };
        match &**rule {
            CodecRule::Compression(rule) => match rule.reference {
                Reference::PerFile => vec![format!("zstd -{}", rule.reference_level)],
                Reference::Joined => {
                    vec![format!("zstd -{}", rule.reference_level), "joined".into()]
                }
            },
            CodecRule::Convergence(rule) => vec![format!("by record {}", rule.by_line)],
            CodecRule::Reconstruction(Level::Byte) | CodecRule::Accuracy { .. } => Vec::new(),
            CodecRule::Reconstruction(level) => vec![level.to_string()],
        }
    }
}

/// Every run was `ok`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Succeeds {}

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
pub(crate) struct Reconstruction {
    #[serde(default)]
    level: Level,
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
pub(crate) struct Coverage {}

/// The model's right answers over its prompts; with a baseline, that share over the baseline's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Accuracy {
    at_least: Quantity,
    baseline: Option<String>,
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

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reference {
    /// One zstd frame for each file.
    #[default]
    PerFile,
    /// One frame over all the files.
    Joined,
}

/// The least that passes.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    SemanticUnordered,
    Semantic,
    Exact,
    #[default]
    Byte,
}
