//! What `run.json` says of the ground that phases ran on, and of the runner's own phases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::display::{Rounding, with_unit};
use crate::number::{Unit, exact};

/// How a forbidden program's stand-in exits.
pub const STAND_IN_EXIT_CODE: i32 = 97;

/// A trial of the guard on one program, before the first run.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// As `forbid` spells it.
    pub program: String,
    /// Of a launch by name, under the subjects' `PATH`.
    pub exit_code: Option<i32>,
    /// The stand-in recorded that launch, with its arguments.
    pub recorded: bool,
    /// The real files of the program that are watched.
    pub real_files: u64,
    /// Those for which a trial open was noticed.
    pub opens_noticed: u64,
}

impl Probe {
    pub fn holds(&self) -> bool {
        self.exit_code == Some(STAND_IN_EXIT_CODE)
            && self.recorded
            && self.opens_noticed == self.real_files
    }
}

/// The entries in the `{work}` folder that phases share.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SharedWork {
    pub entries_at_start: u64,
    /// When the first phase began: what `setup` and the other hooks left there.
    pub entries_after_setup: u64,
}

/// A subject's `storage` before the first run. One that did not exist yet holds nothing.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StorageBefore {
    pub subject: String,
    /// As the spec spells it, with axes and parameters filled in.
    pub name: String,
    pub physical_bytes: Option<u64>,
    pub file_count: Option<u64>,
}

/// What was found of the identity that `[claim]` requires; `null` where nothing was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub release_sha256: Option<Digest>,
    /// The output of the toolchain's command.
    pub toolchain: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunnerPhase {
    pub name: PhaseName,
    /// On the samples' clock.
    pub start_ns: u64,
    /// For `sealing`, until `run.json` is written.
    pub wall_ns: u64,
    /// False if an error or an interrupt ended it.
    pub finished: bool,
}

impl std::fmt::Display for RunnerPhase {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let time = with_unit(&exact(self.wall_ns), Unit::Nanoseconds, Rounding::Nearest);
        write!(
            formatter,
            "{} {time}{}",
            self.name,
            if self.finished { "" } else { " (unfinished)" }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PhaseName {
    Pinning,
    SetUp,
    Measuring,
    CleanUp,
    Reference,
    Sealing,
}
