//! One line of `samples.jsonl`: what was seen of one run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::benchmarks::{Timing, sum_of_middle};
use crate::cell::{Cell, unique_keys};
use crate::decimal::Decimal;
use crate::digest::Digest;
use crate::fixed_time::FixedTime;
use crate::metric::Metric;

/// The metrics that in-process iterations report: the first, each later one, and the memory before them.
pub const COLD_NS: &str = "cold_ns";
pub const WARM_NS: &str = "warm_ns";
pub const RSS_BEFORE_BYTES: &str = "rss_before_bytes";

/// Twice a value, so that the median of an even count is still an integer. A reported value is in steps.
pub type Halves = u128;

/// One run. What could not be measured is `null`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample<'a> {
    /// Its line, from 0.
    pub seq: u64,
    #[serde(borrow)]
    #[schemars(with = "Cell")]
    pub cell: &'a RawValue,
    /// From 1, among the warm-ups or among the samples.
    pub round: u32,
    pub warmup: bool,
    pub outcome: Outcome,
    /// On a monotonic clock that starts with the runner.
    pub start_ns: u64,
    pub wall_ns: Option<u64>,
    /// User and system time of the whole process tree.
    pub cpu_ns: Option<u64>,
    /// The part of `cpu_ns` that was spent outside the kernel.
    pub user_ns: Option<u64>,
    pub peak_rss_bytes: Option<u64>,
    pub peak_rss_method: Option<RssMethod>,
    /// Bytes that the tree got from `read` and its kin, cached or not.
    pub read_bytes: Option<u64>,
    pub exit_code: Option<i32>,
    /// The signal that ended it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub stdout_bytes: Option<u64>,
    pub stdout_sha256: Option<Digest>,
    pub stderr_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin_consumed: Option<bool>,
    /// What went wrong that the exit status does not show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incident: Option<Incident>,
    /// The size of what an `encode` wrote, or of the files in the subject's `storage` after the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_bytes: Option<u64>,
    /// The digest of the listing of the files that a codec wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_sha256: Option<Digest>,
    /// Of the first store or stdout, by o200k and by cl100k, if they are counted and it is text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<[u64; 2]>,
    /// Why the codec refused the data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    /// The digest of the subject's `input`, just before the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_sha256: Option<Digest>,
    /// Of the subject's `storage`, after the run: the space that it takes on the disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub physical_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
    /// Those of the files that another cell was the last to write. An earlier phase counts only if a
    /// gate compares the two, and its files would help this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreign_files: Option<u64>,
    /// Those of the files that no hook or run has written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_files: Option<u64>,
    /// The metrics that have no field of their own.
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "unique_keys"
    )]
    pub metrics: BTreeMap<String, u64>,
    /// A process that a hook had left was running when this run began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside_server: Option<bool>,
    /// The guard could not see all that this run launched.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unwatched: bool,
    /// For each program that is forbidden to this run, the launches that the guard saw.
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "unique_keys"
    )]
    pub launches: BTreeMap<String, u64>,
    /// Every value from the report channel, by metric.
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "unique_keys"
    )]
    pub reported: BTreeMap<String, Vec<Decimal>>,
    /// The unit of each reported metric that has one, and of `time`.
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "unique_keys"
    )]
    pub units: BTreeMap<String, String>,
    /// For a harness's benchmark. Of those that share a process, only the first has that process's figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// The command was seen to run for a fixed time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_time: Option<FixedTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Ok,
    Timeout,
    Error,
    WrongOutput,
    LeakedProcess,
    GuardTripped,
    Skipped,
}

/// `wait4` is the largest process's high-water mark. `sampled-tree` is the largest sum over the
/// processes that ran at once, where that is more. `floor` is the least that can be measured: the
/// run may have used less.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RssMethod {
    Wait4,
    SampledTree,
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Incident {
    TimedOut,
    LeftProcesses,
    NotStarted,
    BuildFailed,
    ListFailed,
    ServerFailed,
    NoResult,
    PrepareFailed,
    NoOutput,
    BadReport,
}

impl Sample<'_> {
    /// A run counts with the median of the values that it reported.
    pub fn metric(&self, metric: &Metric) -> Option<Halves> {
        let value = match metric {
            Metric::Wall => self.wall_ns,
            Metric::Cpu => self.cpu_ns,
            Metric::PeakRss => self.peak_rss_bytes,
            Metric::ReadBytes => self.read_bytes,
            Metric::StdoutBytes => self.stdout_bytes,
            Metric::StoredBytes => self.stored_bytes,

            Metric::TokensO200k => self.tokens.map(|[count, _]| count),
            Metric::TokensCl100k => self.tokens.map(|[_, count]| count),
            Metric::PhysicalBytes => self.physical_bytes,
            Metric::FileCount => self.file_count,
            Metric::Time => return self.timing.as_ref()?.median(),
            Metric::Reported(name) => {
                let values = self.reported.get(name)?.iter().map(|value| value.steps(1));
                return sum_of_middle(values.collect::<Option<_>>()?);
            }
            other => self.metrics.get(&other.to_string()).copied(),
        };
        value.map(|value| 2 * Halves::from(value))
    }

    /// Only a harness's `time` has a mean apart from its median.
    pub fn mean(&self, metric: &Metric) -> Option<Halves> {
        match metric {
            Metric::Time => self.timing.as_ref()?.mean(),
            _ => self.metric(metric),
        }
    }

    /// The symbol of the metric's unit.
    pub fn unit(&self, metric: &Metric) -> &str {
        let name = match metric {
            Metric::Time => "time",
            Metric::Reported(name) => name,
            _ => return metric.unit().symbol(),
        };
        self.units.get(name).map_or("", String::as_str)
    }
}
