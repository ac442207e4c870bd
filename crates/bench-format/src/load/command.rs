//! A command's keys.

use super::axes;
use super::raw::Spec;
use super::raw_subject::{HarnessKey, Subject};
use crate::digest::Digest;
use crate::fault::{Fault, require, require_name};
use crate::placeholder::{self, PORT};
use crate::plan::CommandLine;
use crate::plan::command::{Command, Server};

pub(super) fn command(spec: &Spec, keys: &Subject, line: &CommandLine) -> Result<Command, Fault> {
    let can_consume = keys.stdin.is_some() || keys.expect.or(&spec.expect).stdin_consumed.is_none();
    require(
        can_consume,
        &[],
        "`stdin_consumed` is expected, and this subject has no `stdin`",
    )?;
    keys.extract
        .keys()
        .try_for_each(|name| require_name(name, &["extract"]))?;
    require(
        keys.extract.is_empty() || keys.iterations.is_none(),
        &["extract"],
        "`extract` does not go with `iterations`",
    )?;
    Ok(Command {
        line: line.clone(),
        pin: pin(keys, line)?,
        folder: keys.folder.clone(),
        stdin: keys.stdin.clone(),
        storage: keys.storage.clone(),
        iterations: keys.iterations,
        is_builtin: keys.was_builtin,
        extract: keys.extract.clone(),
        server: server(spec, keys)?,
        is_no_harness: keys.harness == Some(HarnessKey::None),
    })
}

fn server(spec: &Spec, keys: &Subject) -> Result<Option<Server>, Fault> {
    let Some(line) = &keys.server else {
        return require(keys.ready.is_none(), &["ready"], "`ready` needs a `server`")
            .map(|()| None);
    };
    let is_ours = !spec.matrix.contains_key(PORT) && !spec.params.contains_key(PORT);
    let has_port = |names: &[&str]| {
        let mut texts = keys
            .texts()
            .filter(|(key, ..)| is_ours && names.contains(key));
        texts.any(|(_, text, shell)| {
            placeholder::names(text, shell, |name| name == PORT)
                .next()
                .is_some()
        })
    };
    let is_shared = has_port(&["env", "setup", "prepare"]);
    require(
        is_shared || has_port(&["server"]) == has_port(&["command", "shell"]),
        &["server"],
        "the server and the command must both mention `{port}`, or else the command may reach another server",
    )?;
    require(
        keys.ready.is_some() || is_shared || has_port(&["server"]),
        &["server"],
        "give a `ready` command, or have the server listen on `{port}`",
    )?;
    require(
        !has_port(&["revision", "build"]),
        &["build"],
        "a build is kept for later runs, so it cannot mention `{port}`",
    )?;
    Ok(Some(Server {
        line: line.clone(),
        ready: keys.ready.clone(),
        axes: axes::of_server(spec, keys),
        keeps_port: has_port(&["setup"]),
    }))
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
