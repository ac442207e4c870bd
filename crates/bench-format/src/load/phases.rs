//! What ties one phase to another.

use super::cells::{CellsBySubject, partners};
use super::raw::Spec;
use crate::fault::{Fault, require};
use crate::plan::Plan;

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
