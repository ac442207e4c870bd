//! How many runs each cell gets.

use std::collections::BTreeSet;

use typed_index_collections::TiVec;

use super::cells::Work;
use super::protocol::Samples;
use super::whole::Plan;
use crate::fault::{Fault, require};
use crate::gate::{Rule, Statistic};
use crate::ids::{CellId, CheckId, GateId};
use crate::text::grouped;
use crate::{limits, sign_test};

/// All zero for a cell that is not run.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunCounts {
    pub warmups: u32,
    /// The samples that it gets in any case.
    pub least_samples: u32,
    /// The samples that it takes if its paired gates are decided as soon as they can be.
    pub earliest_stop: u32,
    /// It goes on to this many while a paired gate is undecided.
    pub most_samples: u32,
}

/// `checks` are those that read each cell. With `only_gated`, cells that none needs are not run.
pub(super) fn allot(
    plan: &Plan,
    checks: &TiVec<CellId, Vec<CheckId>>,
    only_gated: bool,
) -> Result<TiVec<CellId, RunCounts>, Fault> {
    let gated = || plan.cells.keys().filter(|&cell| !checks[cell].is_empty());
    let canonical = gated().filter_map(|cell| plan.cells[cell].answers_as());
    let needed: BTreeSet<_> = gated()
        .flat_map(|cell| plan.unit_of(cell))
        .chain(canonical)
        .collect();

    let mut counts: TiVec<CellId, RunCounts> = TiVec::new();
    for cell in plan.cells.keys() {
        // A phase may prepare for a later one.
        let is_run = !only_gated || plan.has_phases() || needed.contains(&cell);
        counts.push(if is_run {
            count(plan, cell, &checks[cell])
        } else {
            RunCounts::default()
        });
    }
    // The store must be there before a `decode` warms up.
    for codec in &plan.codecs {
        if counts[codec.decode].warmups > 0 {
            counts[codec.encode].warmups = counts[codec.encode].warmups.max(1);
        }
    }
    leave_room_to_decide(plan, checks, &mut counts)?;

    let runs =
        |cell: CellId| u64::from(counts[cell].warmups) + u64::from(counts[cell].most_samples);
    let message = format!("a spec may call for at most {} runs", grouped(limits::RUNS));
    require(
        plan.cells.keys().map(runs).sum::<u64>() <= limits::RUNS,
        &["protocol"],
        message,
    )?;
    let readings = plan
        .cells
        .keys()
        .map(|cell| runs(cell) * checks[cell].len() as u64);
    let message = format!(
        "the gates may read at most {} runs in all",
        grouped(limits::READINGS)
    );
    require(
        readings.sum::<u64>() <= limits::READINGS,
        &["protocol"],
        message,
    )?;
    Ok(counts)
}

fn count(plan: &Plan, cell: CellId, checks: &[CheckId]) -> RunCounts {
    let subject = plan.subject_of(cell);
    let rules = || checks.iter().map(|&check| &plan.gate_of(check).rule);
    let statistics = || rules().filter_map(Rule::one_statistic);

    let is_timed = rules()
        .filter_map(Rule::metric)
        .any(|metric| !metric.is_exact_size());
    let one_run_shows_all = match &plan.cells[cell].work {
        Work::Command(command) => command.iterations.is_some(),
        Work::Codec(..) | Work::Suite(_) => true,
    };
    let runs_once =
        subject.samples == Samples::Auto && (plan.has_phases() || (one_run_shows_all && !is_timed));
    let usual = if statistics().any(|rule| rule.statistic == Statistic::P95) {
        60
    } else {
        10
    };
    let (least_samples, most_samples) = match subject.samples {
        Samples::Fixed(count) => (count, count),
        Samples::Auto if runs_once => (1, 1),
        Samples::Auto if !rules().any(|rule| matches!(rule, Rule::Paired(_))) => (usual, usual),
        // A statistic must not rest on the few rounds that another gate happened to need.
        Samples::Auto if statistics().next().is_some() => {
            (usual, plan.protocol.max_samples.max(usual))
        }
        Samples::Auto => (1, plan.protocol.max_samples),
    };
    // A warm-up of a phase would do its first run out of sight.
    let warmups = subject
        .warmups
        .unwrap_or(u32::from(!runs_once && !plan.has_phases()));
    RunCounts {
        warmups,
        least_samples,
        earliest_stop: least_samples,
        most_samples,
    }
}

/// Refuses a paired gate whose cells could never have the rounds that its confidence takes.
fn leave_room_to_decide(
    plan: &Plan,
    checks: &TiVec<CellId, Vec<CheckId>>,
    counts: &mut TiVec<CellId, RunCounts>,
) -> Result<(), Fault> {
    let mut fewest_rounds: TiVec<GateId, Option<u32>> = plan.gates.iter().map(|_| None).collect();
    for (counts, checks) in counts.iter_mut().zip(checks) {
        for gate in checks.iter().map(|&check| plan.all_checks[check].gate) {
            let Rule::Paired(rule) = &plan.gates[gate].rule else {
                continue;
            };
            let needed = *fewest_rounds[gate]
                .get_or_insert_with(|| sign_test::fewest_rounds(&rule.confidence.value));
            if counts.most_samples < needed {
                let message = format!(
                    "this gate could never be decided: a confidence of {} takes at least {needed} samples, \
                     and it gets {}; allow more, or say `confidence = \"none\"`",
                    rule.confidence, counts.most_samples
                );
                return Err(Fault::at(&["gate", &gate.to_string()], message));
            }
            counts.earliest_stop = counts.earliest_stop.max(needed);
        }
    }
    Ok(())
}
