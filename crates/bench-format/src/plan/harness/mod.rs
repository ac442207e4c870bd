//! A benchmark harness. Its benchmarks are known only once it is built, and each then becomes a cell.

use schemars::JsonSchema;
use serde::Deserialize;

use super::command_line::CommandLine;
use crate::ids::{CellId, GateId};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Criterion,
    Divan,
    Go,
    PytestBenchmark,
    GoogleBenchmark,
    /// A command that names a `benchmark` on each line of the report channel.
    Own,
}

impl Kind {
    /// It compiles its programs without a `build`.
    pub fn builds_itself(self) -> bool {
        matches!(self, Self::Criterion | Self::Divan | Self::Go)
    }
}

#[derive(Debug)]
pub struct Harness {
    pub kind: Kind,
    /// Its program, or the usual command with more options.
    pub line: Option<CommandLine>,
    pub folder: Option<String>,
    /// Globs; with none, every benchmark is run. One that starts with `!` leaves some out.
    pub select: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Benchmark {
    /// The cell that listed it.
    pub harness: CellId,
    /// The first name of those that share its process.
    pub batch: String,
}

/// Benchmarks that a gate should judge, and cannot.
#[derive(Debug)]
pub struct Gap {
    pub gate: GateId,
    /// The cell of the gate's subject that listed its benchmarks.
    pub harness: CellId,
    pub lack: Lack,
}

#[derive(Debug)]
pub enum Lack {
    /// Only the baseline has these.
    Gone(Vec<String>),
    /// Only the baseline runs these.
    Skipped(Vec<String>),
    /// The gate has no benchmark at all.
    Everything,
}
