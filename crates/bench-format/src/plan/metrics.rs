//! Which metrics a run takes of each cell, beyond those that its gates read.

use std::collections::BTreeSet;

use super::codec::Operation;
use super::view::PlanView;
use crate::ids::CellId;
use crate::metric::Metric;
use crate::run::OF_HARNESSES;

impl PlanView {
    /// Some codec's round trip has a level, so the verdict compares the codecs as data formats.
    pub fn has_data_formats(&self) -> bool {
        self.has_data_formats
    }

    /// Whether the cell's first run records the tokens of its store, or of its stdout.
    pub fn counts_tokens(&self, cell: CellId) -> bool {
        let encodes = self.cells[cell].codec_for(Operation::Encode).is_some();
        (self.has_data_formats && encodes) || self.gated_metrics(cell).any(Metric::is_tokens)
    }

    /// The metrics that the verdict gives for a cell, if all its samples have them.
    pub fn metrics_of(&self, cell: CellId) -> BTreeSet<Metric> {
        let workload = &self.subject_of(cell).workload;
        let mut metrics = BTreeSet::new();
        if workload.harness().is_some() {
            metrics.insert(Metric::Time);
            metrics.extend(OF_HARNESSES.map(|name| Metric::Reported(name.into())));
        } else {
            metrics.extend(Metric::OF_PROCESS);
        }
        if workload.storage().is_some() {
            metrics.extend(Metric::OF_STORAGE);
        }
        if workload.server().is_some() {
            metrics.extend(Metric::OF_SERVER);
        }
        if self.counts_tokens(cell) {
            metrics.extend(Metric::OF_TOKENS);
        }
        let extracted = workload
            .command()
            .into_iter()
            .flat_map(|command| command.extract.keys());
        metrics.extend(extracted.cloned().map(Metric::Reported));
        metrics.extend(self.gated_metrics(cell).chain(&self.protocol.rank).cloned());
        metrics
    }
}
