//! Cells whose program or `storage` may not be what their own `setup` and runs made.

use std::collections::{BTreeMap, HashMap, HashSet};

use bench_format::ids::CellId;
use bench_format::verdict::Status;

use crate::bundle::Bundle;
use crate::evidence::{Cause, Trouble, Troubles};

const OWN_PATH: &str = "every `setup` runs before any cell: have each write to a path of its own, such as `{work}/{AXIS}`, and name that path in the run";

/// What is wrong with each `storage`, which concerns only the gates on it.
#[derive(Default)]
pub(crate) struct Disturbed {
    pub replaced: HashSet<CellId>,
    pub grew_later: HashSet<CellId>,
}

pub(super) fn check(bundle: &Bundle, troubles: &mut Troubles) -> Disturbed {
    let (plan, run) = (&bundle.plan, &bundle.run);
    let mut doubt = |cell, reason: String| {
        troubles.entry(cell).or_insert(Trouble {
            status: Status::Unverified,
            cause: Cause::new(reason, OWN_PATH),
        });
    };
    for (cell, axis) in with_one_run_for_several_setups(bundle) {
        doubt(
            cell,
            format!(
                "its `setup` depends on `{axis}`, and its runs may get what another value left"
            ),
        );
    }

    let mut disturbed = Disturbed::default();
    let records: HashMap<_, _> = run
        .interference
        .iter()
        .map(|record| (&record.cell, record))
        .collect();
    for cell in bundle.cells_that_ran() {
        let Some(record) = records.get(&plan.cells[plan.origin_of(cell)].key) else {
            if run.format().records_surroundings && plan.subject_of(cell).is_open_to_interference()
            {
                doubt(
                    cell,
                    "the bundle does not say whether its files were its own".into(),
                );
            }
            continue;
        };
        if record.program_replaced {
            doubt(
                cell,
                "a later `setup` replaced the program, or a file that its command names".into(),
            );
        }
        disturbed
            .replaced
            .extend(record.storage_replaced.then_some(cell));
        disturbed
            .grew_later
            .extend(record.storage_grew_later.then_some(cell));
    }
    disturbed
}

/// Each with an axis that was lost in its `setup`, and had several values.
fn with_one_run_for_several_setups(bundle: &Bundle) -> Vec<(CellId, &String)> {
    let plan = &bundle.plan;
    let axes = |cell| {
        plan.subject_of(cell)
            .axes_lost_in_setup
            .iter()
            .map(move |axis| (cell, axis))
    };
    let mut values = BTreeMap::<_, HashSet<_>>::new();
    for (cell, axis) in plan.cells_run().flat_map(axes) {
        values
            .entry((plan.cells[cell].subject, axis))
            .or_default()
            .insert(plan.cells[cell].key.get(axis));
    }
    let ran = bundle.cells_that_ran().flat_map(axes);
    ran.filter(|&(cell, axis)| values[&(plan.cells[cell].subject, axis)].len() > 1)
        .collect()
}
