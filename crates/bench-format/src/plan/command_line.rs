//! A command as a spec gives it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::number::Scalar;
use crate::placeholder;

/// The runner's own program, even if a build has since replaced its file.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

/// An argv array, or a script for bash.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected an array of arguments, or a shell script as one string"
)]
pub enum CommandLine {
    Shell(String),
    Argv(Vec<Scalar>),
}

impl CommandLine {
    /// Each text that may hold placeholders, and whether it is a script.
    pub fn texts(&self) -> Vec<(&str, bool)> {
        match self {
            Self::Shell(script) => vec![(script, true)],
            Self::Argv(argv) => argv
                .iter()
                .map(|argument| (argument.0.as_str(), false))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts()
            .first()
            .is_none_or(|(text, _)| text.trim().is_empty())
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.texts().into_iter().any(|(text, shell)| {
            placeholder::names(text, shell, |found| found == name)
                .next()
                .is_some()
        })
    }

    /// The arguments to run, the program first.
    pub fn argv<V: AsRef<str>>(&self, lookup: impl Fn(&str) -> Option<V>) -> Vec<String> {
        match self {
            Self::Argv(argv) => argv
                .iter()
                .map(|argument| placeholder::fill(&argument.0, &lookup))
                .collect(),
            Self::Shell(script) => {
                // A spec saved with CRLF has them inside its multi-line strings too.
                let script = placeholder::fill_script(&script.replace("\r\n", "\n"), lookup);
                vec![
                    "bash".into(),
                    "-o".into(),
                    "pipefail".into(),
                    "-c".into(),
                    script,
                ]
            }
        }
    }
}
