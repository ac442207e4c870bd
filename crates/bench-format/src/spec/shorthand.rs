//! What a spec may leave unsaid. It is spelled out here, so that the plan has no special cases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Command, GateKind, Metric, Spec, Subject};
use crate::number::Scalar;

/// The runner's own program, even if a build has since replaced its file.
pub const OWN_PROGRAM: &str = "/proc/self/exe";
/// As a gate's `subject`: all that the gate can judge.
const EVERY_SUBJECT: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    Logstore,
    Json,
    Jsonl,
    Csv,
    Tsv,
    Markdown,
    Parquet,
    /// Reads the corpus into memory.
    Read,
    /// Parses it.
    SerdeJson,
    SimdJson,
}

impl Builtin {
    /// The name that a prompt gives it, if it is a data format.
    fn label(self) -> Option<&'static str> {
        Some(match self {
            Self::Json => "JSON",
            Self::Jsonl => "JSON Lines",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Markdown => "Markdown table",
            Self::Parquet => "Parquet",
            _ => return None,
        })
    }
}

pub(super) fn spell_out(spec: &mut Spec) {
    for subject in spec.subject.values_mut() {
        as_command(subject, spec.protocol.iterations);
    }
    for gate in spec.gates.iter_mut().filter(|gate| gate.subject == [EVERY_SUBJECT]) {
        let fits = |(name, subject): &(&String, &Subject)| {
            can_judge(&gate.kind, subject) && gate.kind.baseline() != Some(name)
        };
        if !spec.subject.contains_key(EVERY_SUBJECT) {
            gate.subject = spec.subject.iter().filter(fits).map(|(name, _)| name.clone()).collect();
        }
    }
}

/// Apart from the log store, a built-in is a command like a user's.
fn as_command(subject: &mut Subject, iterations: Option<u32>) {
    let has_other_form = [&subject.command, &subject.shell, &subject.encode, &subject.decode]
        .iter()
        .any(|form| form.is_some());
    let Some(builtin) = subject.builtin.take_if(|builtin| *builtin != Builtin::Logstore && !has_other_form)
    else {
        return;
    };
    let command = |operation: &str, paths: &[&str]| {
        let argv = [&[OWN_PROGRAM, "builtin", operation, &builtin.to_string()], paths]
            .concat()
            .into_iter()
            .map(|word| Scalar(word.into()))
            .collect();
        Some(Command::Argv(argv))
    };
    subject.iterations = subject.iterations.or(iterations).or(Some(11));
    match builtin.label() {
        Some(label) => {
            [subject.encode, subject.decode] =
                ["encode", "decode"].map(|operation| command(operation, &["{input}", "{output}"]));
            subject.label.get_or_insert(label.into());
            subject.is_builtin_format = true;
        }
        None => subject.command = command("parse", &["{corpus}"]),
    }
}

fn can_judge(kind: &GateKind, subject: &Subject) -> bool {
    match (kind, kind.metric()) {
        (GateKind::Coverage(_), _) => subject.list.is_some(),
        (_, Some(Metric::StoredBytes)) if subject.is_codec() => true,
        (_, Some(metric)) if Metric::OF_STORAGE.contains(metric) => subject.storage.is_some(),
        // A built-in parser prints nothing.
        (_, Some(Metric::Tokens(_))) => {
            subject.is_codec()
                || subject.command.as_ref().is_none_or(|command| {
                    command.texts()[..].first().is_none_or(|word| word.0 != OWN_PROGRAM)
                })
        }
        _ => !kind.judges_store() || subject.is_codec(),
    }
}
