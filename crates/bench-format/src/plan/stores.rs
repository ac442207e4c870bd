//! What a bundle holds of a codec's stores and corpora.

use std::collections::BTreeSet;

use super::Plan;
use crate::spec::{GateKind, Reference};

impl Plan {
    /// The zstd sizes that the gates need, or only those in `gates`, as corpus, level and framing.
    pub fn references(&self, gates: Option<&[String]>) -> BTreeSet<(usize, i32, Reference)> {
        let checks = self
            .checks
            .iter()
            .filter(|check| gates.is_none_or(|gates| gates.contains(&self.gate_of(check).id)));
        let needed = checks.filter_map(|check| match &self.gate_of(check).kind {
            GateKind::Compression(gate) => {
                Some((self.cells[check.cell].corpus?, gate.reference_level, gate.reference))
            }
            _ => None,
        });
        needed.collect()
    }

    /// Whether a bundle with this corpus's reference holds the corpus itself: it is retained, and
    /// no built-in store would give it back.
    pub fn keeps_corpus(&self, corpus: usize) -> bool {
        let rebuilds =
            |cell: usize| self.cells[cell].corpus == Some(corpus) && self.subject_of(cell).builtin.is_some();
        self.spec.corpus[corpus].retain && !self.cells_run().any(rebuilds)
    }

    /// Whether the bundle holds this codec cell's store.
    pub fn retains(&self, cell: usize) -> bool {
        self.corpus_of(cell).is_some_and(|(_, corpus)| corpus.retain)
    }

    /// Whether `run.json` names the store's files. A user's codec could put private text in a name.
    pub fn lists_store(&self, cell: usize) -> bool {
        self.retains(cell) || self.subject_of(cell).builtin.is_some()
    }

    /// Whether a `convergence` gate reads this `encode` cell.
    pub fn counts_templates(&self, cell: usize) -> bool {
        let kinds = self.cells[cell].checks.iter().map(|&check| &self.gate_of(&self.checks[check]).kind);
        kinds.into_iter().any(|kind| matches!(kind, GateKind::Convergence(_)))
    }
}
