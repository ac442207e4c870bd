//! Gates, and what each asks of which cells.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::gate::{CodecRule, GateKind, Paired, Rule, RunsRule, SuiteRule};
use crate::ids::{CellId, CodecId, GateId, SuiteId};
use crate::number::Scalar;

#[derive(Debug)]
pub struct Gate {
    pub id: String,
    pub kind: GateKind,
    pub rule: Rule,
    /// The name of the subject that it compares with.
    pub baseline: Option<String>,
    /// `None` leaves it to the subjects: two revisions must print the same.
    pub same_output: Option<bool>,
    /// Its `where`.
    pub only: IndexMap<String, Scalar>,
    /// Reported, and kept out of the verdict.
    pub advisory: bool,
}

/// One gate on one cell, which gives one finding.
#[derive(Clone, Debug)]
pub struct Check {
    pub gate: GateId,
    pub test: Test,
}

/// A rule, and exactly what it reads.
#[derive(Clone, Debug)]
pub enum Test {
    Runs {
        rule: Arc<RunsRule>,
        cell: CellId,
        baseline: Option<CellId>,
    },
    Paired {
        rule: Arc<Paired>,
        cell: CellId,
        baseline: CellId,
    },
    Codec {
        rule: Arc<CodecRule>,
        codec: CodecId,
        baseline: Option<CodecId>,
    },
    Suite {
        rule: SuiteRule,
        suite: SuiteId,
    },
}

/// The cells of a check. A codec stands there as its `encode`.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    pub subject: CellId,
    pub baseline: Option<CellId>,
}

impl Sides {
    pub fn cells(self) -> impl Iterator<Item = CellId> + Clone {
        [self.subject].into_iter().chain(self.baseline)
    }
}
