//! `ratio` and `limit`: a metric against a threshold.

use num_traits::Zero;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::fault::{Fault, require, require_unit};
use crate::metric::Metric;
use crate::number::{Quantity, Scalar, Unit, exact, fraction};
use crate::threshold::{Bound, Threshold};

/// Each round's ratio is held to the threshold, until the sign test decides.
#[derive(Debug)]
pub struct Paired {
    pub metric: Metric,
    pub threshold: Threshold,
    pub confidence: Quantity,
}

/// One statistic of the samples, or its ratio to the baseline's, is held to the threshold.
#[derive(Debug)]
pub struct OneStatistic {
    pub metric: Metric,
    pub threshold: Threshold,
    pub statistic: Statistic,
    /// A second statistic that must meet the threshold too.
    pub also: Option<Statistic>,
    /// The spec names no statistic.
    pub is_default: bool,
    pub max_cv: Option<Quantity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Statistic {
    Median,
    P95,
    Mean,
    Min,
    Max,
    /// The very first run, even if it is a warm-up.
    First,
}

pub(super) enum Comparison {
    Paired(Paired),
    OneStatistic(OneStatistic),
}

/// The subject's metric over the baseline's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ratio {
    pub(super) metric: Metric,
    pub(super) baseline: String,
    at_most: Option<Quantity>,
    at_least: Option<Quantity>,
    /// A level such as 0.99, which is the default, or `"none"`.
    confidence: Option<Confidence>,
    statistic: Option<Statistic>,
    max_cv: Option<Quantity>,
}

/// The metric itself.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limit {
    pub(super) metric: Metric,
    at_most: Option<Quantity>,
    at_least: Option<Quantity>,
    statistic: Option<Statistic>,
    max_cv: Option<Quantity>,
}

#[derive(Debug, JsonSchema)]
struct Confidence(#[schemars(with = "Quantity")] Option<Quantity>);

impl<'de> Deserialize<'de> for Confidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(deserializer)?.0.as_str() {
            "none" => Ok(Self(None)),
            level => level
                .parse()
                .map(|level| Self(Some(level)))
                .map_err(de::Error::custom),
        }
    }
}

pub(super) fn threshold(
    at_most: Option<Quantity>,
    at_least: Option<Quantity>,
    unit: Unit,
) -> Result<Threshold, Fault> {
    let (key, bound, value) = match (at_most, at_least) {
        (Some(value), None) => ("at_most", Bound::AtMost, value),
        (None, Some(value)) => ("at_least", Bound::AtLeast, value),
        _ => {
            return Err(Fault::at(
                &[],
                "this gate needs either `at_most` or `at_least`",
            ));
        }
    };
    require_unit(Some(&value), unit, &[key])?;
    let can_fail = bound == Bound::AtMost || !value.value.is_zero();
    require(
        can_fail,
        &[key],
        "every figure is at least 0, so this gate could never fail",
    )?;
    Ok(Threshold { bound, value })
}

/// A size must keep to its bound in every run. A time has noise that its subject did not cause.
fn worst_run(metric: &Metric, bound: Bound) -> Option<Statistic> {
    match bound {
        _ if metric.is_timing() => None,
        Bound::AtMost => Some(Statistic::Max),
        Bound::AtLeast => Some(Statistic::Min),
    }
}

impl Limit {
    pub(super) fn into_rule(self) -> Result<OneStatistic, Fault> {
        let Self { metric, max_cv, .. } = self;
        // A reported metric's unit is known only from its samples.
        let typed = self.at_most.as_ref().or(self.at_least.as_ref());
        let unit = match (&metric, typed) {
            (Metric::Reported(_), Some(typed)) => typed.unit,
            _ => metric.unit(),
        };
        let threshold = threshold(self.at_most, self.at_least, unit)?;
        require_unit(max_cv.as_ref(), Unit::None, &["max_cv"])?;
        let default = worst_run(&metric, threshold.bound).unwrap_or(Statistic::Median);
        Ok(OneStatistic {
            statistic: self.statistic.unwrap_or(default),
            also: None,
            is_default: self.statistic.is_none(),
            metric,
            threshold,
            max_cv,
        })
    }
}

impl Ratio {
    pub(super) fn into_rule(self) -> Result<Comparison, Fault> {
        let Self {
            metric,
            statistic,
            max_cv,
            ..
        } = self;
        let threshold = threshold(self.at_most, self.at_least, Unit::None)?;
        require_unit(max_cv.as_ref(), Unit::None, &["max_cv"])?;
        let confidence = match self.confidence {
            Some(Confidence(level)) => level,
            None if statistic.is_some() || metric.is_exact_size() => None,
            None => Some(Quantity::constant("0.99")),
        };
        let Some(confidence) = confidence else {
            // The worst runs alone would let one outlier of the baseline excuse the subject.
            let (statistic, also) = match statistic {
                Some(named) => (named, None),
                None => (Statistic::Median, worst_run(&metric, threshold.bound)),
            };
            return Ok(Comparison::OneStatistic(OneStatistic {
                metric,
                threshold,
                statistic,
                also,
                is_default: self.statistic.is_none(),
                max_cv,
            }));
        };

        let path = ["confidence"];
        let in_range =
            confidence.unit == Unit::None && (fraction(1, 2)..exact(1)).contains(&confidence.value);
        require(
            in_range,
            &path,
            "a confidence is from 0.5 to below 1, such as 0.99; or \"none\"",
        )?;
        require(
            statistic.is_none(),
            &path,
            "a confidence judges rounds, not a `statistic`",
        )?;
        require(
            !metric.is_exact_size(),
            &path,
            "this metric has no noise, so it takes no confidence",
        )?;
        let message = "`max_cv` does not go with a confidence; say `confidence = \"none\"` to compare one statistic";
        require(max_cv.is_none(), &["max_cv"], message)?;
        Ok(Comparison::Paired(Paired {
            metric,
            threshold,
            confidence,
        }))
    }
}
