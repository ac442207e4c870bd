//! One list of findings and reservations, and the one conclusion that follows from it.

use bench_format::verdict::{Basis, Finding, Judgement, Reservation};

use crate::demands::Terms;
use crate::shards::Reconciled;
use crate::{gates, reservations};

pub struct Ruling {
    pub result: Judgement,
    /// The weakest among the findings that count.
    pub basis: Option<Basis>,
    pub findings: Vec<Finding>,
    pub reservations: Vec<Reservation>,
    /// Something keeps even the gates that were run from passing.
    pub is_only_an_observation: bool,
}

impl Reconciled {
    pub fn ruling(&self, terms: Terms) -> Ruling {
        let mut checks = Vec::new();
        for part in self.parts() {
            let covered = part
                .plan()
                .checks()
                .filter(|(id, _)| terms.covers(&part.plan().gate_of(*id).id));
            checks.extend(covered.map(|(id, check)| (check.gate, part, id)));
        }
        checks.sort_by_key(|(gate, ..)| *gate);
        let findings: Vec<_> = checks
            .into_iter()
            .map(|(_, part, check)| gates::finding(part, check, terms))
            .collect();
        let counting = || findings.iter().filter(|finding| !finding.advisory);

        let mut reservations = reservations::of_the_run(self, terms);
        let is_only_an_observation = !reservations.is_empty();
        reservations.extend(reservations::of_the_gates(self, terms, counting().count()));
        let floor = if reservations.is_empty() {
            Judgement::Pass
        } else {
            Judgement::Abstain
        };
        Ruling {
            result: counting()
                .map(|finding| finding.result)
                .fold(floor, Judgement::max),
            basis: counting().map(|finding| finding.basis).min(),
            findings,
            reservations,
            is_only_an_observation,
        }
    }
}
