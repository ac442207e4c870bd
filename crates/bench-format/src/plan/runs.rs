//! How many runs each cell gets.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Answer, Check, Operation, Plan};
use crate::limits;
use crate::spec::{Fault, Order, Samples, Statistic};
use crate::text::grouped;

impl Plan {
    pub(super) fn allot_runs(&mut self, selection: Option<&[String]>) -> Result<(), Fault> {
        // A run that could pass as a whole must run every cell, since any of them could fail.
        let is_partial = selection
            .is_some_and(|ids| self.spec.gates.iter().any(|gate| !gate.advisory && !ids.contains(&gate.id)));
        let canonical =
            self.cells.iter().filter(|cell| !cell.checks.is_empty()).filter_map(|cell| match cell.answer {
                Some(Answer::SameAs(canonical)) => Some(canonical),
                _ => None,
            });
        let canonical: BTreeSet<_> = canonical.collect();
        for cell in 0..self.cells.len() {
            self.count_runs(cell, is_partial && !canonical.contains(&cell));
        }
        self.require_decidable()?;
        if self.runs().end > limits::RUNS {
            return Err(Fault::at(
                &["protocol"],
                format!("a spec may call for at most {} runs", grouped(limits::RUNS)),
            ));
        }
        let readings = self
            .cells
            .iter()
            .map(|cell| (u64::from(cell.warmups) + u64::from(cell.most_samples)) * cell.checks.len() as u64);
        if readings.sum::<u64>() > limits::READINGS {
            return Err(Fault::at(
                &["protocol"],
                format!("the gates may read at most {} runs in all", grouped(limits::READINGS)),
            ));
        }
        Ok(())
    }

    fn count_runs(&mut self, index: usize, only_gated: bool) {
        let (protocol, subject, cell) = (&self.spec.protocol, self.subject_of(index), &self.cells[index]);
        let sequential = protocol.order == Order::Sequential;
        let gated = self.with_partner(index).any(|cell| !self.cells[cell].checks.is_empty());
        // Under `sequential` a subject may prepare for a later one.
        if only_gated && !gated && !sequential {
            return;
        }
        let kinds = || cell.checks.iter().map(|&check| &self.gate_of(&self.checks[check]).kind);
        let timed = kinds().any(|kind| kind.metric().is_some_and(|metric| !metric.is_measured_once()));
        let samples = subject.samples.or(protocol.samples).unwrap_or(Samples::Auto);
        let checks_itself =
            cell.operation.is_some() || subject.list.is_some() || subject.iterations.is_some();
        let once = samples == Samples::Auto && (sequential || (checks_itself && !timed));
        let usual = if kinds().any(|kind| kind.statistic() == Some(Statistic::P95)) { 60 } else { 10 };
        let (least, most) = match samples {
            Samples::Fixed(count) => (count, count),
            Samples::Auto if once => (1, 1),
            Samples::Auto if kinds().all(|kind| kind.confidence().is_none()) => (usual, usual),
            // A statistic must not rest on the few rounds that another gate happened to need.
            Samples::Auto if kinds().any(|kind| kind.statistic().is_some()) => {
                (usual, protocol.max_samples().max(usual))
            }
            Samples::Auto => (1, protocol.max_samples()),
        };
        // A warm-up of a phase would do its first run out of sight.
        let warmups = subject.warmups.or(protocol.warmups).unwrap_or(u32::from(!once && !sequential));
        // The store must be there before a `decode` warms up.
        if cell.operation == Some(Operation::Decode) && warmups > 0 {
            self.cells[index - 1].warmups = self.cells[index - 1].warmups.max(1);
        }
        let cell = &mut self.cells[index];
        (cell.warmups, cell.least_samples, cell.most_samples) = (warmups, least, most);
    }

    fn require_decidable(&self) -> Result<(), Fault> {
        for checks in self.checks.chunk_by(|a, b| a.gate == b.gate) {
            let Some(confidence) = self.gate_of(&checks[0]).kind.confidence() else { continue };
            let needed = self.fewest_rounds[checks[0].gate];
            let allowed = checks
                .iter()
                .flat_map(Check::cells)
                .map(|cell| self.cells[cell].most_samples)
                .min()
                .unwrap_or(0);
            if allowed < needed {
                let message = format!(
                    "this gate could never be decided: a confidence of {confidence} takes at least {needed} samples, and \
                     it gets {allowed}; allow more, or say `confidence = \"none\"`"
                );
                return Err(Fault::at(&["gate", &checks[0].gate.to_string()], message));
            }
        }
        Ok(())
    }

    /// The fewest and the most runs, warm-ups included, if none fails.
    pub fn runs(&self) -> Range<u64> {
        self.cells.iter().enumerate().fold(0..0, |runs, (index, cell)| {
            let warmups = u64::from(cell.warmups);
            runs.start + warmups + u64::from(self.fewest_samples(index))
                ..runs.end + warmups + u64::from(cell.most_samples)
        })
    }

    /// The samples that a cell takes if its gates are decided as soon as they can be.
    pub fn fewest_samples(&self, cell: usize) -> u32 {
        let cell = &self.cells[cell];
        cell.checks
            .iter()
            .map(|&check| self.fewest_rounds[self.checks[check].gate])
            .fold(cell.least_samples, u32::max)
    }
}
