//! What a spec must hold to, apart from its gates.

use std::collections::HashSet;

use crate::number::{Quantity, Unit};
use crate::placeholder::{self, CASES, INPUT, JUNIT, NAMED_CORPUS, OUTPUT, WORK};
use crate::spec::{Command, Fault, Param, Per, Spec, Subject};
use crate::text::suggestion;
use crate::{cell, limits};

const RESERVED: [&str; 6] = [cell::SUBJECT, cell::CORPUS, cell::OPERATION, WORK, INPUT, OUTPUT];

/// Fails with `message` at `path` unless `holds`.
pub(super) fn require(holds: bool, path: &[&str], message: impl Into<String>) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::at(path, message)) }
}

pub(super) fn require_unit(quantity: Option<&Quantity>, unit: Unit, path: &[&str]) -> Result<(), Fault> {
    let Some(quantity) = quantity else { return Ok(()) };
    let wanted = match unit {
        Unit::None => "a plain number",
        Unit::Nanoseconds => "a time with its unit, such as \"200ms\" or \"30s\"",
        Unit::Bytes => "a size, such as \"64MiB\"",
    };
    let fits = quantity.unit == unit || (unit == Unit::Bytes && quantity.unit == Unit::None);
    require(fits, path, format!("expected {wanted}, not `{quantity}`"))
}

pub(super) fn require_name(name: &str, path: &[&str]) -> Result<(), Fault> {
    let holds = !name.trim().is_empty() && name.len() <= limits::NAME_BYTES;
    require(holds, path, format!("a name has 1 to {} bytes", limits::NAME_BYTES))
}

pub(super) fn check(spec: &Spec) -> Result<(), Fault> {
    require_name(&spec.name, &["name"])?;
    require(!spec.subject.is_empty(), &["subject"], "a spec needs a subject")?;
    protocol_and_host(spec)?;
    axes_and_params(spec)?;
    for (name, corpus) in &spec.corpus {
        let path = ["corpus", name];
        require_name(name, &path)?;
        require(!name.contains(['{', '}', '=']), &path, "a corpus's name cannot hold `{`, `}` or `=`")?;
        require(
            corpus.path.is_some() != corpus.generate.is_some(),
            &path,
            "a corpus has either `path` or `generate`",
        )?;
    }
    for (name, subject) in &spec.subject {
        require_name(name, &["subject", name])?;
        subject_keys(spec, name, subject)?;
    }
    placeholders(spec)
}

fn protocol_and_host(spec: &Spec) -> Result<(), Fault> {
    let protocol = &spec.protocol;
    for (key, time) in [("timeout", &protocol.timeout), ("max_time", &protocol.max_time)] {
        require_unit(time.as_ref(), Unit::Nanoseconds, &["protocol", key])?;
        require(
            time.as_ref().is_none_or(|time| time.whole() > 0),
            &["protocol", key],
            "it must be above zero",
        )?;
    }
    let most = limits::CONFIDENCE_ROUNDS;
    require(
        (1..=most).contains(&protocol.max_samples()),
        &["protocol", "max_samples"],
        format!("it is 1 to {most}"),
    )?;
    require_unit(spec.claim.max_load.as_ref(), Unit::None, &["claim", "max_load"])?;
    let pinned = !spec.claim.pinned_cpus || !protocol.cpus.is_empty();
    require(pinned, &["claim", "pinned_cpus"], "this claim could never be met: [protocol] names no `cpus`")?;
    for (tag, kind) in &spec.host.kinds {
        require_unit(kind.memory.as_ref(), Unit::Bytes, &["host", "kinds", tag, "memory"])?;
    }
    let tag = spec.claim.hardware_kind.as_ref().filter(|_| !spec.host.kinds.is_empty());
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
        let plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        require(plain, &[table, name], "a placeholder's name has only letters, digits, `_` and `-`")?;
        require(taken.insert(name), &[table, name], format!("the name `{name}` is taken; choose another"))?;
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
            require(seen.insert(&value.0), &path, format!("`{}` is listed twice", value.0))?;
        }
    }
    let optional = spec.params.iter().find(|(_, param)| matches!(param, Param::Required { required: false }));
    optional.map_or(Ok(()), |(name, _)| {
        Err(Fault::at(&["params", name], "give a default value, or `{ required = true }`"))
    })
}

