//! What a harness can be asked, and what it needs of the runner.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::results::{Measurement, Outcome, Results};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The host has the cause, such as an interrupt.
    #[error("stopped")]
    Stopped,
    #[error("{0}")]
    Build(String),
    #[error("{0}")]
    List(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A process to start, in the subject's environment.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub argv: Vec<String>,
    /// In place of the host's folder.
    pub folder: Option<PathBuf>,
    pub env: Vec<(String, String)>,
}

pub struct Ended {
    /// How it ended, unless that was with status 0.
    pub failure: Option<String>,
    pub stdout: String,
    pub stderr: String,
    /// Unlike its wall time, this is much the same on a busy machine.
    pub cpu: Duration,
}

pub trait Host {
    fn run(&mut self, call: &Call) -> Result<Ended, Error>;
    /// Where the subject starts.
    fn folder(&self) -> &Path;
    /// For programs that are built. They count as the subject's own code.
    fn products(&self) -> &Path;
    /// For files that the harness needs in every run.
    fn tools(&self) -> &Path;
    /// For one process's results. It is emptied before each.
    fn scratch(&self) -> &Path;
    fn variable(&self, name: &str) -> Option<String>;
    /// False if the selection leaves out this benchmark and all those under it.
    fn may_want(&self, program: &Program, name: &str) -> bool;
}

/// A built program that holds benchmarks.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The same on every side, such as its package.
    pub name: String,
    pub call: Call,
    /// Its version of the harness lacks an option that is otherwise used.
    pub is_old: bool,
}

#[derive(Default)]
pub struct Programs {
    pub found: Vec<Program>,
    /// Programs and files that have benchmarks, and cannot be run.
    pub unread: Vec<String>,
}

impl Program {
    pub(crate) fn of(call: Call) -> Self {
        Self {
            call,
            ..Self::default()
        }
    }
}

impl Programs {
    pub(crate) fn only(program: Program) -> Self {
        Self {
            found: vec![program],
            unread: Vec::new(),
        }
    }
}

pub struct Listing {
    pub names: Vec<String>,
    /// What starting the program costs.
    pub start_up: Duration,
}

/// One of a harness's ways to run a benchmark. A later one suits slower benchmarks, and all sides get the same.
pub type Pace = usize;

/// An untimed run, from which the pace is chosen.
pub struct Trial {
    pub results: Results,
    pub has_succeeded: bool,
    /// For each benchmark, without the program's start-up.
    pub cpu: Duration,
}

/// Tries a pace. If there is a time limit, it is for each benchmark.
pub type Pilot<'a> = dyn FnMut(Pace, Option<Duration>) -> Result<Trial, Error> + 'a;

pub trait Harness: Sync {
    /// Builds them, where the harness has a usual way. `line` is the subject's `command`.
    fn programs(&self, host: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error>;

    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error>;

    /// How many benchmarks to run in one process.
    fn batch_size(&self, start_up: Duration) -> usize {
        const MOST: u128 = 50;
        const WORTH_SHARING: Duration = Duration::from_millis(30);
        if start_up < WORTH_SHARING {
            1
        } else {
            (start_up.as_millis() / 10).min(MOST) as usize
        }
    }

    fn pace(&self, _program: &Program, pilot: &mut Pilot) -> Result<Pace, Error> {
        pilot(0, None).map(|_| 0)
    }

    /// One with many more iterations than `pace`, if there is one. It shows work that comes only now and then.
    fn long_pace(&self, _pace: Pace) -> Option<Pace> {
        None
    }

    fn call(
        &self,
        program: &Program,
        names: &[&str],
        pace: Pace,
        scratch: &Path,
    ) -> io::Result<Call>;

    /// A benchmark that is not among the results gave none. The error is of results that cannot be read.
    fn read(&self, names: &[&str], stdout: &str, scratch: &Path) -> Result<Results, String>;
}

impl Call {
    pub(crate) fn of(argv: Vec<String>) -> Self {
        Self {
            argv,
            ..Self::default()
        }
    }

    pub(crate) fn with(&self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut call = self.clone();
        call.argv.extend(arguments.into_iter().map(Into::into));
        call
    }

    pub(crate) fn with_variable(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.env
            .push((name.into(), value.as_ref().to_string_lossy().into()));
        self
    }

    /// Runs it, and gives `error` the end of its output if it fails.
    pub(crate) fn require(
        &self,
        host: &mut dyn Host,
        error: fn(String) -> Error,
    ) -> Result<Ended, Error> {
        const LINES_SHOWN: usize = 60;
        let ended = host.run(self)?;
        let Some(failure) = &ended.failure else {
            return Ok(ended);
        };
        // Cargo's messages for programs say nothing to a reader.
        let lines = ended
            .stdout
            .lines()
            .filter(|line| !line.starts_with('{'))
            .chain(ended.stderr.lines());
        let lines: Vec<_> = lines.collect();
        let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
        Err(error(format!(
            "{end}\n`{}` failed: {failure}",
            self.argv.join(" ")
        )))
    }
}

impl Trial {
    pub(crate) fn measurements(&self) -> impl Iterator<Item = (&String, &Measurement)> {
        self.results
            .iter()
            .filter_map(|(name, outcome)| match outcome {
                Outcome::Measured(measurement) => Some((name, measurement)),
                Outcome::Skipped | Outcome::Failed(_) => None,
            })
    }
}

/// The files under `folder` that are the project's own.
pub(crate) fn own_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    const OTHERS: [&str; 5] = [
        "site-packages",
        "node_modules",
        "vendor",
        "testdata",
        "third_party",
    ];
    let is_own = |path: &Path| {
        !path.join("pyvenv.cfg").exists() && !OTHERS.iter().any(|name| path.ends_with(name))
    };
    let entries = ignore::WalkBuilder::new(folder)
        .filter_entry(move |entry| is_own(entry.path()))
        .sort_by_file_path(Ord::cmp)
        .build();
    entries.flatten().map(ignore::DirEntry::into_path)
}

pub(crate) fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}

/// A regex for `name` in any harness's dialect. It may match more, so results are picked by their names.
pub(crate) fn loosely(name: &str) -> String {
    name.replace(|c: char| "\\.+*?()|[]{}^$".contains(c), ".")
}
