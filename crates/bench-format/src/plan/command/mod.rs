//! A command: one process tree for each run.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::command_line::CommandLine;
use crate::digest::Digest;
use crate::ids::{CellId, CorpusId};
use crate::number::Quantity;

#[derive(Debug)]
pub struct Command {
    pub line: CommandLine,
    /// The digest that its program must have.
    pub pin: Option<Digest>,
    /// Where its runs start, in place of the spec's folder.
    pub folder: Option<String>,
    pub stdin: Option<String>,
    /// The file or folder whose size is measured.
    pub storage: Option<String>,
    pub iterations: Option<u32>,
    /// It is one of the runner's own parsers, which print nothing.
    pub is_builtin: bool,
    /// By the name of the reported metric that each gives.
    pub extract: IndexMap<String, Extract>,
    pub server: Option<Server>,
    /// The spec says that it does a fixed amount of work, whatever it looks like.
    pub is_no_harness: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extract {
    /// It must match once. Its first group, or the one named `value`, is the number. Its second, or the one named `unit`, is the unit.
    pub regex: String,
    /// For a regex that captures none.
    pub unit: Option<String>,
}

#[derive(Debug)]
pub struct Server {
    pub line: CommandLine,
    /// Without it, the server is ready once `{port}` takes a connection.
    pub ready: Option<CommandLine>,
    /// Cells that agree on these axes share one.
    pub axes: BTreeSet<String>,
    /// A hook may have written `{port}` into a file, so a second start must have the same.
    pub keeps_port: bool,
}

/// What a cell's stdout is held against.
#[derive(Clone, Debug)]
pub struct Answer {
    pub canonical: Canonical,
    pub form: Arc<AnswerForm>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Canonical {
    /// A file of a corpus, by a name that may hold placeholders; empty for a single file.
    Pinned { corpus: CorpusId, name: String },
    /// The first output of this cell.
    SameAs(CellId),
}

#[derive(Debug)]
pub struct AnswerForm {
    /// The names that a header may hold.
    pub columns: Vec<String>,
    pub tolerance: Quantity,
}
