//! A harness's keys.

use super::raw::{Gate, OneOrMany, Order, Spec};
use super::raw_subject::{Cache, Expect, HarnessKey, Subject};
use crate::cell::BENCHMARK;
use crate::fault::{Fault, require};
use crate::metric::Metric;
use crate::plan::harness::{Harness, Kind};

/// A command whose `time` a gate reads is a harness of the user's own.
pub(super) fn infer<'g>(spec: &mut Spec, gates: impl Iterator<Item = &'g Gate>) {
    for gate in gates {
        let Some((Metric::Time, baseline)) = gate.own.reads() else {
            continue;
        };
        let names = match &gate.shared.subject {
            OneOrMany::One(name) => std::slice::from_ref(name),
            OneOrMany::Many(names) => names,
        };
        for name in names.iter().chain(baseline) {
            if let Some(keys) = spec.subject.get_mut(name)
                && (keys.command.is_some() || keys.shell.is_some())
            {
                keys.harness.get_or_insert(HarnessKey::Some(Kind::Own));
            }
        }
    }
}

pub(super) fn harness(spec: &Spec, keys: &Subject, kind: Kind) -> Result<Harness, Fault> {
    let unfit = [
        ("encode", keys.encode.is_some() || keys.decode.is_some()),
        ("builtin", keys.builtin.is_some() || keys.was_builtin),
        ("list", keys.list.is_some()),
        ("sliced", keys.sliced),
        ("stdin", keys.stdin.is_some()),
        ("storage", keys.storage.is_some()),
        ("iterations", keys.iterations.is_some()),
        ("sha256", keys.sha256.is_some()),
        ("server", keys.server.is_some() || keys.ready.is_some()),
        ("extract", !keys.extract.is_empty()),
        ("record", !keys.record.is_empty()),
        ("expect", keys.expect.or(&spec.expect) != Expect::default()),
        (
            "cache",
            keys.cache.or(spec.protocol.cache) == Some(Cache::Cold),
        ),
    ];
    if let Some((key, _)) = unfit.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Fault::at(
            &[key],
            format!("`{key}` does not go with a harness"),
        ));
    }
    require(
        spec.protocol.order == Order::Shuffled,
        &["harness"],
        "a harness's benchmarks run in shuffled pairs; leave out `order`",
    )?;
    require(
        !spec.matrix.contains_key(BENCHMARK),
        &["harness"],
        "a harness needs the axis `benchmark`; rename that of the matrix",
    )?;
    require(
        keys.command.is_none() || keys.shell.is_none(),
        &["shell"],
        "give `command` or `shell`, not both",
    )?;
    require(
        keys.shell.is_none() || kind == Kind::Own,
        &["shell"],
        "a harness gets more arguments, so give its `command` as an array",
    )?;
    let line = keys.command.as_ref().or(keys.shell.as_ref());
    require(
        line.is_some() || !matches!(kind, Kind::GoogleBenchmark | Kind::Own),
        &["harness"],
        "this harness needs its program, as `command`, or after `--` for `bench`",
    )?;
    Ok(Harness {
        kind,
        line: line.cloned(),
        folder: keys.folder.clone(),
        select: keys.select.clone(),
    })
}
