//! `[protocol] rank`.

use crate::fault::{Fault, require};
use crate::limits;
use crate::plan::Plan;

pub(super) fn check(plan: &Plan) -> Result<(), Fault> {
    let Some(metric) = &plan.protocol.rank else {
        return Ok(());
    };
    let path = ["protocol", "rank"];
    require(
        !plan.has_phases(),
        &path,
        "cells that run sequentially share no rounds, so they cannot be ranked",
    )?;
    require(
        !metric.is_exact_size(),
        &path,
        "a ranking is of a metric that each run measures, such as `wall`",
    )?;
    let most = limits::RANKED_CELLS;
    require(
        plan.cells.len() <= most,
        &path,
        format!("a ranking has at most {most} cells"),
    )?;
    match plan
        .subjects
        .iter()
        .find_map(|subject| subject.lacks(metric))
    {
        Some(message) => Err(Fault::at(&path, message)),
        None => Ok(()),
    }
}
