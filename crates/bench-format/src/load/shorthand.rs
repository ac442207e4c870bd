//! Apart from the log store, a built-in is a command like a user's. It is spelled out here, so that
//! the plan has no special cases.

use super::raw_subject::{Builtin, Subject};
use crate::number::Scalar;
use crate::plan::{CommandLine, OWN_PROGRAM};

const DEFAULT_ITERATIONS: u32 = 11;

/// `iterations` is that of `[protocol]`.
pub(super) fn spell_out(subject: &mut Subject, iterations: Option<u32>) {
    let has_other_form = [
        &subject.command,
        &subject.shell,
        &subject.encode,
        &subject.decode,
    ]
    .iter()
    .any(|form| form.is_some());
    let Some(builtin) = subject.builtin.filter(|_| !has_other_form) else {
        return;
    };
    let format_name = match builtin {
        Builtin::Logstore => return,
        Builtin::Json => Some("JSON"),
        Builtin::Jsonl => Some("JSON Lines"),
        Builtin::Csv => Some("CSV"),
        Builtin::Tsv => Some("TSV"),
        Builtin::Markdown => Some("Markdown table"),
        Builtin::Parquet => Some("Parquet"),
        Builtin::Read | Builtin::SerdeJson | Builtin::SimdJson => None,
    };
    let command = |operation: &str, paths: &[&str]| {
        let argv = [&[OWN_PROGRAM, "builtin", operation, builtin.into()], paths].concat();
        Some(CommandLine::Argv(
            argv.into_iter().map(|word| Scalar(word.into())).collect(),
        ))
    };
    match format_name {
        Some(name) => {
            subject.encode = command("encode", &["{input}", "{output}"]);
            subject.decode = command("decode", &["{input}", "{output}"]);
            subject.label.get_or_insert(name.into());
        }
        None => subject.command = command("parse", &["{corpus}"]),
    }
    subject.iterations = subject
        .iterations
        .or(iterations)
        .or(Some(DEFAULT_ITERATIONS));
    subject.builtin = None;
    subject.was_builtin = true;
}
