//! Every subject and hook runs under this. The spawning is done by a small helper process, for
//! three reasons: a child inherits its parent's memory high-water mark; as a subreaper the helper
//! owns the whole tree of one run and nothing else; and it outlives a SIGKILL of the runner long
//! enough to kill that tree.

mod footprint;
pub mod helper;
mod streams;
mod tree;
mod watch;

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use bench_format::digest::Digest;
use bench_format::sample::{Incident, RssMethod};
use bench_format::spec::OWN_PROGRAM;
use nix::time::ClockId;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::interrupt;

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
    pub timeout_ns: u64,
    pub cpus: Vec<usize>,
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
}

#[derive(Default, Serialize, Deserialize)]
pub struct Observation {
    /// On the clock of [`now_ns`].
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
    pub stderr_bytes: u64,
    /// The end of stderr, or why the process could not be started.
    pub stderr_tail: String,
    pub stdin_consumed: Option<bool>,
    pub incident: Option<Incident>,
    /// A hook left a process running.
    pub started_server: bool,
}

/// The helper's answer to a job. The error is its own, not the child's.
type Reply = Result<Observation, String>;

/// The same clock in the runner and the helper.
pub fn now_ns() -> u64 {
    let now = ClockId::CLOCK_MONOTONIC.now().expect("Linux has a monotonic clock");
    Duration::from(now).as_nanos() as u64
}

pub struct Supervisor {
    socket: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Supervisor {
    pub fn start() -> Result<Self, Error> {
        let start = || -> io::Result<Self> {
            // The helper falls to the runner, and so does its tree, should it be killed.
            nix::sys::prctl::set_child_subreaper(true)?;
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(Duration::from_millis(100)))?;
            let mut starter = Command::new(OWN_PROGRAM)
                .arg0(helper::NAME)
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null())
                .process_group(0)
                .spawn()?;
            std::thread::spawn(move || starter.wait());
            Ok(Self { socket: BufReader::new(socket), line: Vec::new() })
        };
        start().map_err(Error::Supervisor)
    }

    /// Runs `job` to its end. A Ctrl-C or SIGTERM from now on kills it.
    pub fn run(&mut self, job: &Job) -> Result<Observation, Error> {
        match self.exchange(job) {
            Ok(Some(observation)) => Ok(observation),
            Ok(None) => Err(Error::Interrupted),
            Err(error) => Err(Error::Supervisor(error)),
        }
    }

    fn exchange(&mut self, job: &Job) -> io::Result<Option<Observation>> {
        if interrupt::take() {
            return Ok(None);
        }
        self.line.clear();
        serde_json::to_writer(&mut self.line, job)?;
        self.line.push(b'\n');
        self.socket.get_mut().write_all(&self.line)?;
        self.line.clear();
        let mut cancelled = false;
        loop {
            match self.socket.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => break,
                Ok(_) => {
                    tree::Tree::default().kill(&mut |_, _| {});
                    return Err(io::Error::other("its helper process was killed"));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if interrupt::take() {
                        // Anything that the helper hears during a job cancels it.
                        self.socket.get_mut().write_all(b"\n")?;
                        cancelled = true;
                    }
                }
                Err(error) => return Err(error),
            }
        }
        let observation = serde_json::from_slice::<Reply>(&self.line)?.map_err(io::Error::other)?;
        // The signal may have reached the child too, and that is no fault of the subject's.
        Ok((!cancelled && !interrupt::take()).then_some(observation))
    }
}

impl Drop for Supervisor {
    /// The helper kills what is left of its tree, such as a server that `setup` started.
    fn drop(&mut self) {
        let socket = self.socket.get_mut();
        socket.shutdown(Shutdown::Write).and_then(|()| socket.set_read_timeout(None)).ok();
        // The socket closes when the helper is done.
        io::copy(socket, &mut io::sink()).ok();
    }
}
