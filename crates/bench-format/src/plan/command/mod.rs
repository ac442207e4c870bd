//! A command: one process tree for each run.

use std::sync::Arc;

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
