//! Puts a result and its working into the verdict's form.

use bench_format::cell::OPERATION;
use bench_format::ids::CheckId;
use bench_format::metric::Metric;
use bench_format::plan::Test;
use bench_format::verdict::{Basis, Finding, Judgement, Place};

use super::functions;
use crate::admitted::Admitted;
use crate::evidence::Cause;
use crate::gates::decision::Working;

pub(in crate::gates) fn finding(
    admitted: &Admitted,
    check: CheckId,
    result: Judgement,
    cause: Option<Cause>,
    working: Working,
) -> Finding {
    let (reason, advice) = cause.map(|cause| (cause.reason, cause.advice)).unzip();
    let (plan, host) = (admitted.plan(), &admitted.run().host);
    let (gate, sides) = (plan.gate_of(check), plan.sides(check));
    let label = |cell| match plan.all_checks[check].test {
        Test::Codec { .. } => plan.label(cell).without(OPERATION),
        _ => plan.label(cell),
    };
    let functions = match gate.rule.metric() {
        Some(Metric::Instructions) if working.figure.is_some() => {
            functions::most_changed(admitted.recounts(), sides)
        }
        _ => Vec::new(),
    };
    Finding {
        gate: gate.id.clone(),
        kind: gate.kind,
        cell: label(sides.subject),
        baseline: sides.baseline.map(label),
        metric: gate.rule.metric().cloned(),
        result,
        advisory: gate.advisory,
        value: working.figure,
        threshold: gate.rule.threshold(),
        basis: if working.is_recomputed {
            Basis::Recomputed
        } else {
            Basis::Attested
        },
        reason,
        // Where a figure simply misses its threshold, there is nothing to add.
        advice: advice.filter(|advice| !advice.is_empty()),
        counts: working.counts,
        details: working.details,
        is_undecided: working.is_undecided,
        change: working.change,
        functions,
        undecided: working.undecided,
        convergence: working.convergence,
        cases: working.cases,
        level: working.level,
        round_trip: working.round_trip,
        measured_on: plan.shard().map(|shard| Place {
            shard,
            hardware_kind: host.hardware_kind.clone(),
            cpu_model: host.cpu_model.clone(),
        }),
    }
}
