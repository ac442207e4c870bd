//! Reasons to refuse a spec as a whole. Nothing here changes what a spec means.

use std::collections::HashSet;

use super::raw::{Param, Spec};
use crate::fault::{Fault, require, require_name, require_unit};
use crate::number::Unit;
use crate::placeholder::{self, CASES, INPUT, JUNIT, NAMED_CORPUS, OUTPUT, WORK};
use crate::plan::program_name;
use crate::text::suggestion;
use crate::{cell, limits};

const RESERVED: [&str; 6] = [
    cell::SUBJECT,
    cell::CORPUS,
    cell::OPERATION,
    WORK,
    INPUT,
    OUTPUT,
];

pub(super) fn check(spec: &Spec) -> Result<(), Fault> {
    require_name(&spec.name, &["name"])?;
    require(
        !spec.subject.is_empty(),
        &["subject"],
        "a spec needs a subject",
    )?;
    protocol_and_host(spec)?;
    axes_and_params(spec)?;
    for name in spec.corpus.keys() {
        let path = ["corpus", name];
        require_name(name, &path)?;
        require(
            !name.contains(['{', '}', '=']),
            &path,
            "a corpus's name cannot hold `{`, `}` or `=`",
        )?;
    }
    guard(spec)?;
    require_iterations(spec.protocol.iterations).map_err(|fault| fault.within(&["protocol"]))?;
    spec.subject
        .keys()
        .try_for_each(|name| subject(spec, name).map_err(|fault| fault.within(&["subject", name])))
}

fn protocol_and_host(spec: &Spec) -> Result<(), Fault> {
    let protocol = &spec.protocol;
    for (key, time) in [
        ("timeout", &protocol.timeout),
        ("max_time", &protocol.max_time),
    ] {
        require_unit(time.as_ref(), Unit::Nanoseconds, &["protocol", key])?;
        require(
            time.as_ref().is_none_or(|time| time.whole() > 0),
            &["protocol", key],
            "it must be above zero",
        )?;
    }
    require_unit(
        protocol.min_time.as_ref(),
        Unit::Nanoseconds,
        &["protocol", "min_time"],
    )?;
    let most = limits::CONFIDENCE_ROUNDS;
    require(
        protocol
            .max_samples
            .is_none_or(|count| (1..=most).contains(&count)),
        &["protocol", "max_samples"],
        format!("it is 1 to {most}"),
    )?;
    require_unit(
        spec.claim.max_load.as_ref(),
        Unit::None,
        &["claim", "max_load"],
    )?;
    let pinned = !spec.claim.pinned_cpus || !protocol.cpus.is_empty();
    require(
        pinned,
        &["claim", "pinned_cpus"],
        "this claim could never be met: [protocol] names no `cpus`",
    )?;
    for (tag, kind) in &spec.host.kinds {
        require_unit(
            kind.memory.as_ref(),
            Unit::Bytes,
            &["host", "kinds", tag, "memory"],
        )?;
    }
    let toolchain = spec.claim.toolchain.as_ref();
    let is_named =
        toolchain.is_none_or(|keys| !keys.version.trim().is_empty() && !keys.command.is_empty());
    require(
        is_named,
        &["claim", "toolchain"],
        "give a `command`, and the `version` that it must print",
    )?;
    let tag = spec
        .claim
        .hardware_kind
        .as_ref()
        .filter(|_| !spec.host.kinds.is_empty());
    let allowed = tag.is_none_or(|tag| spec.host.kinds.contains_key(tag));
    require(
        allowed,
        &["claim", "hardware_kind"],
        "this claim could never be met: [host.kinds] lacks that tag",
    )
}

fn axes_and_params(spec: &Spec) -> Result<(), Fault> {
    require(
        spec.matrix.len() <= limits::AXES,
        &["matrix"],
        format!("a matrix has at most {} axes", limits::AXES),
    )?;
    let names = spec
        .matrix
        .keys()
        .map(|name| ("matrix", name))
        .chain(spec.params.keys().map(|name| ("params", name)));
    let mut taken = HashSet::from(RESERVED);
    for (table, name) in names {
        require_name(name, &[table, name])?;
        let plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        require(
            plain,
            &[table, name],
            "a placeholder's name has only letters, digits, `_` and `-`",
        )?;
        require(
            taken.insert(name),
            &[table, name],
            format!("the name `{name}` is taken; choose another"),
        )?;
    }
    for (axis, values) in &spec.matrix {
        let path = ["matrix", axis];
        require(!values.is_empty(), &path, "an axis needs a value")?;
        let mut seen = HashSet::new();
        for value in values {
            require(
                value.0.len() <= limits::NAME_BYTES,
                &path,
                format!("a value has at most {} bytes", limits::NAME_BYTES),
            )?;
            require(
                seen.insert(&value.0),
                &path,
                format!("`{}` is listed twice", value.0),
            )?;
        }
    }
    let optional = spec
        .params
        .iter()
        .find(|(_, param)| matches!(param, Param::Required { required: false }));
    optional.map_or(Ok(()), |(name, _)| {
        Err(Fault::at(
            &["params", name],
            "give a default value, or `{ required = true }`",
        ))
    })
}

