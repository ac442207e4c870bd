//! The bound that a figure must keep to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::display::Rounding;
use crate::number::{Exact, Quantity};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    pub bound: Bound,
    /// As typed in the spec.
    pub value: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    AtMost,
    AtLeast,
}

impl Bound {
    /// Equality meets a threshold.
    pub fn holds<T: PartialOrd>(self, figure: T, threshold: T) -> bool {
        match self {
            Self::AtMost => figure <= threshold,
            Self::AtLeast => figure >= threshold,
        }
    }

    /// Toward the failing side, so that a miss never looks like a hit.
    pub fn rounding(self) -> Rounding {
        match self {
            Self::AtMost => Rounding::Up,
            Self::AtLeast => Rounding::Down,
        }
    }
}

impl Threshold {
    pub fn at_least(value: Quantity) -> Self {
        Self {
            bound: Bound::AtLeast,
            value,
        }
    }
    pub fn is_met(&self, figure: &Exact) -> bool {
        self.bound.holds(figure, &self.value.value)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = if self.bound == Bound::AtMost {
            "at most"
        } else {
            "at least"
        };
        write!(formatter, "{words} {}", self.value)
    }
}
