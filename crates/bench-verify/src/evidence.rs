//! What each cell's runs come to. Only this file can make a [`Measured`], and a gate needs one to
//! pass, so no gate can forget to look for a failure.

use std::collections::BTreeMap;

use bench_format::cell::Cell;
use bench_format::ids::CellId;
use bench_format::plan::{PlannedCell, Subject};
use bench_format::run::Outcome;
use bench_format::verdict::Status;

use crate::bundle::Bundle;
use crate::cell_runs::CellRuns;

/// Why something is not a pass, and what to do about it.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub reason: String,
    pub advice: String,
}

impl Cause {
    pub fn new(reason: impl Into<String>, advice: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            advice: advice.into(),
        }
    }
}

/// What is wrong with the output of a cell whose runs were `ok`.
pub(crate) struct Trouble {
    pub status: Status,
    pub cause: Cause,
}

pub(crate) type Troubles = BTreeMap<CellId, Trouble>;

pub(crate) enum CellEvidence<'a> {
    Measured(Measured<'a>),
    Failed(Cause),
    Unverified(Cause),
}

/// A cell that had all its runs, each `ok` and with nothing wrong in its output. For a codec, so
/// did its other half: one that loses data has no speed and no size.
#[derive(Clone, Copy)]
pub(crate) struct Measured<'a> {
    bundle: &'a Bundle,
    cell: CellId,
}

impl<'a> Measured<'a> {
    pub fn bundle(self) -> &'a Bundle {
        self.bundle
    }

    pub fn cell(self) -> CellId {
        self.cell
    }

    pub fn planned(self) -> &'a PlannedCell {
        &self.bundle.plan.cells[self.cell]
    }

    pub fn subject(self) -> &'a Subject {
        self.bundle.plan.subject_of(self.cell)
    }

    pub fn key(self) -> &'a Cell {
        &self.planned().key
    }

    pub fn runs(self) -> &'a CellRuns {
        &self.bundle.cells[self.cell]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub bundle: &'a Bundle,
    pub troubles: &'a Troubles,
}

impl<'a> Cells<'a> {
    /// `excused` is a status that the gate judges for itself.
    pub fn of(self, cell: CellId, excused: Option<Status>) -> CellEvidence<'a> {
        let (bundle, plan) = (self.bundle, &self.bundle.plan);
        let mut unverified = None;
        for (status, cause) in plan.unit_of(cell).filter_map(|cell| self.trouble(cell)) {
            match status {
                _ if Some(status) == excused => {}
                Status::Skipped | Status::Unverified => _ = unverified.get_or_insert(cause),
                _ => return CellEvidence::Failed(cause),
            }
        }
        if let Some(cause) = unverified {
            return CellEvidence::Unverified(cause);
        }
        if plan
            .unit_of(cell)
            .any(|cell| bundle.cells[cell].samples < plan.counts(cell).least_samples.into())
        {
            let cause = Cause::new(
                "the run ended before this had its samples",
                bundle.advice_if_incomplete(),
            );
            return CellEvidence::Unverified(cause);
        }
        CellEvidence::Measured(Measured { bundle, cell })
    }

    pub fn status(self, cell: CellId) -> (Status, Option<&'a str>) {
        let runs = &self.bundle.cells[cell];
        match (&runs.failure, self.troubles.get(&cell)) {
            (Some(failure), _) => (failure.outcome.into(), Some(&failure.cause)),
            (None, Some(trouble)) => (trouble.status, Some(&trouble.cause.reason)),
            (None, None) if runs.has_run() => (Status::Ok, None),
            (None, None) => (Status::Skipped, None),
        }
    }

    /// How the cell's last run failed, or what is wrong with its output.
    pub fn trouble(self, cell: CellId) -> Option<(Status, Cause)> {
        let Bundle {
            plan, run, cells, ..
        } = self.bundle;
        let key = &plan.cells[cell].key;
        let Some(failure) = &cells[cell].failure else {
            let Trouble { status, cause } = self.troubles.get(&cell)?;
            return Some((
                *status,
                Cause::new(
                    format!("{key} is `{status}`: {}", cause.reason),
                    &cause.advice,
                ),
            ));
        };
        let advice = match failure.outcome {
            Outcome::Skipped if plan.subject_of(cell).is_cold && !run.drops_cache => {
                "run as root, outside a container".into()
            }
            Outcome::Skipped => "fix the run that failed before it, and run again".into(),
            _ if failure.cause.contains("`build`") => {
                "fix the build; bench-run printed the end of its output".into()
            }
            Outcome::GuardTripped => format!(
                "{}.logs, beside the bundle where it was made, names each launch; a phase that needs the program can `allow` it",
                run.id
            ),
            _ => self.bundle.advice_on_stderr(),
        };
        let reason = format!(
            "{}, is `{}`: {}",
            failure.turn.describe(plan),
            failure.outcome,
            failure.cause
        );
        Some((failure.outcome.into(), Cause::new(reason, advice)))
    }
}
