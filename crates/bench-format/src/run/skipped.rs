//! The sample that the runner starts from.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::sample::{Outcome, Sample};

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
            foreign_files: None,
            old_files: None,
            metrics: BTreeMap::new(),
            beside_server: None,
            unwatched: false,
            launches: BTreeMap::new(),
            reported: BTreeMap::new(),
            units: BTreeMap::new(),
            timing: None,
            fixed_time: None,
        }
    }
}
