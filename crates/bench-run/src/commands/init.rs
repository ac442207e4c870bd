//! `bench-run init`: prints a spec to start from.

use std::path::Path;

use bench_format::placeholder;
use bench_format::spec::Corpus;
use toml_edit::{Array, Value};

use crate::corpus::{self, Needs};
use crate::error::{Error, Refusal};
use crate::progress::Progress;

const HOST: &str = "[host]
# Remove this once runs are tagged, with --hardware-kind or BENCH_HARDWARE_KIND.
allow_unknown_kind = true";

/// A spec that compares two command lines.
pub fn compare(candidate: &str, baseline: &str) -> Result<(), Error> {
    if [candidate, baseline].iter().any(|line| line.trim().is_empty()) {
        return Err(Refusal::Flag { flag: "init", cause: "a command is empty".into() }.into());
    }
    // A shell's start-up would weigh on one side only, so both get one or neither does.
    let [candidate, baseline] = match argv(candidate).zip(argv(baseline)) {
        Some(both) => <[_; 2]>::from(both).map(|argv| format!("command = {}", Array::from_iter(argv))),
        None => [candidate, baseline].map(|line| format!("shell = {}", Value::from(literal(line, true)))),
    };
    super::print(&format!(
        r#"# Save this beside the programs, since commands run in the spec's folder. Then:
#   bench-admit "$(bench-run SPEC)"
version = 1
name = "compare"

{HOST}

[subject.candidate]
{candidate}

[subject.baseline]
{baseline}

# The two run in shuffled pairs until this is decided with 99% confidence: 11 rounds in a clear case.
[[gate]]
id = "no-slower"
kind = "ratio"
metric = "wall"        # or "cpu", "peak_rss"
subject = "candidate"
baseline = "baseline"
at_most = 1.05         # at most 5% slower; 0.5 would be twice as fast
"#
    ));
    Ok(())
}

/// A spec that puts the built-in log store through A1, C1 and C2 on the logs at `path`.
pub fn logs(path: &str, progress: &Progress) -> Result<(), Error> {
    let corpus = Corpus { unpack: Some(true), ..Corpus::default() };
    let record = corpus::digest(Path::new(path), &corpus, Needs::Records, None, progress);
    let (pin, path) = (record.map_err(|error| corpus::refusal("logs", error))?.pin(), Value::from(path));
    super::print(&format!(
        r#"# Save this in the present folder, since paths start at the spec. Then:
#   bench-admit "$(bench-run SPEC)"
version = 1
name = "a1-c1-c2"

{HOST}

[corpus.logs]
path = {path}
sha256 = "{pin}"
unpack = true          # *.zst and *.gz are measured as their content
retain = false         # true puts the logs in the bundle, so that the admitter recomputes every figure

# For your own compressor, give `encode` and `decode` in place of `builtin`, and drop c2.
[subject.store]
builtin = "logstore"

[[gate]]
id = "a1"
kind = "compression"
subject = "store"
at_least = 1.2         # times smaller than zstd -19

[[gate]]
id = "c1"
kind = "reconstruction"
subject = "store"

[[gate]]
id = "c2"
kind = "convergence"
subject = "store"
by_line = 1000000      # a service with fewer records is not judged
"#
    ));
    Ok(())
}

/// The arguments of a command line that needs no shell.
fn argv(line: &str) -> Option<Vec<String>> {
    let mut quote = None;
    let needs_shell = line.chars().any(|c| match (quote, c) {
        (None, '\'' | '"') => {
            quote = Some(c);
            false
        }
        (Some(open), _) if open == c => quote.take().is_none(),
        (Some('"'), _) => "$`\\".contains(c),
        (Some(_), _) => false,
        (None, _) => "|&;<>()$`*?[{~#!\n".contains(c),
    });
    let words = shlex::split(line)
        .filter(|words| !needs_shell && words.first().is_some_and(|first| !first.contains('=')))?;
    Some(words.iter().map(|word| literal(word, false)).collect())
}

/// Text that only looks like a placeholder stays as typed.
fn literal(text: &str, shell: bool) -> String {
    let names: std::collections::BTreeSet<_> =
        placeholder::names(text, shell, |name| ["work", "corpus"].contains(&name)).collect();
    names.into_iter().fold(text.into(), |text: String, name| {
        text.replace(&format!("{{{name}}}"), &format!("{{{{{name}}}}}"))
    })
}
