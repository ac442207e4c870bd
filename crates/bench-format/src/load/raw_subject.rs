//! A subject's keys, as typed.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::digest::Digest;
use crate::number::{Quantity, Scalar};
use crate::plan::codec::Per;
use crate::plan::command::Extract;
use crate::plan::harness::Kind;
use crate::plan::{CommandLine, ExitCode, Record, Samples};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// An argv array, run without a shell.
    #[serde(default, deserialize_with = "argv")]
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub command: Option<CommandLine>,
    /// A script, run by bash with `pipefail`.
    #[serde(default, deserialize_with = "script")]
    #[schemars(with = "Option<String>")]
    pub shell: Option<CommandLine>,
    /// A git revision, or `"worktree"` for the files as they are now. The subject runs in a checkout of its own.
    pub revision: Option<String>,
    /// Runs once, in that checkout.
    pub build: Option<CommandLine>,
    /// Each of its benchmarks is a cell. `"none"` says that a command which looks like a harness does a fixed amount of work.
    pub harness: Option<HarnessKey>,
    /// It is started before the first run, and stopped after the last. It gives `server.cpu` and `server.peak_rss`.
    pub server: Option<CommandLine>,
    /// It is repeated until it exits 0. Without it, the server is ready once `{port}` takes a connection.
    pub ready: Option<CommandLine>,
    /// Each takes `reported.NAME` from the command's output.
    #[serde(default)]
    pub extract: IndexMap<String, Extract>,
    /// From `{input}` to `{output}`, or from stdin to stdout.
    pub encode: Option<CommandLine>,
    pub decode: Option<CommandLine>,
    pub per: Option<Per>,
    /// A codec or a parser that ships with the product.
    pub builtin: Option<Builtin>,
    /// Its commands stand for a `builtin`. After that, only the log store has that key.
    #[serde(skip)]
    pub was_builtin: bool,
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
    pub version: Option<CommandLine>,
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
    pub setup: Option<CommandLine>,
    /// Runs before each run, untimed.
    pub prepare: Option<CommandLine>,
    /// Always runs, at the end.
    pub cleanup: Option<CommandLine>,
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
    pub list: Option<CommandLine>,
    /// Globs; only the cases or benchmarks that match one are run, and are reported as a selection.
    #[serde(default)]
    pub select: Vec<String>,
    /// It runs in every shard, on that shard's slice of the cases.
    #[serde(default)]
    pub sliced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HarnessKey {
    None,
    #[serde(untagged)]
    Some(Kind),
}

impl<'de> Deserialize<'de> for HarnessKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            "none" => Ok(Self::None),
            name => name.parse().map(Self::Some).map_err(|_| {
                de::Error::unknown_variant(name, <Kind as strum::VariantNames>::VARIANTS)
            }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    Warm,
    /// The page cache is dropped before each run.
    Cold,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// The default is 0. A command may say `"any"`.
    pub exit_code: Option<ExitCode>,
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

fn argv<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CommandLine>, D::Error> {
    match CommandLine::deserialize(deserializer)? {
        CommandLine::Shell(_) => Err(de::Error::custom(
            "`command` is an array, as in [\"ls\", \"-l\"]; for a command line as one string, use `shell`",
        )),
        argv => Ok(Some(argv)),
    }
}

fn script<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CommandLine>, D::Error> {
    String::deserialize(deserializer).map(|script| Some(CommandLine::Shell(script)))
}

impl Subject {
    /// Each command, with its key.
    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &CommandLine)> {
        [
            ("command", &self.command),
            ("shell", &self.shell),
            ("encode", &self.encode),
            ("decode", &self.decode),
            ("version", &self.version),
            ("build", &self.build),
            ("server", &self.server),
            ("ready", &self.ready),
            ("setup", &self.setup),
            ("prepare", &self.prepare),
            ("cleanup", &self.cleanup),
            ("list", &self.list),
        ]
        .into_iter()
        .filter_map(|(key, command)| Some((key, command.as_ref()?)))
        .chain(
            self.record
                .values()
                .map(|record| ("record", &record.command)),
        )
    }

    /// Each text that may hold placeholders, with its key and whether it is a script.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &str, bool)> {
        let commands = self.commands().flat_map(|(key, command)| {
            command
                .texts()
                .into_iter()
                .map(move |(text, shell)| (key, text, shell))
        });
        commands
            .chain(
                self.revision
                    .iter()
                    .map(|name| ("revision", name.as_str(), false)),
            )
            .chain(
                self.folder
                    .iter()
                    .map(|path| ("folder", path.as_str(), false)),
            )
            .chain(
                self.stdin
                    .iter()
                    .map(|path| ("stdin", path.as_str(), false)),
            )
            .chain(
                self.storage
                    .iter()
                    .map(|path| ("storage", path.as_str(), false)),
            )
            .chain(
                self.input
                    .iter()
                    .map(|path| ("input", path.as_str(), false)),
            )
            .chain(
                self.env
                    .values()
                    .map(|value| ("env", value.0.as_str(), false)),
            )
    }
}

impl Expect {
    pub fn or(&self, shared: &Self) -> Self {
        let answer = if self.rows.is_some() || self.same_as.is_some() {
            self
        } else {
            shared
        };
        Self {
            rows: answer.rows.clone(),
            same_as: answer.same_as.clone(),
            tolerance: self
                .tolerance
                .as_ref()
                .or(shared.tolerance.as_ref())
                .cloned(),
            columns: self.columns.as_ref().or(shared.columns.as_ref()).cloned(),
            exit_code: self.exit_code.or(shared.exit_code),
            stdout_bytes: self.stdout_bytes.or(shared.stdout_bytes),
            stdout_sha256: self.stdout_sha256.or(shared.stdout_sha256),
            stderr_bytes: self.stderr_bytes.or(shared.stderr_bytes),
            stdin_consumed: self.stdin_consumed.or(shared.stdin_consumed),
        }
    }
}
