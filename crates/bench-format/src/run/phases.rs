//! What `run.json` says of the ground that phases ran on, and of the runner's own phases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::digest::Digest;
use crate::display::{Rounding, with_unit};
use crate::number::{Unit, exact};
use crate::versions::Format;

/// How a forbidden program's stand-in exited, in format 1.
const STAND_IN_EXIT_CODE: i32 = 97;

/// A trial of the guard on one program, before the first run.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// As `forbid` spells it.
    pub program: String,
    /// The guard saw a launch under that name.
    pub recorded: bool,
    /// The files that were known to be the program, by the end of the run.
    pub real_files: u64,
    /// In format 1: of the stand-in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// In format 1: the real files for which a trial open was noticed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opens_noticed: Option<u64>,
}

impl Probe {
    pub fn holds(&self, format: &Format) -> bool {
        let stand_in_holds = self.exit_code == Some(STAND_IN_EXIT_CODE)
            && self.opens_noticed == Some(self.real_files);
        self.recorded && (format.watches_launches || stand_in_holds)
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

/// What was done to a cell's files by others than its own `setup` and its runs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Interference {
    pub cell: Cell,
    /// A later `setup` changed the program that the cell's own had left.
    pub program_replaced: bool,
    /// The same for the size of its `storage`.
    pub storage_replaced: bool,
    /// Its `storage` grew after the last run, while a hook's server ran or ended.
    pub storage_grew_later: bool,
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
    Building,
    SetUp,
    Measuring,
    CleanUp,
    Reference,
    Sealing,
}
