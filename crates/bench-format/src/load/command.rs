//! A command's keys.

use super::raw::Spec;
use super::raw_subject::Subject;
use crate::digest::Digest;
use crate::fault::{Fault, require};
use crate::plan::CommandLine;
use crate::plan::command::Command;

pub(super) fn command(spec: &Spec, keys: &Subject, line: &CommandLine) -> Result<Command, Fault> {
    let can_consume = keys.stdin.is_some() || keys.expect.or(&spec.expect).stdin_consumed.is_none();
    require(
        can_consume,
        &[],
        "`stdin_consumed` is expected, and this subject has no `stdin`",
    )?;
    Ok(Command {
        line: line.clone(),
        pin: pin(keys, line)?,
        folder: keys.folder.clone(),
        stdin: keys.stdin.clone(),
        storage: keys.storage.clone(),
        iterations: keys.iterations,
        is_builtin: keys.was_builtin,
    })
}

/// The pin of the program that `line` starts.
pub(super) fn pin(keys: &Subject, line: &CommandLine) -> Result<Option<Digest>, Fault> {
    let pins_bash = keys.sha256.is_some() && matches!(line, CommandLine::Shell(_));
    require(
        !pins_bash,
        &["sha256"],
        "this would pin bash; give the program as an array of arguments",
    )?;
    Ok(keys.sha256)
}
