//! A number in a verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::number::Exact;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    /// A fraction in lowest terms, of nanoseconds or bytes where it has a unit.
    pub exact: String,
    /// Rounded toward the failing side.
    pub display: String,
}

impl Figure {
    pub fn new(value: &Exact, display: String) -> Self {
        Self {
            exact: format!("{}/{}", value.numer(), value.denom()),
            display,
        }
    }

    pub fn value(&self) -> Option<Exact> {
        self.exact.parse().ok()
    }

    /// For a chart, or a tool that takes floats. No result rests on it.
    pub fn approximately(&self) -> f64 {
        let parts = self
            .exact
            .split_once('/')
            .and_then(|(above, below)| above.parse::<f64>().ok().zip(below.parse::<f64>().ok()));
        parts.map_or(f64::NAN, |(above, below)| above / below)
    }
}
