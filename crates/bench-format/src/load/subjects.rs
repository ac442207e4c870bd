//! Tells each subject's workload from its keys. This is the only place that does.

use typed_index_collections::TiVec;

use super::raw::Spec;
use super::raw_subject::{self, Cache, HarnessKey};
use super::{axes, codec, command, harness, suite};
use crate::fault::{Fault, require};
use crate::ids::SubjectId;

use crate::plan::{Environment, ExitCode, Expect, Hooks, Revision, Samples, Subject, Workload};

pub(super) fn all(spec: &Spec) -> Result<TiVec<SubjectId, Subject>, Fault> {
    let subjects = spec.subject.iter().map(|(name, keys)| {
        subject(spec, name, keys).map_err(|fault| fault.within(&["subject", name]))
    });
    subjects.collect()
}

fn workload(spec: &Spec, name: &str, keys: &raw_subject::Subject) -> Result<Workload, Fault> {
    if let Some(HarnessKey::Some(kind)) = keys.harness {
        return Ok(Workload::Harness(
            harness::harness(spec, keys, kind)?.into(),
        ));
    }
    let is_plain =
        keys.list.is_none() && keys.encode.is_none() && keys.builtin.is_none() && !keys.was_builtin;
    require(
        is_plain || (keys.server.is_none() && keys.ready.is_none() && keys.extract.is_empty()),
        &[],
        "only a plain `command` or `shell` can have `server`, `ready` or `extract`",
    )?;
    require(
        keys.encode.is_some() == keys.decode.is_some(),
        &[],
        "a codec needs both `encode` and `decode`",
    )?;
    let forms = [
        keys.command.is_some(),
        keys.shell.is_some(),
        keys.encode.is_some(),
        keys.builtin.is_some(),
    ];
    let message =
        "a subject has one of `command`, `shell`, `harness`, `encode` with `decode`, or `builtin`";
    require(
        forms.into_iter().filter(|&given| given).count() == 1,
        &[],
        message,
    )?;
    if keys.list.is_none() {
        suite::require_no_suite_keys(spec, keys)?;
    }
    Ok(
        match (keys.command.as_ref().or(keys.shell.as_ref()), &keys.list) {
            (Some(line), None) => Workload::Command(command::command(spec, keys, line)?.into()),
            (Some(line), Some(list)) => {
                Workload::Suite(suite::suite(spec, keys, line, list)?.into())
            }
            (None, None) => Workload::Codec(codec::codec(spec, name, keys)?.into()),
            (None, Some(_)) => return Err(Fault::at(&["list"], "a codec has no cases")),
        },
    )
}

fn revision(keys: &raw_subject::Subject, workload: &Workload) -> Result<Option<Revision>, Fault> {
    let Some(name) = &keys.revision else {
        let message = "`build` needs a `revision`, such as \"worktree\"; to build in the spec's folder, use `setup`";
        return require(keys.build.is_none(), &["build"], message).map(|()| None);
    };
    require(
        !name.trim().is_empty(),
        &["revision"],
        "give a git revision, or \"worktree\"",
    )?;
    let is_plain = matches!(workload, Workload::Command(command) if !command.is_builtin)
        || workload.harness().is_some();
    require(
        is_plain,
        &["revision"],
        "only a `harness`, or a plain `command` or `shell`, can have a revision, not a codec or a suite",
    )?;
    Ok(Some(Revision {
        name: name.trim().into(),
        build: keys.build.clone(),
    }))
}

fn subject(spec: &Spec, name: &str, keys: &raw_subject::Subject) -> Result<Subject, Fault> {
    let workload = workload(spec, name, keys)?;
    let typed = keys.expect.or(&spec.expect);
    let of_any = Expect {
        exit_code: typed.exit_code.unwrap_or_default(),
        stderr_bytes: typed.stderr_bytes,
        ..Expect::default()
    };
    let expect = match workload {
        // Its stdin and stdout are its data, which the round trip checks.
        Workload::Codec(_) | Workload::Harness(_) => of_any,
        Workload::Command(_) | Workload::Suite(_) => Expect {
            stdout_bytes: typed.stdout_bytes,
            stdout_sha256: typed.stdout_sha256,
            stdin_consumed: typed.stdin_consumed,
            ..of_any
        },
    };
    let is_codec = matches!(workload, Workload::Codec(_));
    require(
        !is_codec || expect.exit_code != ExitCode::Any,
        &[],
        "a codec must expect one exit code, not \"any\"",
    )?;
    Ok(Subject {
        name: name.into(),
        revision: revision(keys, &workload)?,
        workload,
        mentioned_axes: axes::mentioned(spec, keys),
        axes_lost_in_setup: axes::lost_in_setup(spec, keys, is_codec),
        environment: Environment {
            variables: keys
                .env
                .iter()
                .map(|(name, value)| (name.clone(), value.0.clone()))
                .collect(),
            inherits: keys.inherit_env.unwrap_or(true),
        },
        hooks: Hooks {
            setup: keys.setup.clone(),
            prepare: keys.prepare.clone(),
            cleanup: keys.cleanup.clone(),
            version: keys.version.clone(),
        },
        expect,
        warmups: keys.warmups.or(spec.protocol.warmups),
        samples: keys
            .samples
            .or(spec.protocol.samples)
            .unwrap_or(Samples::Auto),
        is_cold: keys.cache.or(spec.protocol.cache) == Some(Cache::Cold),
        forbidden: spec
            .guard
            .forbid
            .iter()
            .filter(|program| !keys.allow.contains(program))
            .cloned()
            .collect(),
        input: keys.input.clone(),
        records: keys.record.clone(),
        attach: keys.attach.clone(),
    })
}
