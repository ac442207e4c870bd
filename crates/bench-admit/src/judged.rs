//! A verdict, with the evidence behind it.

use std::path::PathBuf;

use bench_format::text::printable;
use bench_format::verdict::{Evidence, Verdict};
use bench_verify::Reconciled;

use crate::output;

pub struct Judged {
    pub verdict: Verdict,
    /// `None` if it was rejected.
    pub whole: Option<Reconciled>,
    /// Nothing about the run as a whole keeps the gates that were run from passing.
    pub can_pass: bool,
    /// The bundle, or its shards in their order.
    pub paths: Vec<PathBuf>,
}

/// All that is known of a bundle that was not rejected.
#[derive(Clone, Copy)]
pub struct Sound<'a> {
    pub verdict: &'a Verdict,
    pub evidence: &'a Evidence,
    pub whole: &'a Reconciled,
    pub can_pass: bool,
}

impl Judged {
    pub fn sound(&self) -> Option<Sound<'_>> {
        Some(Sound {
            verdict: &self.verdict,
            evidence: self.verdict.evidence.as_ref()?,
            whole: self.whole.as_ref()?,
            can_pass: self.can_pass,
        })
    }

    /// For an output that has no place for them.
    pub fn say_problems(&self) {
        for problem in &self.verdict.problems {
            output::say(&printable(&format!(
                "{} is rejected: {}: {}",
                self.verdict.bundle, problem.code, problem.message
            )));
        }
    }
}
