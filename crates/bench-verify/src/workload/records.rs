//! Holds the output of each `record` command against the text that it may not hold.

use std::collections::BTreeMap;

use bench_format::verdict::Status;

use crate::evidence::{Cause, Trouble, Troubles};
use crate::inspection::Inspection;

pub(super) fn check(inspection: &mut Inspection, troubles: &mut Troubles) {
    let bundle = inspection.bundle;
    let recorded: BTreeMap<_, _> = bundle
        .run
        .records
        .iter()
        .map(|record| ((&record.cell, &record.name), record.sha256))
        .collect();
    for cell in bundle.cells_that_ran() {
        for (name, record) in &bundle.plan.subject_of(cell).records {
            let digest = recorded
                .get(&(&bundle.plan.cells[cell].key, name))
                .copied()
                .flatten();
            let output = digest.and_then(|digest| inspection.read_output(digest));
            let Some(trouble) = record
                .forbid
                .as_ref()
                .and_then(|banned| judge(name, output, banned))
            else {
                continue;
            };
            if troubles
                .get(&cell)
                .is_none_or(|earlier| earlier.status == Status::Unverified)
            {
                troubles.insert(cell, trouble);
            }
        }
    }
}

fn judge(name: &str, output: Option<Vec<u8>>, banned: &str) -> Option<Trouble> {
    let Some(output) = output.filter(|output| !output.trim_ascii().is_empty()) else {
        let cause = Cause::new(
            format!("its `{name}` record could not be taken, or is empty"),
            "have the record's `command` succeed and print to stdout, and run again",
        );
        return Some(Trouble {
            status: Status::Unverified,
            cause,
        });
    };
    String::from_utf8_lossy(&output)
        .to_lowercase()
        .contains(&banned.to_lowercase())
        .then(|| Trouble {
            status: Status::Forbidden,
            cause: Cause::new(
                format!("its `{name}` record holds `{banned}`, which is forbidden"),
                "its output is in the bundle, under artifacts/outputs",
            ),
        })
}
