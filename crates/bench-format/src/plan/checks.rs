//! Finds each gate's cells, and for a ratio the baseline's cell that each one meets.

use std::collections::HashMap;

use super::{Check, Operation, Plan};
use crate::cell::{self, Cell};
use crate::limits;
use crate::spec::{Fault, Gate, Metric};
use crate::text::{grouped, suggestion};

pub(super) fn bind(plan: &Plan) -> Result<Vec<Check>, Fault> {
    let (mut checks, mut considered) = (Vec::new(), 0);
    for (index, gate) in plan.spec.gates.iter().enumerate() {
        let fault = |key: &str, message: String| Fault::at(&["gate", &index.to_string(), key], message);
        let baseline = gate.kind.baseline();
        for subject in &gate.subject {
            let all = |name: &String| {
                plan.spec.subject.get_index_of(name).map_or(0..0, |at| plan.subject_cells[at].clone())
            };
            considered += all(subject).len().max(baseline.map_or(0, |baseline| all(baseline).len()));
            if considered > limits::CHECKS {
                let most = grouped(limits::CHECKS as u64);
                return Err(fault(
                    "subject",
                    format!("the gates of a spec read at most {most} cells in all"),
                ));
            }
            let axes = |name| plan.cells[all(name).start].key.0.keys().map(String::as_str);
            let known = || {
                axes(subject).chain(baseline.into_iter().flat_map(axes)).filter(|&axis| axis != cell::SUBJECT)
            };
            if let Some(axis) = gate.only.keys().find(|axis| !known().any(|known| known == *axis)) {
                return Err(fault(
                    "where",
                    format!("`{subject}` has no axis `{axis}`; {}", suggestion(axis, known())),
                ));
            }
            let cells: Vec<_> = all(subject).filter(|&cell| reads(plan, gate, cell)).collect();
            if cells.is_empty() {
                return Err(fault("where", format!("no cell of `{subject}` is left for this gate")));
            }
            let Some(baseline) = baseline else {
                checks.extend(cells.into_iter().map(|cell| Check { gate: index, cell, baseline: None }));
                continue;
            };
            let shared: Vec<_> = axes(subject)
                .filter(|&axis| axis != cell::SUBJECT && axes(baseline).any(|other| other == axis))
                .collect();
            let on_shared = |key| shared.iter().map(|axis| Cell::get(key, axis)).collect::<Vec<_>>();
            let mut partners = HashMap::<_, Vec<_>>::new();
            for cell in all(baseline).filter(|&cell| reads(plan, gate, cell)) {
                partners.entry(on_shared(&plan.cells[cell].key)).or_default().push(cell);
            }
            for cell in cells {
                let key = &plan.cells[cell].key;
                let found = partners.get(&on_shared(key)).map_or(&[][..], Vec::as_slice);
                let &[partner] = found else {
                    let count = found.len();
                    let message = format!(
                        "`{key}` meets {count} cells of `{baseline}`, and needs exactly one; choose with `where`"
                    );
                    return Err(fault("baseline", message));
                };
                checks.push(Check { gate: index, cell, baseline: Some(partner) });
            }
        }
    }
    Ok(checks)
}

fn reads(plan: &Plan, gate: &Gate, cell: usize) -> bool {
    let cell = &plan.cells[cell];
    let of_store = gate.kind.judges_store() || gate.kind.metric().is_some_and(Metric::is_measured_once);
    !(of_store && cell.operation == Some(Operation::Decode))
        && gate.only.iter().all(|(axis, wanted)| cell.key.get(axis).is_none_or(|value| value == wanted.0))
}
