//! Stage 5: one finding for each gate and cell.

mod accuracy;
mod compression;
mod convergence;
mod coverage;
mod paired;
mod reconstruction;
mod round_trip;
mod statistic;

use bench_format::IndexMap;
use bench_format::cell::OPERATION;
use bench_format::plan::{Check, Operation};
use bench_format::run::{CorpusRecord, StoreRecord};
use bench_format::spec::GateKind;
use bench_format::verdict::{Basis, Finding, Judgement, Place, Status};

use crate::Admitted;

/// The finding of the plan's check number `index`.
pub(crate) fn judge(evidence: &Admitted, index: usize) -> Finding {
    let plan = &evidence.plan;
    let check = &plan.checks[index];
    let gate = plan.gate_of(check);
    let label =
        |cell| if gate.kind.judges_store() { plan.label(cell).without(OPERATION) } else { plan.label(cell) };
    // Missing evidence never passes: a finding abstains until its gate says otherwise.
    let mut finding = Finding {
        gate: gate.id.clone(),
        kind: gate.kind.name().into(),
        cell: label(check.cell),
        baseline: check.baseline.map(label),
        metric: gate.kind.metric().map(ToString::to_string),
        result: Judgement::Abstain,
        advisory: gate.advisory,
        value: None,
        threshold: gate.kind.threshold(),
        basis: Basis::Attested,
        reason: None,
        advice: None,
        counts: IndexMap::new(),
        details: Vec::new(),
        undecided: None,
        convergence: None,
        cases: Vec::new(),
        level: None,
        round_trip: None,
        measured_on: evidence.run.shard.map(|shard| Place {
            shard,
            hardware_kind: evidence.run.host.hardware_kind.clone(),
            cpu_model: evidence.run.host.cpu_model.clone(),
        }),
    };
    let case = Case { evidence, check, finding: &mut finding };
    match &gate.kind {
        GateKind::Reconstruction(_) if case.store().is_some_and(|store| store.mismatch.is_some()) => {
            reconstruction::judge(case)
        }
        GateKind::Reconstruction(keys) if plan.cells[check.cell].level.is_some() => {
            round_trip::judge(case, keys.level)
        }
        GateKind::Accuracy(keys) => accuracy::judge(case, keys),
        GateKind::Coverage(_) => coverage::judge(case),
        _ if case.lacks_runs() => case.explain_runs(),
        kind if kind.metric().is_some_and(|metric| !metric.is_measured_once())
            && case.has_unchecked_stores() =>
        {
            case.abstain(
                "its `encode` runs wrote different stores, and only the first was decoded",
                "make `encode` write the same bytes each time: no timestamps, and no state from earlier runs",
            )
        }
        GateKind::Succeeds(_) => case.succeed(),
        GateKind::Ratio(ratio) => match &evidence.runs.sign_tests[index] {
            Some(test) => paired::judge(case, ratio, test),
            None => statistic::judge(case, &ratio.metric, ratio.max_cv.as_ref()),
        },
        GateKind::Limit(limit) => statistic::judge(case, &limit.metric, limit.max_cv.as_ref()),
        GateKind::Compression(keys) => compression::judge(case, keys),
        GateKind::Reconstruction(_) => reconstruction::judge(case),
        GateKind::Convergence(keys) => convergence::judge(case, keys),
    }
    finding
}

/// A finding in the making.
struct Case<'a, 'f> {
    evidence: &'a Admitted,
    check: &'a Check,
    finding: &'f mut Finding,
}

impl<'a> Case<'a, '_> {
    fn pass(self) {
        self.finding.result = Judgement::Pass;
    }

    fn fail(self, reason: impl Into<String>, advice: impl Into<String>) {
        self.finding.result = Judgement::Fail;
        self.abstain(reason, advice);
    }

    fn abstain(self, reason: impl Into<String>, advice: impl Into<String>) {
        (self.finding.reason, self.finding.advice) = (Some(reason.into()), Some(advice.into()));
    }

    fn count<const N: usize>(&mut self, counts: [(&str, u64); N]) {
        self.finding.counts.extend(counts.map(|(name, count)| (name.to_owned(), count)));
    }

    fn store(&self) -> Option<&'a StoreRecord> {
        self.evidence.store(self.check.cell)
    }

    fn corpus(&self) -> Option<&'a CorpusRecord> {
        self.evidence.run.corpora.get(self.evidence.plan.corpus_of(self.check.cell)?.0)
    }

    /// Whether the admitter rebuilt the corpus from the store of each cell.
    fn is_rebuilt(&self) -> bool {
        self.check.cells().all(|cell| self.evidence.recounts.rebuilt.contains(&cell))
    }

    /// The cells that the finding rests on. A codec that loses data has no speed and no size.
    fn cells(&self) -> impl Iterator<Item = usize> + use<'a> {
        let plan = &self.evidence.plan;
        self.check.cells().flat_map(|cell| plan.with_partner(cell))
    }

    fn lacks_runs(&self) -> bool {
        let (plan, cells) = (&self.evidence.plan, self.evidence.cells());
        self.cells().any(|cell| {
            !self.evidence.is_sound(cell) || cells[cell].samples < plan.cells[cell].least_samples.into()
        })
    }

    fn has_unchecked_stores(&self) -> bool {
        let (plan, cells) = (&self.evidence.plan, self.evidence.cells());
        self.check
            .cells()
            .any(|cell| plan.cells[cell].operation == Some(Operation::Encode) && cells[cell].output_varies)
    }

    fn explain_runs(mut self) {
        let evidence = self.evidence;
        self.count([("samples", evidence.cells()[self.check.cell].samples)]);
        let troubled: Vec<_> = self
            .cells()
            .filter_map(|cell| Some((cell, evidence.status(cell).0, evidence.describe_failure(cell)?)))
            .collect();
        let failed =
            troubled.iter().find(|(_, status, _)| ![Status::Skipped, Status::Unverified].contains(status));
        let Some((cell, status, cause)) = failed.or(troubled.first()) else {
            return self
                .abstain("the run ended before this had its samples", evidence.advice_if_incomplete());
        };
        let advice = match status {
            Status::Skipped if evidence.plan.cells[*cell].is_cold && !evidence.run.drops_cache => {
                "run as root, outside a container".into()
            }
            Status::Skipped | Status::Unverified => "mend what it depends on, and run again".into(),
            Status::WrongAnswer | Status::Forbidden => {
                "its output is in the bundle, under artifacts/outputs".into()
            }
            Status::BelowLevel => {
                "mend the codec, or leave this data out; if the values are equal, a `reconstruction` gate can set a lower `level`".into()
            }
            Status::GuardTripped => format!(
                "{}.logs, beside the bundle where it was made, names each launch; a phase that needs the program can `allow` it",
                evidence.run.id
            ),
            _ => format!("its stderr is in {}.logs, beside the bundle where it was made", evidence.run.id),
        };
        match evidence.plan.with_partner(self.check.cell).contains(cell) {
            true if failed.is_some() => self.fail(cause, advice),
            true => self.abstain(cause, advice),
            false => self.abstain(format!("the baseline has no figure: {cause}"), advice),
        }
    }

    fn succeed(mut self) {
        self.count([("samples", self.evidence.cells()[self.check.cell].samples)]);
        self.pass();
    }
}
