//! Starts the processes that a harness asks for, in its subject's environment.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bench_format::ids::CellId;
use bench_format::plan::CommandLine;
use bench_format::plan::harness::{Harness, Kind};
use bench_format::run::Incident;
use bench_harness::{Call, Ended, Host, Program, Programs};

use super::selection::Selection;
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::base::progress::Progress;
use crate::linux::launches::Watcher;
use crate::linux::supervisor::{Job, Observation, Output, Supervisor};
use crate::measure::launch::{Launcher, Paths, resolve_program};

pub(super) struct CellHost<'a> {
    launcher: Launcher<'a>,
    cell: CellId,
    pub keys: &'a Harness,
    pub selection: Selection,
    supervisor: Supervisor,
    /// Any job of the cell, for its folder and its variables.
    usual: Job,
    products: PathBuf,
    tools: PathBuf,
    scratch: PathBuf,
    /// Why the harness was told to stop.
    stopped: Option<Error>,
}

/// What is wrong with the subject, and not with the runner.
pub(super) struct Failure {
    pub incident: Incident,
    pub cause: String,
}

pub(super) fn scratch_folder(launcher: Launcher) -> PathBuf {
    launcher.work.root().join("results")
}

pub(super) fn empty_scratch(launcher: Launcher) -> Result<PathBuf, Error> {
    let scratch = scratch_folder(launcher);
    files::reset(&scratch)
        .doing("empty", &scratch)
        .map(|()| scratch)
}

pub(super) fn job_of(launcher: Launcher, cell: CellId, call: &Call) -> Job {
    let mut job = launcher.timed_argv(cell, call.argv.clone(), Paths::default());
    job.env
        .retain(|(name, _)| call.env.iter().all(|(own, _)| own != name));
    job.env.extend(call.env.iter().cloned());
    if let Some(folder) = &call.folder {
        job.folder.clone_from(folder);
        resolve_program(&mut job);
    }
    job.output = Output::Saved(launcher.output_file());
    job
}

pub(super) fn stdout_of(launcher: Launcher) -> String {
    String::from_utf8_lossy(&fs::read(launcher.output_file()).unwrap_or_default()).into()
}

/// Compiles the programs of a harness as part of a side's build. False if that fails.
pub fn build(
    launcher: Launcher,
    cell: CellId,
    watcher: Option<Arc<dyn Watcher>>,
    progress: &Progress,
) -> Result<bool, Error> {
    let mut host = CellHost::new(launcher, cell, watcher)?;
    let programs = host.programs();
    let built = host.sort_out(programs)?;
    Ok(built
        .inspect_err(|failure| progress.say(&failure.cause))
        .is_ok())
}

impl<'a> CellHost<'a> {
    pub fn new(
        launcher: Launcher<'a>,
        cell: CellId,
        watcher: Option<Arc<dyn Watcher>>,
    ) -> Result<Self, Error> {
        let keys = launcher
            .plan
            .subject_of(cell)
            .workload
            .harness()
            .expect("it is a harness's cell");
        let products = launcher
            .work_folder(cell)
            .join(format!("programs-{:03}", usize::from(cell)));
        let tools = launcher.work.root().join("tools");
        [&products, &tools]
            .into_iter()
            .try_for_each(|folder| fs::create_dir_all(folder).doing("create", folder))?;
        Ok(Self {
            launcher,
            cell,
            keys,
            selection: Selection::new(&keys.select),
            supervisor: Supervisor::start(watcher)?,
            usual: launcher.timed_argv(cell, vec!["true".into()], Paths::default()),
            products,
            tools,
            scratch: empty_scratch(launcher)?,
            stopped: None,
        })
    }

    pub fn programs(&mut self) -> Result<Programs, bench_harness::Error> {
        let line = self.line();
        bench_harness::of(self.keys.kind).programs(self, line)
    }

    /// The subject's `command`. A `build` that is a `cargo bench` stands for one, since it has the options that matter.
    fn line(&self) -> Option<Vec<String>> {
        let argv = |line| self.launcher.hook(self.cell, line).argv;
        if let Some(line) = &self.keys.line {
            return Some(argv(line));
        }
        let build = self
            .launcher
            .plan
            .subject_of(self.cell)
            .revision
            .as_ref()?
            .build
            .as_ref()?;
        let words = match build {
            CommandLine::Shell(script) => bench_format::draft::argv(script)?
                .iter()
                .map(|word| self.launcher.fill(self.cell, word))
                .collect(),
            CommandLine::Argv(_) => argv(build),
        };
        let is_cargo_bench = words[0] == "cargo" && words.iter().any(|word| word == "bench");
        (is_cargo_bench && matches!(self.keys.kind, Kind::Criterion | Kind::Divan)).then_some(words)
    }

    /// Tells the subject's failures from the runner's.
    pub fn sort_out<T>(
        &mut self,
        result: Result<T, bench_harness::Error>,
    ) -> Result<Result<T, Failure>, Error> {
        let (incident, cause) = match result {
            Ok(value) => return Ok(Ok(value)),
            Err(bench_harness::Error::Stopped) => {
                return Err(self.stopped.take().unwrap_or(Error::Interrupted));
            }
            Err(bench_harness::Error::Build(cause)) => (Incident::BuildFailed, cause),
            Err(error) => (Incident::ListFailed, error.to_string()),
        };
        Ok(Err(Failure { incident, cause }))
    }

    /// The scratch folder is left as it is.
    pub fn run_within(
        &mut self,
        call: &Call,
        limit: Option<Duration>,
    ) -> Result<Ended, bench_harness::Error> {
        let mut job = job_of(self.launcher, self.cell, call);
        job.cpus.clear();
        job.timeout_ns = limit.map_or(job.timeout_ns, |limit| {
            job.timeout_ns.min(limit.as_nanos() as u64)
        });
        let observation = self.supervisor.run(&job).map_err(|error| {
            self.stopped = Some(error);
            bench_harness::Error::Stopped
        })?;
        Ok(Ended {
            failure: failure_of(&observation),
            stdout: if observation.stdout_bytes > 0 {
                stdout_of(self.launcher)
            } else {
                String::new()
            },
            stderr: observation.stderr_tail,
            cpu: Duration::from_nanos(observation.cpu_ns),
        })
    }
}

/// A compiler may leave its daemon running.
fn failure_of(observation: &Observation) -> Option<String> {
    match (observation.incident, observation.exit_code) {
        (None | Some(Incident::LeftProcesses), Some(0)) => None,
        (Some(Incident::NotStarted), _) => Some("it could not be started".into()),
        (Some(Incident::TimedOut), _) => Some("it ran past the timeout".into()),
        (_, Some(code)) => Some(format!("it exited with status {code}")),
        (_, None) => Some(format!(
            "it was killed by signal {}",
            observation.signal.unwrap_or(0)
        )),
    }
}

impl Host for CellHost<'_> {
    fn run(&mut self, call: &Call) -> Result<Ended, bench_harness::Error> {
        files::reset(&self.scratch)?;
        self.run_within(call, None)
    }

    fn folder(&self) -> &Path {
        &self.usual.folder
    }

    fn products(&self) -> &Path {
        &self.products
    }

    fn tools(&self) -> &Path {
        &self.tools
    }

    fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn variable(&self, name: &str) -> Option<String> {
        Some(
            self.usual
                .environment()
                .get(OsStr::new(name))?
                .to_string_lossy()
                .into(),
        )
    }

    fn may_want(&self, program: &Program, name: &str) -> bool {
        self.selection.may_have(&program.name, name)
    }
}
