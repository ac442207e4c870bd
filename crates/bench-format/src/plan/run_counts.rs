//! How many runs each cell gets.

use std::collections::BTreeSet;

use typed_index_collections::TiVec;

use super::cells::Work;
use super::protocol::Samples;
use super::whole::Plan;
use crate::fault::{Fault, require};
use crate::gate::{Rule, Statistic};
use crate::ids::{CellId, CheckId, GateId};
use crate::metric::Metric;
use crate::text::grouped;
use crate::{limits, paired, ranking, sign_test};

/// The samples whose instructions are counted even if the counts repeat.
pub const COUNTED_SAMPLES: u32 = 3;
const DEFAULT_MAX_SAMPLES: u32 = 200;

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
    /// Or to this many, while the run is within the patience of the stop rule.
    pub most_if_quick: u32,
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
        let is_wanted = !only_gated || plan.has_phases() || needed.contains(&cell);
        let is_run = is_wanted
            && !(plan.gaps.is_some() && matches!(plan.cells[cell].work, Work::Harness(_)));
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

    let rank = plan.protocol.rank.as_ref();
    let metrics = || rules().filter_map(Rule::metric).chain(rank);
    let is_timed = metrics().any(|metric| !metric.is_exact_size());
    let one_run_shows_all = match &plan.cells[cell].work {
        Work::Command(command) => command.iterations.is_some(),
        _ => true,
    };
    let runs_once =
        subject.samples == Samples::Auto && (plan.has_phases() || (one_run_shows_all && !is_timed));
    let usual = if statistics().any(|rule| rule.statistic == Statistic::P95) {
        60
    } else {
        10
    };
    let may_stop_early = rank.is_some() || rules().any(|rule| matches!(rule, Rule::Paired(_)));
    let least_samples = match subject.samples {
        Samples::Fixed(count) => count,
        Samples::Auto if runs_once => 1,
        // A statistic must not rest on the few rounds that another gate happened to need.
        Samples::Auto if !may_stop_early || statistics().next().is_some() => usual,
        Samples::Auto if metrics().any(|metric| *metric == Metric::Instructions) => COUNTED_SAMPLES,
        Samples::Auto if rank.is_some() => ranking::LEAST_ROUNDS,
        Samples::Auto => 1,
    };
    let is_open_ended = subject.samples == Samples::Auto && !runs_once && may_stop_early;
    let most = |default: u32| {
        if is_open_ended {
            plan.protocol
                .max_samples
                .unwrap_or(default)
                .max(least_samples)
        } else {
            least_samples
        }
    };
    // A warm-up of a phase would do its first run out of sight. A harness has its own.
    let warms_up = !runs_once && !plan.has_phases() && subject.workload.harness().is_none();
    let warmups = subject.warmups.unwrap_or(warms_up.into());
    RunCounts {
        warmups,
        least_samples,
        earliest_stop: least_samples,
        most_samples: most(DEFAULT_MAX_SAMPLES),
        most_if_quick: most(limits::CONFIDENCE_ROUNDS),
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
            let needed = *fewest_rounds[gate].get_or_insert_with(|| match rule.metric {
                Metric::Instructions => paired::REPEATS,
                _ => sign_test::fewest_trials(&sign_test::risk_of(&rule.confidence.value)),
            });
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
