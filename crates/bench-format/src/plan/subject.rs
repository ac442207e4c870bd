//! What is measured: what all subjects share, and the workload that sets each apart.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::codec::Codec;
use super::command::{Command, Server};
use super::command_line::CommandLine;
use super::harness::Harness;
use super::protocol::Samples;
use super::revision::Revision;
use super::suite::Suite;
use crate::digest::Digest;
use crate::gate::Rule;
use crate::metric::Metric;

#[derive(Debug)]
pub struct Subject {
    pub name: String,
    pub workload: Workload,
    pub revision: Option<Revision>,
    /// The axes of the matrix that it mentions, and `corpus` if it mentions that.
    pub mentioned_axes: BTreeSet<String>,
    /// Those that its `setup` depends on, while its runs have no way to find what each value made.
    pub axes_lost_in_setup: BTreeSet<String>,
    pub environment: Environment,
    pub hooks: Hooks,
    pub expect: Expect,
    /// `None` leaves it to the layout and the gates.
    pub warmups: Option<u32>,
    pub samples: Samples,
    /// The page cache is dropped before each run.
    pub is_cold: bool,
    /// The programs of `[guard] forbid` that it does not `allow`.
    pub forbidden: Vec<String>,
    /// A file or folder whose digest is recorded before each run.
    pub input: Option<String>,
    pub records: IndexMap<String, Record>,
    pub attach: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Workload {
    Command(Arc<Command>),
    Codec(Arc<Codec>),
    Suite(Arc<Suite>),
    Harness(Arc<Harness>),
}

#[derive(Debug)]
pub struct Environment {
    pub variables: IndexMap<String, String>,
    /// Otherwise it gets only those, and `PATH`.
    pub inherits: bool,
}

#[derive(Debug)]
pub struct Hooks {
    pub setup: Option<CommandLine>,
    pub prepare: Option<CommandLine>,
    pub cleanup: Option<CommandLine>,
    pub version: Option<CommandLine>,
}

/// What every run must do.
#[derive(Debug, Default)]
pub struct Expect {
    pub exit_code: ExitCode,
    pub stdout_bytes: Option<u64>,
    pub stdout_sha256: Option<Digest>,
    pub stderr_bytes: Option<u64>,
    pub stdin_consumed: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(
    rename_all = "kebab-case",
    expecting = "expected an exit code from 0 to 255, or \"any\""
)]
pub enum ExitCode {
    Any,
    #[serde(untagged)]
    Exactly(u8),
}

impl Default for ExitCode {
    fn default() -> Self {
        Self::Exactly(0)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub command: CommandLine,
    /// Text that must not appear in the output, in any case.
    pub forbid: Option<String>,
}

impl Workload {
    /// The one process that each run starts. A codec has two, and may start each many times.
    pub fn command(&self) -> Option<&Command> {
        match self {
            Self::Command(command) => Some(command),
            Self::Suite(suite) => Some(&suite.command),
            Self::Codec(_) | Self::Harness(_) => None,
        }
    }

    pub fn harness(&self) -> Option<&Harness> {
        match self {
            Self::Harness(harness) => Some(harness),
            _ => None,
        }
    }

    /// Where its runs start, in place of the spec's folder.
    pub fn folder(&self) -> Option<&str> {
        match self {
            Self::Harness(harness) => harness.folder.as_deref(),
            _ => self.command()?.folder.as_deref(),
        }
    }

    pub fn server(&self) -> Option<&Server> {
        self.command()?.server.as_ref()
    }

    pub fn storage(&self) -> Option<&str> {
        self.command()?.storage.as_deref()
    }

    /// Each run is repeated, untimed, for this many iterations in one process.
    pub fn iterations(&self) -> Option<u32> {
        match self {
            Self::Command(command) => command.iterations,
            Self::Codec(codec) => codec.iterations(),
            Self::Suite(_) | Self::Harness(_) => None,
        }
    }

    /// It runs in every shard, on that shard's slice of the cases.
    pub fn is_sliced(&self) -> bool {
        matches!(self, Self::Suite(suite) if suite.is_sliced)
    }
}

impl Subject {
    /// `run.json` says what others did to its files.
    pub fn is_open_to_interference(&self) -> bool {
        self.hooks.setup.is_some() || self.workload.storage().is_some()
    }

    /// Its runs may find other programs than the runner does.
    pub fn has_own_surroundings(&self) -> bool {
        self.workload.folder().is_some()
            || self.revision.is_some()
            || !self.environment.inherits
            || !self.environment.variables.is_empty()
    }
    /// Why `rule` cannot judge this subject, if it cannot.
    pub(crate) fn misfit(&self, rule: &Rule) -> Option<String> {
        let name = &self.name;
        match (rule, &self.workload) {
            (Rule::Codec(_), Workload::Codec(_)) | (Rule::Suite(_), Workload::Suite(_)) => None,
            (Rule::Codec(_), _) => Some(format!(
                "this gate needs a codec, and `{name}` is a command"
            )),
            (Rule::Suite(_), _) => Some(format!(
                "this gate needs to know the cases: give `{name}` a `list` command"
            )),
            (Rule::Runs(_) | Rule::Paired(_), _) => self.lacks(rule.metric()?),
        }
    }

    /// Why its runs cannot have `metric`, if they cannot.
    pub(crate) fn lacks(&self, metric: &Metric) -> Option<String> {
        let name = &self.name;
        match (metric, &self.workload) {
            (Metric::Time | Metric::Reported(_), Workload::Harness(_)) => None,
            (_, Workload::Harness(_)) => Some(format!(
                "a harness runs for a fixed time, so `{metric}` says nothing of `{name}`; use `time`, `allocations`, `allocated_bytes` or `throughput`"
            )),
            (Metric::Time, _) => Some(format!(
                "only a `harness` has this metric, and `{name}` has none; use `wall`"
            )),
            (Metric::ServerCpu | Metric::ServerPeakRss, workload)
                if workload.server().is_none() =>
            {
                Some(format!(
                    "this metric needs a `server`, and `{name}` has none"
                ))
            }
            (Metric::Instructions, Workload::Codec(_) | Workload::Suite(_)) => Some(format!(
                "only a plain `command` or `shell` has instructions, and `{name}` is a codec or a suite"
            )),
            (Metric::StoredBytes, Workload::Codec(_)) => None,
            _ if metric.is_of_storage() && self.workload.storage().is_none() => Some(format!(
                "this metric needs a codec's store or a `storage`, and `{name}` has none"
            )),
            _ => None,
        }
    }
}
