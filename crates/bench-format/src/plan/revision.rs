//! A subject that is built and run in a checkout of its own.

use super::command_line::CommandLine;

/// As a `revision`: the user's files as they are now.
pub const WORKTREE: &str = "worktree";

#[derive(Debug)]
pub struct Revision {
    /// [`WORKTREE`] or a git revision. It may hold placeholders.
    pub name: String,
    pub build: Option<CommandLine>,
}
