//! From a bundle to a verdict: the code that an auditor must trust. It executes nothing, uses no
//! network, and assumes that the bundle has been edited.
//!
//! [`admit`] runs the stages [`seal`], [`documents`], [`protocol`] and [`artifacts`], and stops at
//! the first that has problems. Only it can build an [`Admitted`]; only those can be [`reconcile`]d,
//! and only the result has a verdict.

mod artifacts;
mod claim;
mod documents;
mod formats;
mod gates;
mod notes;
mod problems;
mod projections;
mod protocol;
mod reservations;
mod samples;
mod seal;
mod series;
mod shards;
mod signers;
mod summary;
mod verdict;

use std::path::Path;

use bench_format::digest::Digest;
use bench_format::plan::Plan;
use bench_format::run::{Run, StoreRecord};
use bench_format::sample::Sample;
use bench_format::schedule::Schedule;
use bench_format::verdict::{Problem, ProblemCode};
pub use logstore_read::panic_is_handled;
use zstd_reference::Cache;

use crate::artifacts::Recounts;
use crate::documents::Documents;
use crate::problems::Problems;
use crate::protocol::{Replay, Runs};
use crate::seal::Sealed;
pub use crate::series::{CellRuns, Failure, Series};
pub use crate::shards::{Reconciled, reconcile};
pub use crate::signers::{AllowedSigners, SignersError};
pub use crate::verdict::{Terms, rejection};

/// What the caller demands of a bundle.
#[derive(Default)]
pub struct Demands<'a> {
    /// The bundle must have been made from exactly this spec.
    pub spec: Option<&'a [u8]>,
    /// The seal must be signed by one of these.
    pub signers: Option<&'a AllowedSigners>,
    /// Only these gates will be judged, so no other's reference is taken again.
    pub gates: Option<&'a [String]>,
    /// Told of the bytes done and to do, while a zstd reference is taken.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

/// A bundle that has passed the first four stages.
pub struct Admitted {
    sealed: Sealed,
    spec_sha256: Digest,
    plan: Plan,
    run: Run,
    runs: Runs,
    recounts: Recounts,
}

pub fn admit(bundle: &Path, demands: &Demands) -> Result<Admitted, Vec<Problem>> {
    let sealed = seal::check(bundle, demands.signers)?;

    // The samples are read once, for both the schema and the protocol.
    let (mut schema_problems, mut protocol_problems) = (Problems::default(), Problems::default());
    let documents = documents::read(&sealed, demands.spec, &mut schema_problems);
    let mut replay = documents.as_ref().map(|documents| Replay::new(&documents.plan, &documents.run));
    if !schema_problems.has(ProblemCode::FutureVersion) {
        samples::read(&sealed, &mut schema_problems, |sample| {
            if let Some(replay) = &mut replay {
                replay.observe(sample, &mut protocol_problems);
            }
        });
    }
    let runs = replay.map(|replay| replay.finish(&mut protocol_problems));
    let (Documents { spec_sha256, plan, run }, runs) = schema_problems.or_some(documents.zip(runs))?;

    protocol::check_records(&sealed, &plan, &run, &runs, &mut protocol_problems);
    protocol_problems.or(())?;

    let recounts = artifacts::check(&sealed, &plan, &run, &runs, demands, &Cache::of_this_machine())?;
    Ok(Admitted { sealed, spec_sha256, plan, run, runs, recounts })
}

impl Admitted {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The record of the store that an `encode` cell wrote.
    pub fn store(&self, cell: usize) -> Option<&StoreRecord> {
        self.recounts.stores.get(&cell).map(|&place| &self.run.stores[place])
    }

    /// Reads the samples again, each with its cell of the plan. Believe them only after an `Ok`.
    pub fn each_sample(&self, mut each: impl FnMut(usize, &Sample)) -> Result<(), Vec<Problem>> {
        let (mut schedule, mut problems) =
            (Schedule::new(&self.plan, self.run.seed, self.run.drops_cache), Problems::default());
        samples::read(&self.sealed, &mut problems, |sample| {
            if let Some(turn) = schedule.due() {
                each(turn.cell, sample);
                schedule.record(sample);
            }
        });
        problems.or(())
    }

    /// By cell of the plan.
    pub fn cells(&self) -> &[CellRuns] {
        &self.runs.cells
    }
}
