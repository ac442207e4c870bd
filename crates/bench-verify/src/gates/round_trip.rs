//! `reconstruction` for a data format: the level that its round trip reached.

use bench_format::number::exact;
use bench_format::spec::Level;
use bench_format::trial::{Reached, RoundTrip};
use bench_format::verdict::{Figure, Status};

use super::Case;

pub(super) fn judge(mut case: Case, needed: Level) {
    let (evidence, cell) = (case.evidence, case.check.cell);
    case.finding.level = Some(needed);
    let Some(round_trip @ RoundTrip { level, why }) = evidence.recounts.round_trips.get(&cell) else {
        return case.explain_runs();
    };
    // Another gate's higher level is nothing to this one.
    let is_troubled = |cell: usize| {
        ![Status::Ok, Status::BelowLevel].contains(&evidence.status(cell).0)
            || evidence.cells()[cell].samples < evidence.plan.cells[cell].least_samples.into()
    };
    let is_met = *level >= needed.into();
    if is_met && case.cells().any(is_troubled) {
        return case.explain_runs();
    }
    case.finding.round_trip = Some(round_trip.clone());
    case.finding.value = Some(Figure::new(&exact(u8::from(is_met)), level.to_string()));
    if let Some(&records) =
        evidence.plan.cells[cell].corpus.and_then(|corpus| evidence.recounts.records.get(&corpus))
    {
        case.count([("records", records)]);
    }
    let advice = match level {
        _ if is_met => return case.pass(),
        Reached::Unsupported => {
            "mend the codec, or leave this data out of the claim, with `where` or `exclude`".into()
        }
        Reached::DecodeError => {
            format!("its stderr is in {}.logs, beside the bundle where it was made", evidence.run.id)
        }
        _ => "mend the codec; what it decoded is in the bundle, under artifacts/decoded".into(),
    };
    case.fail(
        format!("the round trip is `{level}`, not `{needed}`: {}", why.as_deref().unwrap_or_default()),
        advice,
    )
}
