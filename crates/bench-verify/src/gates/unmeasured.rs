//! What a gate says of a cell that was not measured. It cannot return a pass.

use bench_format::gate::CodecRule;
use bench_format::ids::CheckId;
use bench_format::plan::Test;

use super::decision::{NoPass, Working};
use super::{accuracy, coverage, reconstruction, round_trip};
use crate::admitted::Admitted;

/// Some gates can say more of a cell that was not measured than that it was not.
pub(super) fn explain(
    admitted: &Admitted,
    check: CheckId,
    lack: NoPass,
    working: &mut Working,
) -> NoPass {
    let plan = admitted.plan();
    match &plan.all_checks[check].test {
        Test::Codec { rule, codec, .. } => match **rule {
            CodecRule::Reconstruction(level) => {
                let lost = reconstruction::explain(admitted, *codec, working);
                if let Some(failure) =
                    lost.or_else(|| round_trip::explain(level, admitted, *codec, working))
                {
                    return failure;
                }
            }
            CodecRule::Accuracy { .. } => accuracy::explain(admitted.codec(*codec), working),
            _ => {}
        },
        Test::Suite { suite, .. } => admitted
            .cases(*suite)
            .into_iter()
            .for_each(|cases| coverage::explain(cases, working)),
        Test::Runs { .. } | Test::Paired { .. } => {}
    }
    working.count("samples", admitted.runs(plan.sides(check).subject).samples);
    lack
}
