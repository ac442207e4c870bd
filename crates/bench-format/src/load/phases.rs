//! What ties one phase to another.

use std::path::{Component, Path, PathBuf};

use super::cells::{CellsBySubject, partners};
use super::raw::Spec;
use crate::fault::{Fault, require};
use crate::ids::CellId;
use crate::metric::Metric;
use crate::plan::{Plan, Subject};

/// Gives each cell the earlier one whose input it must have.
pub(super) fn bind_inputs(
    plan: &mut Plan,
    spec: &Spec,
    cells: &CellsBySubject,
) -> Result<(), Fault> {
    for ((name, keys), subject) in spec.subject.iter().zip(cells.keys()) {
        let Some(other) = &keys.same_input_as else {
            continue;
        };
        let path = ["subject", name, "same_input_as"];
        require(
            plan.has_phases(),
            &path,
            "this is for phases: say `order = \"sequential\"` under [protocol]",
        )?;
        let partners = partners(plan, spec, cells, subject, other)
            .map_err(|message| Fault::at(&path, message))?;
        let theirs = plan.cells[partners[0]].subject;
        require(
            theirs < subject,
            &path,
            format!("`{other}` must be an earlier phase"),
        )?;
        let has_inputs = keys.input.is_some() && plan.subjects[theirs].input.is_some();
        require(
            has_inputs,
            &path,
            "both phases need an `input`: the file or folder that is compared",
        )?;
        for (&cell, partner) in cells[subject].iter().zip(partners) {
            plan.cells[cell].same_input_as = Some(partner);
        }
    }
    Ok(())
}

/// A footprint is taken at the end, so it cannot tell apart subjects that share a folder.
pub(super) fn require_own_footprints(plan: &Plan) -> Result<(), Fault> {
    let folder = |subject: &Subject| -> Option<PathBuf> {
        Some(
            Path::new(subject.workload.storage()?)
                .components()
                .filter(|part| *part != Component::CurDir)
                .collect(),
        )
    };
    for (id, check) in plan.all_checks.iter_enumerated() {
        let (sides, storage) = (plan.sides(id), |cell: CellId| folder(plan.subject_of(cell)));
        let is_shared = |cell: CellId| {
            let mut later = plan.subjects[plan.cells[cell].subject..]
                .iter()
                .skip(1)
                .filter_map(folder);
            plan.has_phases()
                && storage(cell).is_some_and(|own| {
                    later.any(|other| own.starts_with(&other) || other.starts_with(&own))
                })
        };
        let is_the_baselines = storage(sides.subject).is_some_and(|own| {
            !own.to_string_lossy().contains("{work}")
                && Some(own) == sides.baseline.and_then(storage)
        });
        let is_footprint = matches!(
            plan.gate_of(id).rule.metric(),
            Some(Metric::StoredBytes | Metric::GzipBytes)
        );
        if is_footprint && (is_the_baselines || sides.cells().any(is_shared)) {
            let message = "this is measured once, after the last run, and that `storage` is shared; `physical_bytes` is measured after each";
            return Err(Fault::at(
                &["gate", &check.gate.to_string(), "metric"],
                message,
            ));
        }
    }
    Ok(())
}
