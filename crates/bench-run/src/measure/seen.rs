//! What was seen of one run, which for a codec may be many processes.

use std::fmt::Display;

use bench_format::digest::Digest;
use bench_format::fixed_time::FixedTime;
use bench_format::metric::Metric;
use bench_format::outcome::Ending;
use bench_format::plan::Expect;
use bench_format::run::{Incident, Sample, Timing};

use super::report::Report;
use crate::linux::supervisor::Observation;

#[derive(Default)]
pub struct Seen {
    pub observation: Observation,
    pub report: Report,
    pub stored_bytes: Option<u64>,
    pub files_sha256: Option<Digest>,
    pub input_sha256: Option<Digest>,
    pub tokens: Option<[u64; 2]>,
    pub physical_bytes: Option<u64>,
    pub file_count: Option<u64>,
    pub foreign_files: Option<u64>,
    pub old_files: Option<u64>,
    /// The metrics that a sample has no field for.
    pub metrics: Vec<(Metric, u64)>,
    pub beside_server: bool,
    pub timing: Option<Timing>,
    /// It is a benchmark whose process is in an earlier sample.
    pub shares_process: bool,
    pub fixed_time: Option<FixedTime>,
}

impl Seen {
    /// The run went wrong in a way that its exit status does not show.
    pub fn fault(&mut self, incident: Incident, cause: impl Display) {
        self.observation.incident.get_or_insert(incident);
        self.observation.stderr_tail += &format!("\n{cause}");
    }

    pub fn ended_as_expected(&self, expect: &Expect) -> bool {
        let ending = Ending {
            unsupported: self.report.unsupported.as_deref(),
            incident: self.observation.incident,
            signal: self.observation.signal,
            exit_code: self.observation.exit_code,
        };
        ending.check(expect).is_ok()
    }

    /// Adds one more process to the run.
    pub fn add_process(&mut self, next: Observation) {
        let total = &mut self.observation;
        if total.start_ns == 0 {
            *total = Observation {
                stdout_sha256: None,
                stdin_consumed: None,
                ..next
            };
            return;
        }
        total.wall_ns += next.wall_ns;
        total.cpu_ns += next.cpu_ns;
        total.user_ns += next.user_ns;
        total.stdout_bytes += next.stdout_bytes;
        total.stderr_bytes += next.stderr_bytes;
        total.read_bytes = total
            .read_bytes
            .zip(next.read_bytes)
            .map(|(sum, more)| sum + more);
        total.peak_rss = total
            .peak_rss
            .into_iter()
            .chain(next.peak_rss)
            .max_by_key(|(bytes, _)| *bytes);
        total.exit_code = next.exit_code;
        total.signal = next.signal;
        total.incident = next.incident;
        total.stderr_tail = next.stderr_tail;
    }

    /// Returns the end of stderr, which stays out of the bundle. Times count from `epoch_ns`.
    pub fn fill(self, sample: &mut Sample, epoch_ns: u64) -> String {
        let observation = self.observation;
        sample.incident = observation.incident;
        sample.input_sha256 = self.input_sha256;
        if observation.peak_rss.is_some() || self.shares_process {
            sample.exit_code = observation.exit_code;
            sample.signal = observation.signal;
            sample.beside_server = Some(self.beside_server);
            sample.reported = self.report.metrics.values;
            sample.units = self.report.metrics.units;
            sample.timing = self.timing;
            sample.fixed_time = self.fixed_time;
        }
        // Without this figure, no process was started.
        if let Some((bytes, method)) = observation.peak_rss {
            sample.start_ns = observation.start_ns - epoch_ns;
            sample.wall_ns = Some(observation.wall_ns);
            sample.cpu_ns = Some(observation.cpu_ns);
            sample.user_ns = Some(observation.user_ns);
            sample.peak_rss_bytes = Some(bytes);
            sample.peak_rss_method = Some(method);
            sample.read_bytes = observation.read_bytes;
            sample.stdout_bytes = Some(observation.stdout_bytes);
            sample.stdout_sha256 = observation.stdout_sha256;
            sample.stderr_bytes = Some(observation.stderr_bytes);
            sample.stdin_consumed = observation.stdin_consumed;
            sample.stored_bytes = self.stored_bytes;
            sample.files_sha256 = self.files_sha256;
            sample.tokens = self.tokens;
            sample.physical_bytes = self.physical_bytes;
            sample.file_count = self.file_count;
            sample.foreign_files = self.foreign_files;
            sample.old_files = self.old_files;
            sample.metrics = self
                .metrics
                .iter()
                .map(|(metric, value)| (metric.to_string(), *value))
                .collect();
            sample.unsupported = self.report.unsupported;
        }
        observation.stderr_tail
    }
}
