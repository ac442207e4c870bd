//! What keeps a figure that meets its threshold from being a pass.

use bench_format::ids::CheckId;
use bench_format::plan::codec::Operation;

use super::decision::{NoPass, abstain};
use crate::admitted::Admitted;

pub(super) fn check(admitted: &Admitted, check: CheckId) -> Result<(), NoPass> {
    let plan = admitted.plan();
    let is_timed = plan
        .gate_of(check)
        .rule
        .metric()
        .is_some_and(|metric| !metric.is_exact_size());
    let varies = |cell: bench_format::ids::CellId| {
        plan.cells[cell].codec_for(Operation::Encode).is_some() && admitted.runs(cell).output_varies
    };
    if is_timed && plan.sides(check).cells().any(varies) {
        return Err(abstain(
            "its `encode` runs wrote different stores, and only the first was decoded",
            "make `encode` write the same bytes each time: no timestamps, and no state from earlier runs",
        ));
    }
    Ok(())
}
