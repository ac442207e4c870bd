//! `reconstruction` for a data format: the level that its round trip reached.

use bench_format::gate::Level;
use bench_format::ids::CodecId;
use bench_format::number::exact;
use bench_format::verdict::{Figure, Reached, RoundTrip};

use super::decision::{Decision, NoPass, Pass, Working, abstain, fail};
use crate::admitted::Admitted;
use crate::workload::codec::{CodecRecount, MeasuredCodec};

const SEE_DECODED: &str =
    "fix the codec; what it decoded is in the bundle, under artifacts/decoded";

pub(super) fn judge(needed: Level, codec: MeasuredCodec, working: &mut Working) -> Decision {
    working.level = Some(needed);
    let Some(round_trip) = &codec.recount.round_trip else {
        return Err(abstain(
            "its round trip was not classified",
            "run again, to the end",
        ));
    };
    show(needed, round_trip, codec.recount, working);
    if round_trip.level < needed.into() {
        return Err(too_low(needed, round_trip, SEE_DECODED.into()));
    }
    if codec.recount.records == Some(0) {
        return Err(abstain(
            "the corpus has no record, so its round trip shows nothing",
            "use data that has some",
        ));
    }
    Ok(Pass)
}

pub(super) fn explain(
    needed: Level,
    admitted: &Admitted,
    codec: CodecId,
    working: &mut Working,
) -> Option<NoPass> {
    admitted.plan().codecs[codec].level?;
    working.level = Some(needed);
    let recount = admitted.codec(codec);
    let round_trip = recount
        .round_trip
        .as_ref()
        .filter(|round_trip| round_trip.level < needed.into())?;
    show(needed, round_trip, recount, working);
    let advice = match round_trip.level {
        Reached::Unsupported => {
            "fix the codec, or leave this data out of the claim, with `where` or `exclude`".into()
        }
        Reached::DecodeError => admitted.bundle().advice_on_stderr(),
        _ => SEE_DECODED.into(),
    };
    Some(too_low(needed, round_trip, advice))
}

fn show(needed: Level, round_trip: &RoundTrip, recount: &CodecRecount, working: &mut Working) {
    let is_met = round_trip.level >= needed.into();
    working.figure = Some(Figure::new(
        &exact(u8::from(is_met)),
        round_trip.level.to_string(),
    ));
    working.round_trip = Some(round_trip.clone());
    if let Some(records) = recount.records {
        working.count("records", records);
    }
}

fn too_low(needed: Level, RoundTrip { level, why }: &RoundTrip, advice: String) -> NoPass {
    fail(
        format!(
            "the round trip is `{level}`, not `{needed}`: {}",
            why.as_deref().unwrap_or_default()
        ),
        advice,
    )
}
