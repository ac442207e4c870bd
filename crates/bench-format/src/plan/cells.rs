//! A subject at one point of the matrix.

use std::sync::Arc;

use super::codec::Operation;
use super::command::{Answer, Canonical, Command};
use super::harness::{Benchmark, Harness};
use crate::cell::Cell;
use crate::ids::{CellId, CodecId, CorpusId, SubjectId, SuiteId};

#[derive(Debug)]
pub struct PlannedCell {
    pub key: Cell,
    pub subject: SubjectId,
    pub corpus: Option<CorpusId>,
    pub work: Work,
    pub stdout: Stdout,
    /// The cell of an earlier phase whose `input` it must have.
    pub same_input_as: Option<CellId>,
}

/// What each run of a cell does.
#[derive(Clone, Debug)]
pub enum Work {
    Command(Arc<Command>),
    Codec(CodecId, Operation),
    Suite(SuiteId),
    /// It is run only if some harness could not be listed, to record that.
    Harness(Arc<Harness>),
    Benchmark(Benchmark),
}

/// What the bundle holds of a cell's stdout.
#[derive(Debug)]
pub enum Stdout {
    Digest,
    /// All of it, so that its tokens can be counted again.
    Kept,
    /// All of it, to be compared.
    Answer(Answer),
}

impl PlannedCell {
    pub fn keeps_stdout(&self) -> bool {
        !matches!(self.stdout, Stdout::Digest)
    }

    pub fn benchmark(&self) -> Option<&Benchmark> {
        match &self.work {
            Work::Benchmark(benchmark) => Some(benchmark),
            _ => None,
        }
    }

    pub fn answer(&self) -> Option<&Answer> {
        match &self.stdout {
            Stdout::Answer(answer) => Some(answer),
            Stdout::Digest | Stdout::Kept => None,
        }
    }

    /// The cell whose first output is this one's canonical answer.
    pub fn answers_as(&self) -> Option<CellId> {
        match self.answer()?.canonical {
            Canonical::SameAs(cell) => Some(cell),
            Canonical::Pinned { .. } => None,
        }
    }

    /// Its codec, if it is that half of one.
    pub fn codec_for(&self, operation: Operation) -> Option<CodecId> {
        match self.work {
            Work::Codec(codec, own) if own == operation => Some(codec),
            _ => None,
        }
    }
}
