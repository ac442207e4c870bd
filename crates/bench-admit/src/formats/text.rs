//! The verdict for a terminal: what it is about, the findings, and the conclusion last.

use bench_format::text::printable;
use bench_format::verdict::Verdict;

use super::words;
use crate::output::{Table, coloured};

pub fn render(verdict: &Verdict) -> String {
    let mut facts = Table::default();
    match &verdict.evidence {
        Some(evidence) => words::facts(&verdict.bundle, evidence)
            .iter()
            .for_each(|(label, value)| facts.row(None, [*label, value])),
        None => facts.row(None, ["bundle", &verdict.bundle]),
    }

    let mut findings = Table::default();
    for problem in &verdict.problems {
        findings.row(None, [&problem.code.to_string(), &problem.message]);
    }
    for finding in &verdict.findings {
        findings.row(Some(finding.result.into()), words::columns(finding));
        let counts = Some(words::counts(finding)).filter(|counts| !counts.is_empty());
        counts.iter().chain(&finding.details).for_each(|line| findings.under(line));
        finding.reason.iter().for_each(|reason| findings.under(&format!("why: {reason}")));
        finding.advice.iter().for_each(|advice| findings.under(&format!("next: {advice}")));
    }

    let mut remarks = Table::default();
    verdict.notes.iter().for_each(|note| remarks.row(None, ["note:", note]));
    for reservation in &verdict.reservations {
        remarks.row(None, ["why:", &reservation.reason]);
        remarks.row(None, ["next:", &reservation.advice]);
    }
    if verdict.evidence.is_none() {
        remarks.row(
            None,
            ["next:", "this is not evidence; get an unchanged copy of the bundle, or run the spec again"],
        );
    }

    let conclusion =
        format!("verdict: {}{}\n", coloured(verdict.verdict), printable(&words::qualifier(verdict)));
    let parts = [facts.render(), findings.render(), remarks.render(), conclusion];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
