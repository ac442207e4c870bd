//! What the runner and its helper say to each other.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::run::{Incident, RssMethod};
use serde::{Deserialize, Serialize};

/// One process to start and watch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    pub inherit_env: bool,
    /// Variables that it does not inherit in any case.
    pub withheld: Vec<String>,
    /// A file that is fed through a pipe.
    pub stdin: Option<PathBuf>,
    pub output: Output,
    /// A log that also gets both streams, as they come.
    pub copy_to: Option<PathBuf>,
    /// Whether the observation gets the start of a stdout that is hashed.
    pub shows_stdout: bool,
    pub timeout_ns: u64,
    pub cpus: Vec<usize>,
}

impl Job {
    /// Whether it gets the runner's value of the variable `name`.
    pub fn inherits(&self, name: &[u8]) -> bool {
        let mut replaced = self.env.iter().map(|(own, _)| own).chain(&self.withheld);
        (self.inherit_env || name == b"PATH") && !replaced.any(|other| other.as_bytes() == name)
    }

    /// All the variables that it gets.
    pub fn environment(&self) -> BTreeMap<OsString, OsString> {
        let inherited = env::vars_os().filter(|(name, _)| self.inherits(name.as_encoded_bytes()));
        let own = self
            .env
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        inherited.chain(own).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Output {
    /// Stdout is counted, and hashed once the clock has stopped. Till then, what does not fit in
    /// memory waits in `spool`; past `most_bytes` it is only counted.
    Hashed { spool: PathBuf, most_bytes: u64 },
    /// Stdout goes to a file.
    Saved(PathBuf),
    /// For a hook: both streams are appended to a file, and processes may stay behind.
    Logged(PathBuf),
    /// For a server: the same, and nothing waits for it.
    Served(PathBuf),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Observation {
    /// On the clock of `clock::now_ns`.
    pub start_ns: u64,
    pub wall_ns: u64,
    pub cpu_ns: u64,
    pub user_ns: u64,
    pub peak_rss: Option<(u64, RssMethod)>,
    pub read_bytes: Option<u64>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub stdout_bytes: u64,
    pub stdout_sha256: Option<Digest>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdout_head: String,
    pub stderr_bytes: u64,
    /// The end of stderr, or why the process could not be started.
    pub stderr_tail: String,
    pub stdin_consumed: Option<bool>,
    pub incident: Option<Incident>,
    /// A hook left a process running.
    pub started_server: bool,
}

/// In place of a job, this asks whether any process of the helper's tree is running.
pub(super) const ANY_RUNNING: &[u8] = b"?\n";

/// These start and end a stretch of a server's life. Each is answered with a [`ServerUsage`].
pub(super) const START_STRETCH: &[u8] = b"<\n";
pub(super) const END_STRETCH: &[u8] = b">\n";

/// What a server's tree used since the stretch began.
#[derive(Default, Serialize, Deserialize)]
pub struct ServerUsage {
    pub is_alive: bool,
    pub cpu_ns: Option<u64>,
    pub peak_rss: Option<u64>,
}

/// The helper's answer to a job. The error is its own, not the child's.
pub(super) type Reply = Result<Observation, String>;
