//! One list of findings and reservations, and the one conclusion that follows from it.

use std::collections::HashSet;

use bench_format::verdict::{Basis, Conclusion, Judgement, Problem, VERSION, Verdict};

use crate::{Reconciled, gates, notes, projections, summary};

/// What is asked of the gates.
#[derive(Clone, Copy, Default)]
pub struct Terms<'a> {
    /// Judge only these.
    pub gates: Option<&'a [String]>,
    /// An attested pass is an abstention.
    pub require_recomputed: bool,
}

impl Terms<'_> {
    pub(crate) fn covers(&self, gate: &String) -> bool {
        self.gates.is_none_or(|gates| gates.contains(gate))
    }
}

/// The verdict on a bundle that was not admitted. It has no figure.
pub fn rejection(bundle: String, problems: Vec<Problem>, terms: Terms) -> Verdict {
    Verdict {
        version: VERSION,
        verdict: Conclusion::Rejected,
        basis: None,
        problems,
        findings: Vec::new(),
        reservations: Vec::new(),
        projections: Vec::new(),
        notes: Vec::new(),
        scope: terms.gates.map(Into::into),
        require_recomputed: terms.require_recomputed,
        bundle,
        evidence: None,
    }
}

impl Reconciled {
    pub fn verdict(&self, terms: Terms) -> Verdict {
        let parts = self.parts();
        let checks =
            parts.iter().flat_map(|part| (0..part.plan.checks.len()).map(move |check| (part, check)));
        let mut checks: Vec<_> = checks
            .filter(|(part, check)| terms.covers(&part.plan.gate_of(&part.plan.checks[*check]).id))
            .collect();
        checks.sort_by_key(|(part, check)| part.plan.checks[*check].gate);
        let mut findings: Vec<_> =
            checks.into_iter().map(|(part, check)| gates::judge(part, check)).collect();
        let mut said = HashSet::new();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.result == Judgement::Pass && finding.basis == Basis::Attested)
        {
            if terms.require_recomputed {
                finding.result = Judgement::Abstain;
                finding.reason =
                    Some("this pass rests on the runner's word, and --require-recomputed is set".into());
                finding.advice = Some(
                    "only the built-in log store on a corpus with `retain = true` can be recomputed".into(),
                );
            }
        }
        let reservations = self.reservations(&findings, terms);
        let counting = || findings.iter().filter(|finding| !finding.advisory);
        let floor = if reservations.is_empty() { Judgement::Pass } else { Judgement::Abstain };
        Verdict {
            verdict: counting().map(|finding| finding.result).fold(floor, Judgement::max).into(),
            basis: counting().map(|finding| finding.basis).min(),
            projections: projections::of(parts),
            notes: parts.iter().flat_map(notes::of).filter(|note| said.insert(note.clone())).collect(),
            evidence: Some(summary::of(self)),
            findings,
            reservations,
            ..rejection(parts[0].run.id.clone(), Vec::new(), terms)
        }
    }
}
