//! Puts a ruling into the verdict document, with all that is only shown. Nothing here changes a result.

mod curve;
mod evidence;
mod formats;
mod notes;
mod projections;
mod ranking;

use bench_format::verdict::{Conclusion, Problem, VERSION, Verdict};
use bench_verify::{Reconciled, Ruling, Terms};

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
        ranking: None,
        notes: Vec::new(),
        scope: terms.gates.map(Into::into),
        require_recomputed: terms.require_recomputed,
        bundle,
        evidence: None,
    }
}

pub fn verdict(whole: &Reconciled, mut ruling: Ruling, terms: Terms) -> Verdict {
    curve::add_to(&mut ruling.findings, whole);
    let (ranking, notes_on_ranking) = ranking::of(whole).unzip();
    Verdict {
        verdict: ruling.result.into(),
        basis: ruling.basis,
        findings: ruling.findings,
        reservations: ruling.reservations,
        projections: projections::of(whole),
        ranking,
        notes: [notes::of(whole), notes_on_ranking.unwrap_or_default()].concat(),
        evidence: Some(evidence::of(whole)),
        ..rejection(whole.first().run().id.clone(), Vec::new(), terms)
    }
}

pub use self::curve::log_counts;
