//! A codec: `encode` makes a store of a corpus, and `decode` must give the corpus back.

pub mod model;
pub mod needs;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::command_line::CommandLine;
use crate::digest::Digest;
use crate::gate::Level;
use crate::ids::{CellId, CorpusId};

#[derive(Debug)]
pub struct Codec {
    pub engine: Engine,
    /// What a prompt calls this format.
    pub label: String,
}

#[derive(Debug)]
pub enum Engine {
    LogStore,
    Programs(Programs),
}

#[derive(Debug)]
pub struct Programs {
    pub encode: CommandLine,
    pub decode: CommandLine,
    pub per: Per,
    /// The digest that the encoder must have.
    pub pin: Option<Digest>,
    pub iterations: Option<u32>,
    /// It is one of the runner's own data formats.
    pub is_builtin: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Per {
    File,
    Folder,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Operation {
    Encode,
    Decode,
}

/// A codec on one corpus, at one point of the matrix. Its two cells stand or fall together.
#[derive(Debug)]
pub struct CodecCells {
    pub codec: Arc<Codec>,
    pub corpus: CorpusId,
    pub encode: CellId,
    pub decode: CellId,
    /// For a data format: what its round trip must reach, which the admitter judges. Without one,
    /// a `decode` that does not give every byte back is a failed run.
    pub level: Option<Level>,
}

impl Codec {
    /// `None` for the log store.
    pub fn programs(&self) -> Option<&Programs> {
        match &self.engine {
            Engine::LogStore => None,
            Engine::Programs(programs) => Some(programs),
        }
    }

    pub fn is_log_store(&self) -> bool {
        self.programs().is_none()
    }

    pub fn iterations(&self) -> Option<u32> {
        self.programs()?.iterations
    }
}

impl Programs {
    pub fn line(&self, operation: Operation) -> &CommandLine {
        match operation {
            Operation::Encode => &self.encode,
            Operation::Decode => &self.decode,
        }
    }
}

impl CodecCells {
    pub fn cell(&self, operation: Operation) -> CellId {
        match operation {
            Operation::Encode => self.encode,
            Operation::Decode => self.decode,
        }
    }
}
