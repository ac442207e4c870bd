//! Puts what a user typed on a command line into the keys of a spec.

use std::collections::BTreeSet;

use crate::placeholder::{self, CASES, JUNIT, WORK};

/// Words that only a shell can run. `echo`, `test` and their kin are programs too.
const SHELL_WORDS: &str = ". : alias case cd command declare eval exec exit export for hash if let local read set \
                           shopt source time trap type ulimit umask unset until wait while";

/// The arguments of a command line that needs no shell.
pub fn argv(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line)?;
    let program = words.first()?;
    if has_shell_syntax(line)
        || program.contains('=')
        || SHELL_WORDS.split(' ').any(|word| word == program)
    {
        return None;
    }
    Some(words.iter().map(|word| literal(word, false)).collect())
}

fn has_shell_syntax(line: &str) -> bool {
    let (mut quote, mut chars) = (None, line.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '\\') => _ = chars.next(),
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (Some('"'), '$' | '`' | '\\') => return true,
            (None, _) if "|&;<>()$`*?[{~#!\n".contains(c) => return true,
            _ => {}
        }
    }
    false
}

/// Text that only looks like a placeholder stays as typed.
pub fn literal(text: &str, shell: bool) -> String {
    let names: BTreeSet<_> = placeholder::names(text, shell, |name| {
        [WORK, "corpus", CASES, JUNIT].contains(&name)
    })
    .collect();
    names.into_iter().fold(text.into(), |text: String, name| {
        text.replace(&format!("{{{name}}}"), &format!("{{{{{name}}}}}"))
    })
}

/// `text` as a TOML string.
pub fn quoted(text: &str) -> String {
    toml_writer::ToTomlValue::to_toml_value(text)
}

/// `text` as the key of a table.
pub fn key(text: &str) -> String {
    toml_writer::ToTomlKey::to_toml_key(text)
}

pub fn array(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| quoted(word)).collect();
    format!("[{}]", words.join(", "))
}

/// A script, as the value of `shell` or of a hook.
pub fn script(line: &str) -> String {
    quoted(&literal(line, true))
}

/// The key that runs each line. A shell's start-up would weigh on some only, so all get one or none does.
pub fn commands(lines: &[&str]) -> Vec<String> {
    match lines
        .iter()
        .map(|line| argv(line))
        .collect::<Option<Vec<_>>>()
    {
        Some(all) => all
            .iter()
            .map(|argv| format!("command = {}", array(argv)))
            .collect(),
        None => lines
            .iter()
            .map(|line| format!("shell = {}", script(line)))
            .collect(),
    }
}
