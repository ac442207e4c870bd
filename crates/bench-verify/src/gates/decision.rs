//! What a gate returns.

use bench_format::IndexMap;
use bench_format::gate::Level;
use bench_format::verdict::{CaseFinding, Change, ConvergenceDetail, Figure, RoundTrip};

use crate::evidence::{Cause, Measured};

/// `Ok` is a pass.
pub(super) type Decision = Result<Pass, NoPass>;

pub(super) struct Pass;

pub(super) enum NoPass {
    Fail(Cause),
    Abstain(Cause),
}

pub(super) fn fail(reason: impl Into<String>, advice: impl Into<String>) -> NoPass {
    NoPass::Fail(Cause::new(reason, advice))
}

pub(super) fn abstain(reason: impl Into<String>, advice: impl Into<String>) -> NoPass {
    NoPass::Abstain(Cause::new(reason, advice))
}

pub(super) type Doubt = Result<(), NoPass>;

pub(super) fn doubt_if(is_so: bool, side: Measured, reason: &str, advice: &str) -> Doubt {
    if is_so {
        Err(abstain(format!("{}: {reason}", side.key()), advice))
    } else {
        Ok(())
    }
}

/// How a gate came to its decision, for the finding. Nothing here changes the result.
#[derive(Default)]
pub(super) struct Working {
    pub figure: Option<Figure>,
    /// The figure comes from bytes that the admitter read, with no word of the runner's in it.
    pub is_recomputed: bool,
    pub counts: IndexMap<String, u64>,
    pub details: Vec<String>,
    pub change: Option<Change>,
    pub is_undecided: bool,
    pub undecided: Option<[Figure; 2]>,
    pub convergence: Option<ConvergenceDetail>,
    pub cases: Vec<CaseFinding>,
    pub level: Option<Level>,
    pub round_trip: Option<RoundTrip>,
}

impl Working {
    pub fn count(&mut self, name: impl Into<String>, count: u64) {
        self.counts.insert(name.into(), count);
    }
}
