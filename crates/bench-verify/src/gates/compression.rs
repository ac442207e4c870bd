//! A1: (raw ÷ stored) ÷ (raw ÷ reference).

use bench_format::digest::total_bytes;
use bench_format::display::{Rounding, significant};
use bench_format::gate::{Compression, Reference};
use bench_format::number::{exact, ratio};
use bench_format::text::grouped;
use bench_format::verdict::Figure;
use zstd_reference::library_version;

use super::decision::{Decision, Pass, Working, abstain, fail};
use crate::workload::codec::MeasuredCodec;

pub(super) fn judge(rule: &Compression, codec: MeasuredCodec, working: &mut Working) -> Decision {
    let (level, framing, stored) = (
        rule.reference_level,
        rule.reference,
        codec.store.stored_bytes,
    );
    let Some(claimed) = codec.corpus.reference(level, framing) else {
        return Err(abstain(
            "the run ended before it took the zstd reference",
            "run again, to the end",
        ));
    };
    let retaken = codec.recount.references.get(&(level, framing)).copied();
    working.is_recomputed = retaken.is_some() && codec.recount.is_rebuilt;

    // Versions of zstd differ by up to 10%. The smaller size is the harder one to beat.
    let ours = retaken.unwrap_or(claimed.bytes);
    let (smaller, larger) = (ours.min(claimed.bytes), ours.max(claimed.bytes));
    working.count("raw_bytes", total_bytes(&codec.corpus.files));
    working.count("stored_bytes", stored);
    working.count("reference_bytes", smaller);
    let frames = match framing {
        Reference::Joined => "one frame over all files",
        Reference::PerFile => "one frame a file",
    };
    let mut versions = format!("zstd {}", claimed.library);
    if retaken.is_some() && claimed.library != library_version() {
        versions += &format!(
            " ({} bytes) and {} ({} bytes)",
            grouped(claimed.bytes),
            library_version(),
            grouped(ours)
        );
    }
    working.details.push(format!(
        "the reference is {versions} at level {level}, {frames}"
    ));

    let (Some(figure), Some(kinder)) = (ratio(smaller, stored), ratio(larger, stored)) else {
        return Err(abstain(
            "nothing was stored, so the decoder had its data from elsewhere",
            "have `encode` write all that `decode` needs",
        ));
    };
    let display = significant(&figure, Rounding::Down);
    working.figure = Some(Figure::new(&figure, display.clone()));
    if figure >= rule.at_least.value {
        return Ok(Pass);
    }
    if kinder >= rule.at_least.value {
        let kinder = significant(&kinder, Rounding::Down);
        return Err(abstain(
            format!(
                "the two versions of zstd give {display} and {kinder}, on either side of the threshold"
            ),
            "admit it with the release that made it, or run again with this one",
        ));
    }
    let room = (exact(smaller) / &rule.at_least.value).to_integer();
    let room = u64::try_from(room).map_or(String::new(), grouped);
    Err(fail(
        format!("{display} is not at least {}", rule.at_least),
        format!("the store must shrink to {room} bytes"),
    ))
}
