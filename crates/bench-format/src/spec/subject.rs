//! What is measured: a command, a codec, or a codec that ships with the product.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::{Builtin, Cache, Samples};
use crate::digest::Digest;
use crate::number::{Quantity, Scalar};
use crate::placeholder;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// An argv array, run without a shell.
    #[serde(default, deserialize_with = "argv")]
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub command: Option<Command>,
    /// A script, run by bash with `pipefail`.
    #[serde(default, deserialize_with = "script")]
    #[schemars(with = "Option<String>")]
    pub shell: Option<Command>,
    /// From `{input}` to `{output}`, or from stdin to stdout.
    pub encode: Option<Command>,
    pub decode: Option<Command>,
    pub per: Option<Per>,
    /// Once the spec is loaded, only the log store has this: the others are commands.
    #[schemars(description = "A codec or a parser that ships with the product.")]
    pub builtin: Option<Builtin>,
    #[serde(skip)]
    pub is_builtin_format: bool,
    /// What a prompt calls this format. The default is the subject's name.
    pub label: Option<String>,
    /// After each run it is run again, untimed, with this in `BENCH_ITERATIONS`, for its reported metrics.
    pub iterations: Option<u32>,

    /// Where a command's runs start, in place of the spec's folder.
    pub folder: Option<String>,
    /// A file that is piped to each run.
    pub stdin: Option<String>,
    #[serde(default)]
    pub env: IndexMap<String, Scalar>,
    /// With `false`, runs get only `env` and `PATH`. The default is `true`.
    pub inherit_env: Option<bool>,
    /// A command whose output is recorded.
    pub version: Option<Command>,
    /// Pins the executable.
    pub sha256: Option<Digest>,
    /// Files that are copied into the bundle.
    #[serde(default)]
    pub attach: Vec<String>,
    /// Each key replaces that of the spec's `[expect]`.
    #[serde(default)]
    pub expect: Expect,
    pub warmups: Option<u32>,
    pub samples: Option<Samples>,
    /// Runs once, before any run.
    pub setup: Option<Command>,
    /// Runs before each run, untimed.
    pub prepare: Option<Command>,
    /// Always runs, at the end.
    pub cleanup: Option<Command>,
    /// Commands whose output is kept once for each cell, by name.
    #[serde(default)]
    pub record: IndexMap<String, Record>,
    /// A file or folder that gives `stored_bytes`, `gzip_bytes`, `physical_bytes` and `file_count`.
    pub storage: Option<String>,
    pub cache: Option<Cache>,

    /// Programs of `[guard] forbid` that this subject may launch.
    #[serde(default)]
    pub allow: Vec<String>,
    /// A file or folder whose digest is recorded before each run.
    pub input: Option<String>,
    /// The earlier phase whose `input` had the digest that this one's must have.
    pub same_input_as: Option<String>,

    /// Prints the names of its test cases, one on each line.
    pub list: Option<Command>,
    /// Globs; only the cases that match one are run, and are reported as a selection.
    #[serde(default)]
    pub select: Vec<String>,
    /// It runs in every shard, on that shard's slice of the cases.
    #[serde(default)]
    pub sliced: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub command: Command,
    /// Text that must not appear in the output, in any case.
    pub forbid: Option<String>,
}

