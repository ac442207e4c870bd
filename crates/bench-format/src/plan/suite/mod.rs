//! A test suite: a command, and the cases that it must cover.

use std::sync::Arc;

use super::command::Command;
use super::command_line::CommandLine;
use crate::ids::CellId;

#[derive(Debug)]
pub struct Suite {
    pub command: Command,
    /// Prints the names of the cases.
    pub list: CommandLine,
    /// Globs; with none, every case is run.
    pub select: Vec<String>,
    pub is_sliced: bool,
}

/// A suite at one point of the matrix.
#[derive(Debug)]
pub struct SuiteCell {
    pub suite: Arc<Suite>,
    pub cell: CellId,
}
