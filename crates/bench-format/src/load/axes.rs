//! The axes that a subject mentions, and those by which its runs cannot tell its `setup`s apart.

use std::collections::BTreeSet;

use super::raw::Spec;
use super::raw_subject::Subject;
use crate::cell::CORPUS;
use crate::placeholder;
use crate::plan::CommandLine;

/// Variables that compilers read, and the programs that they build do not.
const BUILD_VARIABLES: [&str; 9] = [
    "CC",
    "CFLAGS",
    "CPPFLAGS",
    "CXX",
    "CXXFLAGS",
    "GOFLAGS",
    "LDFLAGS",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
];

fn axes_in<'t>(spec: &Spec, texts: impl Iterator<Item = (&'t str, bool)>) -> BTreeSet<String> {
    let is_axis = |name: &str| name == CORPUS || spec.matrix.contains_key(name);
    texts
        .flat_map(|(text, shell)| placeholder::names(text, shell, is_axis))
        .map(Into::into)
        .collect()
}

fn axes_of_keys(spec: &Spec, keys: &Subject, is_read: impl Fn(&str) -> bool) -> BTreeSet<String> {
    axes_in(
        spec,
        keys.texts()
            .filter(|(key, ..)| is_read(key))
            .map(|(_, text, shell)| (text, shell)),
    )
}

pub(super) fn mentioned(spec: &Spec, keys: &Subject) -> BTreeSet<String> {
    axes_of_keys(spec, keys, |_| true)
}

/// Those that a subject's `server` can differ by.
pub(super) fn of_server(spec: &Spec, keys: &Subject) -> BTreeSet<String> {
    axes_of_keys(spec, keys, |key| {
        ["server", "env", "revision", "build", "folder"].contains(&key)
    })
}

/// Every `setup` runs before any cell, and one that spells no axis runs only once.
pub(super) fn lost_in_setup(spec: &Spec, keys: &Subject, is_codec: bool) -> BTreeSet<String> {
    let Some(setup) = &keys.setup else {
        return BTreeSet::new();
    };
    let of_variables = |are_for_setup: bool| {
        let variables = keys
            .env
            .iter()
            .filter(|(name, _)| is_for_setup(name, setup, keys) == are_for_setup);
        axes_in(spec, variables.map(|(_, value)| (value.0.as_str(), false)))
    };
    let mut of_runs = axes_of_keys(spec, keys, |key| {
        !["setup", "cleanup", "version", "record", "list", "env"].contains(&key)
    });
    of_runs.extend(of_variables(false));
    of_runs.extend(is_codec.then(|| CORPUS.into()));
    let of_setup = axes_of_keys(spec, keys, |key| key == "setup");
    &(&of_setup - &of_runs) | &(&of_variables(true) - &of_setup)
}

/// A run that starts a program by its path is taken to start what `setup` built, and not a compiler.
fn is_for_setup(variable: &str, setup: &CommandLine, keys: &Subject) -> bool {
    let reads = |(text, _): &(&str, bool)| {
        let mut names = text.split('$').skip(1).map(|rest| {
            rest.trim_start_matches('{')
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        });
        names.any(|name| name == Some(variable))
    };
    let line = keys
        .command
        .as_ref()
        .or(keys.shell.as_ref())
        .or(keys.encode.as_ref());
    let program = line.and_then(|line| line.texts().first()?.0.split_whitespace().next());
    let is_for_a_compiler =
        BUILD_VARIABLES.contains(&variable) || variable.starts_with("CARGO_PROFILE_");
    setup.texts().iter().any(reads)
        || (is_for_a_compiler && program.is_some_and(|program| program.contains('/')))
}
