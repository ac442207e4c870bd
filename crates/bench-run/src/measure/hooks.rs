//! Untimed commands: `setup`, `prepare`, `cleanup`, `version` and a corpus's `generate`. They have
//! a supervisor of their own, so a server that `setup` starts is neither measured nor a leak.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bench_format::run::Incident;

use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::base::progress::Progress;

use crate::linux::launches::Watcher;
use crate::linux::supervisor::{Job, Observation, Output, Supervisor};

pub struct Hooks {
    supervisor: Option<Supervisor>,
    logs: PathBuf,
    progress: Progress,
    watcher: Option<Arc<dyn Watcher>>,
    /// Some hook left a process that has not been seen to end.
    may_have_server: bool,
    /// The last hook left a process running.
    pub started_server: bool,
}

impl Hooks {
    pub fn new(logs: PathBuf, watcher: Option<Arc<dyn Watcher>>, progress: &Progress) -> Self {
        Self {
            watcher,
            may_have_server: false,
            supervisor: None,
            logs,
            progress: progress.clone(),
            started_server: false,
        }
    }

    /// Runs `job` with its output appended to the log `name`, and returns the end of that output.
    /// A hook that fails is an [`Error::Hook`], and its output is shown.
    pub fn run(&mut self, what: &str, name: &str, mut job: Job) -> Result<String, Error> {
        fs::create_dir_all(&self.logs).doing("create", &self.logs)?;
        let log = self.logs.join(format!("{name}.log"));
        let start = fs::metadata(&log).map_or(0, |log| log.len());
        job.output = Output::Logged(std::path::absolute(&log).doing("find", &log)?);
        let supervisor = match &mut self.supervisor {
            Some(supervisor) => supervisor,
            None => self
                .supervisor
                .insert(Supervisor::start(self.watcher.clone())?),
        };
        let observation = supervisor.run(&job)?;
        self.started_server = observation.started_server;
        self.may_have_server |= observation.started_server;
        let output = files::tail(&log, start).doing("read", &log)?;
        self.require_success(what, observation, output)
    }

    pub fn has_server(&mut self) -> Result<bool, Error> {
        if let Some(supervisor) = &mut self.supervisor
            && self.may_have_server
        {
            self.may_have_server = supervisor.has_processes()?;
        }
        Ok(self.may_have_server)
    }

    /// Runs `job` with its stdout, alone, in the file `saved`.
    pub fn capture(&mut self, what: &str, mut job: Job, saved: &Path) -> Result<(), Error> {
        self.progress.doing(&format!("running {what}"));
        job.output = Output::Saved(saved.into());
        let observation = Supervisor::start(None)?.run(&job)?;
        let stderr = observation.stderr_tail.clone();
        self.require_success(what, observation, stderr).map(drop)
    }

    fn require_success(
        &self,
        what: &str,
        observation: Observation,
        output: String,
    ) -> Result<String, Error> {
        let cause = match (observation.incident, observation.exit_code) {
            (None, Some(0)) => return Ok(output),
            (Some(Incident::NotStarted), _) => observation.stderr_tail,
            (Some(Incident::LeftProcesses), _) => "it left a process running".into(),
            (Some(_), _) => "it ran past the timeout".into(),
            (None, Some(code)) => format!("it exited with status {code}"),
            (None, None) => format!(
                "it was killed by signal {}",
                observation.signal.unwrap_or(0)
            ),
        };
        self.show(&output);
        Err(Error::Hook {
            what: what.into(),
            cause,
        })
    }

    pub fn show(&self, output: &str) {
        if !output.trim().is_empty() {
            self.progress.say(output.trim_end());
        }
    }
}
