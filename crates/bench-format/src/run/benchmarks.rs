//! A harness's evidence: the benchmarks that it lists, and the samples that it takes of each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::decimal::{Decimal, steps_of};

/// The reported metrics that harnesses give, for one iteration. A spec may leave out their `reported.`.
pub const ALLOCATIONS: &str = "allocations";
pub const ALLOCATED_BYTES: &str = "allocated_bytes";
pub const THROUGHPUT: &str = "throughput";
pub const OF_HARNESSES: [&str; 3] = [ALLOCATIONS, ALLOCATED_BYTES, THROUGHPUT];

/// What one cell of a subject that has a `harness` listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BenchmarkList {
    pub cell: Cell,
    /// The benchmarks that are measured. Those of one batch share a process.
    pub batches: Vec<Vec<String>>,
    /// Those that the harness skipped.
    pub skipped: Vec<String>,
    /// Those that `select` left out.
    pub left_out: Vec<String>,
    /// Programs and files that have benchmarks, and are of another harness or outside the build.
    pub unread: Vec<String>,
}

impl BenchmarkList {
    pub fn measured(&self) -> impl Iterator<Item = &String> {
        self.batches.iter().flatten()
    }
}

/// What a harness measured in one run of one benchmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Timing {
    /// Each of its own samples: the iterations, and the time of them all.
    Samples(Vec<(u64, Decimal)>),
    /// For one iteration, from a harness that gives no more.
    Summary { median: Decimal, mean: Decimal },
}

/// The sum of the two middle values, which is twice the median.
pub(super) fn sum_of_middle(mut values: Vec<u128>) -> Option<u128> {
    values.sort_unstable();
    Some(values.get(values.len() / 2)? + values[(values.len() - 1) / 2])
}

/// Each is the time of one iteration, in halves of a step.
impl Timing {
    pub fn median(&self) -> Option<u128> {
        match self {
            Self::Samples(samples) => {
                let each = samples
                    .iter()
                    .map(|(iterations, total)| total.steps(*iterations));
                sum_of_middle(each.collect::<Option<_>>()?)
            }
            Self::Summary { median, .. } => Some(2 * median.steps(1)?),
        }
    }

    pub fn mean(&self) -> Option<u128> {
        let steps = match self {
            Self::Samples(samples) => steps_of(
                samples
                    .iter()
                    .map(|(_, total)| total.steps(1))
                    .sum::<Option<_>>()?,
                samples
                    .iter()
                    .map(|(iterations, _)| u128::from(*iterations))
                    .sum(),
            ),
            Self::Summary { mean, .. } => mean.steps(1),
        };
        Some(2 * steps?)
    }
}