/// An argv array, or a script for bash.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an array of arguments, or a shell script as one string")]
pub enum Command {
    Shell(String),
    Argv(Vec<Scalar>),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Per {
    File,
    Folder,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// The default is 0.
    pub exit_code: Option<u8>,
    pub stdout_bytes: Option<u64>,
    pub stdout_sha256: Option<Digest>,
    pub stderr_bytes: Option<u64>,
    pub stdin_consumed: Option<bool>,
    /// The canonical answer: a file of a corpus.
    pub rows: Option<String>,
    /// The subject whose answer is canonical.
    pub same_as: Option<String>,
    /// How far numbers that are not whole may differ. The default is 1e-9.
    pub tolerance: Option<Quantity>,
    /// The header that an answer may start with.
    pub columns: Option<Vec<String>>,
}

fn argv<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Command>, D::Error> {
    match Command::deserialize(deserializer)? {
        Command::Shell(_) => Err(de::Error::custom(
            "`command` is an array, as in [\"ls\", \"-l\"]; for a command line as one string, use `shell`",
        )),
        argv => Ok(Some(argv)),
    }
}

fn script<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Command>, D::Error> {
    String::deserialize(deserializer).map(|script| Some(Command::Shell(script)))
}

impl Command {
    /// Each text that may hold placeholders, and whether it is a script.
    pub fn texts(&self) -> Vec<(&str, bool)> {
        match self {
            Self::Shell(script) => vec![(script, true)],
            Self::Argv(argv) => argv.iter().map(|argument| (argument.0.as_str(), false)).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts().first().is_none_or(|(text, _)| text.trim().is_empty())
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.texts()
            .into_iter()
            .any(|(text, shell)| placeholder::names(text, shell, |found| found == name).next().is_some())
    }

    /// The arguments to run, the program first.
    pub fn argv<V: AsRef<str>>(&self, lookup: impl Fn(&str) -> Option<V>) -> Vec<String> {
        match self {
            Self::Argv(argv) => argv.iter().map(|argument| placeholder::fill(&argument.0, &lookup)).collect(),
            Self::Shell(script) => {
                // A spec saved with CRLF has them inside its multi-line strings too.
                let script = placeholder::fill_script(&script.replace("\r\n", "\n"), lookup);
                vec!["bash".into(), "-o".into(), "pipefail".into(), "-c".into(), script]
            }
        }
    }
}

impl Subject {
    pub fn is_codec(&self) -> bool {
        self.builtin.is_some() || self.encode.is_some()
    }

    /// Each command, with its key.
    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &Command)> {
        [
            ("command", &self.command),
            ("shell", &self.shell),
            ("encode", &self.encode),
            ("decode", &self.decode),
            ("version", &self.version),
            ("setup", &self.setup),
            ("prepare", &self.prepare),
            ("cleanup", &self.cleanup),
            ("list", &self.list),
        ]
        .into_iter()
        .filter_map(|(key, command)| Some((key, command.as_ref()?)))
        .chain(self.record.values().map(|record| ("record", &record.command)))
    }

    /// Each text that may hold placeholders, with its key and whether it is a script.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &str, bool)> {
        let commands = self.commands().flat_map(|(key, command)| {
            command.texts().into_iter().map(move |(text, shell)| (key, text, shell))
        });
        commands
            .chain(self.folder.iter().map(|path| ("folder", path.as_str(), false)))
            .chain(self.stdin.iter().map(|path| ("stdin", path.as_str(), false)))
            .chain(self.storage.iter().map(|path| ("storage", path.as_str(), false)))
            .chain(self.input.iter().map(|path| ("input", path.as_str(), false)))
            .chain(self.env.values().map(|value| ("env", value.0.as_str(), false)))
    }
}

impl Expect {
    pub fn or(&self, shared: &Self) -> Self {
        let answer = if self.rows.is_some() || self.same_as.is_some() { self } else { shared };
        Self {
            rows: answer.rows.clone(),
            same_as: answer.same_as.clone(),
            tolerance: self.tolerance.as_ref().or(shared.tolerance.as_ref()).cloned(),
            columns: self.columns.as_ref().or(shared.columns.as_ref()).cloned(),
            exit_code: self.exit_code.or(shared.exit_code),
            stdout_bytes: self.stdout_bytes.or(shared.stdout_bytes),
            stdout_sha256: self.stdout_sha256.or(shared.stdout_sha256),
            stderr_bytes: self.stderr_bytes.or(shared.stderr_bytes),
            stdin_consumed: self.stdin_consumed.or(shared.stdin_consumed),
        }
    }
}