fn guard(spec: &Spec) -> Result<(), Fault> {
    let (forbid, path) = (&spec.guard.forbid, ["guard", "forbid"]);
    require(
        forbid.len() <= limits::GUARDED,
        &path,
        format!("a guard names at most {} programs", limits::GUARDED),
    )?;
    let mut names = HashSet::new();
    for program in forbid {
        let name = program_name(program);
        require_name(name, &path)?;
        let is_plain = !name.contains('\0') && name.trim() == name && ![".", ".."].contains(&name);
        require(
            is_plain,
            &path,
            format!("`{program}` is not the name or the path of a program"),
        )?;
        require(
            names.insert(name),
            &path,
            format!("`{name}` is listed twice"),
        )?;
    }
    Ok(())
}

fn require_iterations(iterations: Option<u32>) -> Result<(), Fault> {
    let fits = iterations.is_none_or(|count| (2..=limits::ITERATIONS).contains(&count));
    require(
        fits,
        &["iterations"],
        format!(
            "`iterations` is 2 to {}: one cold, and the rest warm",
            limits::ITERATIONS
        ),
    )
}

/// The keys that every workload has.
fn subject(spec: &Spec, name: &str) -> Result<(), Fault> {
    let subject = &spec.subject[name];
    require_name(name, &[])?;
    for (key, command) in subject.commands() {
        require(!command.is_empty(), &[key], "this command is empty")?;
    }
    let are_names = subject
        .env
        .keys()
        .all(|key| !key.is_empty() && !key.contains(['=', '\0']));
    require(are_names, &["env"], "this is not a variable's name")?;
    require(
        subject.per.is_none() || subject.encode.is_some(),
        &["per"],
        "`per` is for `encode` and `decode`",
    )?;
    require(
        subject
            .record
            .values()
            .all(|record| record.forbid.as_deref() != Some("")),
        &["record"],
        "`forbid` is empty",
    )?;
    require_iterations(subject.iterations)?;

    let forbid = &spec.guard.forbid;
    if let Some(unknown) = subject
        .allow
        .iter()
        .find(|allowed| !forbid.contains(allowed))
    {
        let hint = suggestion(unknown, forbid.iter().map(String::as_str));
        return Err(Fault::at(
            &["allow"],
            format!("[guard] does not forbid `{unknown}`; {hint}"),
        ));
    }
    Ok(())
}

pub(super) fn placeholders(spec: &Spec) -> Result<(), Fault> {
    let exists = |name: &str| {
        [cell::CORPUS, INPUT, OUTPUT].contains(&name)
            || name.starts_with(NAMED_CORPUS)
            || spec.matrix.contains_key(name)
            || spec.params.contains_key(name)
    };
    let mut used = HashSet::new();
    for (subject_name, subject) in &spec.subject {
        for (key, text, shell) in subject.texts() {
            let path = ["subject", subject_name, key];
            require(!text.contains('\0'), &path, "a command cannot hold a NUL")?;
            let reachable = !shell
                || !placeholder::is_out_of_reach(text, |name| {
                    [WORK, CASES, JUNIT].contains(&name) || exists(name)
                });
            require(
                reachable,
                &path,
                "nothing is filled in inside <<'END'; write <<END, without the quotes",
            )?;
            for name in placeholder::names(text, shell, exists) {
                used.insert(name);
                let corpus = name.strip_prefix(NAMED_CORPUS);
                if let Some(unknown) = corpus.filter(|&corpus| !spec.corpus.contains_key(corpus)) {
                    let hint = suggestion(unknown, spec.corpus.keys().map(String::as_str));
                    return Err(Fault::at(
                        &path,
                        format!("there is no corpus `{unknown}`; {hint}"),
                    ));
                }
                require(
                    name != cell::CORPUS || !spec.corpus.is_empty(),
                    &path,
                    "`{corpus}` needs a [corpus.NAME]",
                )?;
                let is_codec = subject.builtin.is_some() || subject.encode.is_some();
                let reaches_decoder = key == "decode" || (is_codec && key == "env");
                let is_corpus = name == cell::CORPUS || corpus.is_some();
                require(
                    !(reaches_decoder && is_corpus),
                    &path,
                    "`decode` may see only what was stored, not a corpus",
                )?;
            }
        }
    }
    let declared = spec
        .matrix
        .keys()
        .map(|name| ("matrix", name))
        .chain(spec.params.keys().map(|name| ("params", name)));
    for (table, name) in declared {
        require(
            used.contains(name.as_str()),
            &[table, name],
            format!("no subject mentions `{{{name}}}`"),
        )?;
    }
    Ok(())
}
