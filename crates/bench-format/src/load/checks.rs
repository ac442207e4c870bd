//! Finds each gate's cells, and for a ratio the baseline's cell that each one meets.

use std::collections::HashMap;
use std::sync::Arc;

use typed_index_collections::TiVec;

use super::cells::CellsBySubject;
use super::gates::Targets;
use crate::cell::{BENCHMARK, SUBJECT};
use crate::fault::{Fault, require};
use crate::gate::Rule;
use crate::ids::{CellId, CheckId, GateId};
use crate::limits;
use crate::metric::Metric;
use crate::plan::codec::Operation;
use crate::plan::{Check, Gate, Plan, Sides, Test, Work};
use crate::text::{grouped, suggestion};

pub(super) fn bind(
    plan: &Plan,
    targets: &TiVec<GateId, Targets>,
    cells: &CellsBySubject,
) -> Result<TiVec<CheckId, Check>, Fault> {
    let (mut checks, mut considered) = (TiVec::new(), 0);
    let too_many = format!(
        "the gates of a spec read at most {} cells in all",
        grouped(limits::CHECKS as u64)
    );
    for (id, gate) in plan.gates.iter_enumerated() {
        let in_gate = |fault: Fault| fault.within(&["gate", &id.to_string()]);
        let theirs = targets[id]
            .baseline
            .map_or(&[][..], |baseline| &cells[baseline]);
        for &subject in &targets[id].subjects {
            considered += cells[subject].len().max(theirs.len());
            require(considered <= limits::CHECKS, &["subject"], &too_many).map_err(in_gate)?;
            for sides in pair_off(plan, gate, &cells[subject], theirs).map_err(in_gate)? {
                let test = test(plan, &gate.rule, sides).expect("each subject fits its gate");
                checks.push(Check { gate: id, test });
            }
        }
    }
    Ok(checks)
}

/// `theirs` are the baseline's cells, if the gate has one.
fn pair_off(
    plan: &Plan,
    gate: &Gate,
    own: &[CellId],
    theirs: &[CellId],
) -> Result<Vec<Sides>, Fault> {
    let axes = |cells: &[CellId]| -> Vec<_> {
        let axes = cells
            .iter()
            .take(1)
            .flat_map(|&cell| plan.cells[cell].key.0.keys());
        axes.map(String::as_str)
            .filter(|&axis| axis != SUBJECT)
            .collect()
    };
    let (name, own_axes, their_axes) = (&plan.subject_of(own[0]).name, axes(own), axes(theirs));
    let mut known = [&own_axes[..], &their_axes].concat();
    known.extend(
        plan.subject_of(own[0])
            .workload
            .harness()
            .map(|_| BENCHMARK),
    );
    if let Some(axis) = gate
        .only
        .keys()
        .find(|axis| !known.contains(&axis.as_str()))
    {
        return Err(Fault::at(
            &["where"],
            format!("`{name}` has no axis `{axis}`; {}", suggestion(axis, known)),
        ));
    }
    let own: Vec<_> = own
        .iter()
        .copied()
        .filter(|&cell| reads(plan, gate, cell))
        .collect();
    require(
        !own.is_empty(),
        &["where"],
        format!("no cell of `{name}` is left for this gate"),
    )?;
    let Some(baseline) = &gate.baseline else {
        return Ok(own
            .into_iter()
            .map(|subject| Sides {
                subject,
                baseline: None,
            })
            .collect());
    };

    let shared: Vec<_> = own_axes
        .into_iter()
        .filter(|axis| their_axes.contains(axis))
        .collect();
    let point = |cell: CellId| {
        shared
            .iter()
            .map(|axis| plan.cells[cell].key.get(axis))
            .collect::<Vec<_>>()
    };
    let mut partners = HashMap::<_, Vec<_>>::new();
    for &cell in theirs.iter().filter(|&&cell| reads(plan, gate, cell)) {
        partners.entry(point(cell)).or_default().push(cell);
    }
    let sides = |subject: CellId| match partners.get(&point(subject)).map_or(&[][..], Vec::as_slice)
    {
        &[partner] => Ok(Sides {
            subject,
            baseline: Some(partner),
        }),
        found => {
            let (key, count) = (&plan.cells[subject].key, found.len());
            let message = format!(
                "`{key}` meets {count} cells of `{baseline}`, and needs exactly one; choose with `where`"
            );
            Err(Fault::at(&["baseline"], message))
        }
    };
    own.into_iter().map(sides).collect()
}

fn reads(plan: &Plan, gate: &Gate, cell: CellId) -> bool {
    let cell = &plan.cells[cell];
    let is_of_store = matches!(gate.rule, Rule::Codec(_))
        || gate.rule.metric().is_some_and(Metric::is_exact_size);
    if is_of_store && cell.codec_for(Operation::Decode).is_some() {
        return false;
    }
    gate.only
        .iter()
        .all(|(axis, wanted)| cell.key.get(axis).is_none_or(|value| value == wanted.0))
}

fn test(
    plan: &Plan,
    rule: &Rule,
    Sides {
        subject: cell,
        baseline,
    }: Sides,
) -> Option<Test> {
    let codec = |cell: CellId| plan.cells[cell].codec_for(Operation::Encode);
    Some(match rule {
        Rule::Runs(rule) => Test::Runs {
            rule: Arc::clone(rule),
            cell,
            baseline,
        },
        Rule::Paired(rule) => Test::Paired {
            rule: Arc::clone(rule),
            cell,
            baseline: baseline?,
        },
        Rule::Codec(rule) => {
            let baseline = match baseline {
                Some(baseline) => Some(codec(baseline)?),
                None => None,
            };
            Test::Codec {
                rule: Arc::clone(rule),
                codec: codec(cell)?,
                baseline,
            }
        }
        &Rule::Suite(rule) => {
            let Work::Suite(suite) = plan.cells[cell].work else {
                return None;
            };
            Test::Suite { rule, suite }
        }
    })
}
