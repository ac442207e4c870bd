//! The runner's end of a helper.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use bench_format::plan::OWN_PROGRAM;

use super::job::{ANY_RUNNING, END_STRETCH, Job, Observation, Reply, START_STRETCH, ServerUsage};
use super::{helper, tree};

use crate::base::error::Error;
use crate::linux::interrupt;
use crate::linux::launches::{self, Watcher};

pub struct Supervisor {
    socket: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Supervisor {
    /// `watcher` sees each launch in the helper's tree.
    pub fn start(watcher: Option<Arc<dyn Watcher>>) -> Result<Self, Error> {
        let start = || -> io::Result<Self> {
            // The helper falls to the runner, and so does its tree, should it be killed.
            nix::sys::prctl::set_child_subreaper(true)?;
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(Duration::from_millis(100)))?;
            let mut helper = Command::new(OWN_PROGRAM);
            helper
                .arg0(helper::NAME)
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null())
                .process_group(0);
            let mut starter = match watcher {
                Some(watcher) => launches::watched(watcher, || helper.spawn())?,
                None => helper.spawn()?,
            };
            std::thread::spawn(move || starter.wait());
            Ok(Self {
                socket: BufReader::new(socket),
                line: Vec::new(),
            })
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

    /// Whether a process that a hook left behind is still running.
    pub fn has_processes(&mut self) -> Result<bool, Error> {
        self.ask(ANY_RUNNING)
    }

    /// For a helper that has started a server. False if that has died.
    pub fn start_stretch(&mut self) -> Result<bool, Error> {
        self.ask(START_STRETCH)
            .map(|usage: ServerUsage| usage.is_alive)
    }

    pub fn end_stretch(&mut self) -> Result<ServerUsage, Error> {
        self.ask(END_STRETCH)
    }

    fn ask<T: serde::de::DeserializeOwned>(&mut self, question: &[u8]) -> Result<T, Error> {
        let mut ask = || -> io::Result<T> {
            self.socket.get_mut().write_all(question)?;
            self.line.clear();
            while let Err(error) = self.socket.read_until(b'\n', &mut self.line) {
                if error.kind() != ErrorKind::WouldBlock {
                    return Err(error);
                }
            }
            Ok(serde_json::from_slice(&self.line)?)
        };
        ask().map_err(Error::Supervisor)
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
        socket
            .shutdown(Shutdown::Write)
            .and_then(|()| socket.set_read_timeout(None))
            .ok();
        // The socket closes when the helper is done.
        io::copy(socket, &mut io::sink()).ok();
    }
}
