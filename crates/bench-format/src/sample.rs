//! One line of `samples.jsonl`: what was seen of one run.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::cell::{Cell, unique_keys};
use crate::digest::Digest;
use crate::plan::Plan;
use crate::spec::Metric;

/// Twice a value, so that the median of an even count is still an integer.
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
    /// The size of what an `encode` wrote.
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
    /// For each program that is forbidden to this run, the launches that the guard saw.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique_keys")]
    pub launches: BTreeMap<String, u64>,
    /// Every value from the report channel, by metric.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique_keys")]
    pub reported: BTreeMap<String, Vec<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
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
/// processes that ran at once, where that is more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RssMethod {
    Wait4,
    SampledTree,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Incident {
    TimedOut,
    LeftProcesses,
    NotStarted,
    PrepareFailed,
    NoOutput,
    BadReport,
}

impl<'a> Sample<'a> {
    /// A sample with nothing measured.
    pub fn skipped(seq: u64, cell: &'a RawValue, round: u32, warmup: bool, start_ns: u64) -> Self {
        Self {
            seq,
            cell,
            round,
            warmup,
            outcome: Outcome::Skipped,
            start_ns,
            wall_ns: None,
            cpu_ns: None,
            user_ns: None,
            peak_rss_bytes: None,
            peak_rss_method: None,
            read_bytes: None,
            exit_code: None,
            signal: None,
            stdout_bytes: None,
            stdout_sha256: None,
            stderr_bytes: None,
            stdin_consumed: None,
            incident: None,
            stored_bytes: None,
            files_sha256: None,
            tokens: None,
            unsupported: None,
            input_sha256: None,
            physical_bytes: None,
            file_count: None,
            launches: BTreeMap::new(),
            reported: BTreeMap::new(),
        }
    }

    /// Why the run is not `ok`, from its observations alone. `files` is what a `decode` must write.
    pub(crate) fn failure(
        &self,
        plan: &Plan,
        cell: usize,
        files: Option<Digest>,
    ) -> Option<(Outcome, String)> {
        if let Some((program, _)) = self.launches.iter().find(|(_, launches)| **launches > 0) {
            return Some((Outcome::GuardTripped, format!("`{program}` was launched, and is forbidden")));
        }
        if let Some((_, program)) =
            plan.forbidden(cell).find(|(_, program)| !self.launches.contains_key(*program))
        {
            return Some((Outcome::Error, format!("the guard on `{program}` was not read")));
        }
        if let Some(reason) = &self.unsupported {
            return Some((Outcome::Error, format!("it refused the data: {reason}")));
        }
        let expect = &plan.cells[cell].expect;
        let is_late = self.wall_ns > Some(plan.timeout_ns);
        if let Some(incident) = self.incident.or(is_late.then_some(Incident::TimedOut)) {
            let (outcome, cause) = match incident {
                Incident::TimedOut => (Outcome::Timeout, "it ran past the timeout"),
                Incident::LeftProcesses => (Outcome::LeakedProcess, "it left a process running"),
                Incident::NotStarted => (Outcome::Error, "it could not be started"),
                Incident::PrepareFailed => (Outcome::Error, "its `prepare` hook failed"),
                Incident::NoOutput => (Outcome::Error, "it left no plain files at {output}"),
                Incident::BadReport => (Outcome::Error, "its report is not valid"),
            };
            return Some((outcome, cause.into()));
        }
        let wanted = expect.exit_code.unwrap_or(0);
        match (self.signal, self.exit_code) {
            (Some(signal), _) => return Some((Outcome::Error, format!("it was killed by signal {signal}"))),
            (_, None) => return Some((Outcome::Error, "it has no exit status".into())),
            (_, Some(code)) if code != i32::from(wanted) => {
                return Some((Outcome::Error, format!("it exited with status {code}, not {wanted}")));
            }
            _ => {}
        }
        let unlike_corpus = files.is_some_and(|files| self.files_sha256 != Some(files));
        differs("stdout_bytes", self.stdout_bytes, expect.stdout_bytes)
            .or_else(|| differs("stdout_sha256", self.stdout_sha256, expect.stdout_sha256))
            .or_else(|| differs("stderr_bytes", self.stderr_bytes, expect.stderr_bytes))
            .or_else(|| differs("stdin_consumed", self.stdin_consumed, expect.stdin_consumed))
            .or_else(|| unlike_corpus.then(|| "what it decoded is not the corpus".into()))
            .map(|cause| (Outcome::WrongOutput, cause))
    }

    /// A run counts with the median of the values that it reported.
    pub fn metric(&self, metric: &Metric) -> Option<Halves> {
        let value = match metric {
            Metric::Wall => self.wall_ns,
            Metric::Cpu => self.cpu_ns,
            Metric::PeakRss => self.peak_rss_bytes,
            Metric::ReadBytes => self.read_bytes,
            Metric::StdoutBytes => self.stdout_bytes,
            Metric::StoredBytes => self.stored_bytes,
            Metric::GzipBytes => None,
            Metric::Tokens(tokenizer) => self.tokens.map(|counts| counts[*tokenizer as usize]),
            Metric::PhysicalBytes => self.physical_bytes,
            Metric::FileCount => self.file_count,
            Metric::Reported(name) => {
                let mut values = self.reported.get(name).filter(|values| !values.is_empty())?.clone();
                values.sort_unstable();
                return Some(
                    Halves::from(values[(values.len() - 1) / 2]) + Halves::from(values[values.len() / 2]),
                );
            }
        };
        value.map(|value| 2 * Halves::from(value))
    }
}

fn differs<T: PartialEq + fmt::Display>(key: &str, found: Option<T>, wanted: Option<T>) -> Option<String> {
    let wanted = wanted.filter(|wanted| found.as_ref() != Some(wanted))?;
    let found = found.map_or("unknown".into(), |found| found.to_string());
    Some(format!("{key} is {found}, and {wanted} is expected"))
}