fn subject_keys(spec: &Spec, name: &str, subject: &Subject) -> Result<(), Fault> {
    let rule = |holds, key, message: &str| require(holds, &["subject", name, key], message);
    rule(
        subject.encode.is_some() == subject.decode.is_some(),
        "",
        "a codec needs both `encode` and `decode`",
    )?;
    let forms = [
        subject.command.is_some(),
        subject.shell.is_some(),
        subject.encode.is_some(),
        subject.builtin.is_some(),
    ];
    let one_form = forms.iter().filter(|&&given| given).count() == 1;
    rule(one_form, "", "a subject has one of `command`, `shell`, `encode` with `decode`, or `builtin`")?;
    for (key, command) in subject.commands() {
        rule(!command.is_empty(), key, "this command is empty")?;
    }
    rule(
        subject.env.keys().all(|key| !key.is_empty() && !key.contains(['=', '\0'])),
        "env",
        "this is not a variable's name",
    )?;
    rule(subject.per.is_none() || subject.encode.is_some(), "per", "`per` is for `encode` and `decode`")?;
    rule(
        subject.sha256.is_none() || subject.builtin.is_none(),
        "sha256",
        "a built-in has no executable to pin",
    )?;
    let unhashed = subject.sha256.is_some()
        && matches!(subject.shell.as_ref().or(subject.encode.as_ref()), Some(Command::Shell(_)));
    rule(!unhashed, "sha256", "this would pin bash; give the program as an array of arguments")?;
    rule(
        subject.record.values().all(|record| record.forbid.as_deref() != Some("")),
        "record",
        "`forbid` is empty",
    )?;
    if !subject.is_codec() {
        let pipe = subject.stdin.is_some() || subject.expect.or(&spec.expect).stdin_consumed.is_none();
        return rule(pipe, "", "`stdin_consumed` is expected, and this subject has no `stdin`");
    }
    rule(!spec.corpus.is_empty(), "", "a codec needs a [corpus.NAME]")?;
    rule(subject.folder.is_none(), "folder", "a codec runs in the spec's folder")?;
    rule(subject.stdin.is_none(), "stdin", "a codec's input is its corpus")?;
    let expect = &subject.expect;
    let plain =
        expect.stdout_bytes.is_none() && expect.stdout_sha256.is_none() && expect.stdin_consumed.is_none();
    rule(subject.storage.is_none(), "storage", "a codec's storage is its store")?;
    rule(
        plain && expect.rows.is_none() && expect.same_as.is_none(),
        "expect",
        "a codec's input and output are checked by its round trip",
    )?;
    for (key, command) in [("encode", &subject.encode), ("decode", &subject.decode)] {
        let named =
            command.as_ref().is_none_or(|command| command.mentions(INPUT) && command.mentions(OUTPUT));
        rule(
            named || subject.per != Some(Per::Folder),
            key,
            "with `per = \"folder\"` it needs `{input}` and `{output}`",
        )?;
    }
    Ok(())
}

fn placeholders(spec: &Spec) -> Result<(), Fault> {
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
                    return Err(Fault::at(&path, format!("there is no corpus `{unknown}`; {hint}")));
                }
                require(
                    name != cell::CORPUS || !spec.corpus.is_empty(),
                    &path,
                    "`{corpus}` needs a [corpus.NAME]",
                )?;
                let reaches_decoder = key == "decode" || (subject.is_codec() && key == "env");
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
        require(used.contains(name.as_str()), &[table, name], format!("no subject mentions `{{{name}}}`"))?;
    }
    Ok(())
}
