//! A1: (raw ÷ stored) ÷ (raw ÷ reference).

use bench_format::digest::total_bytes;
use bench_format::number::{Rounding, ratio, significant};
use bench_format::spec::{Compression, Reference};
use bench_format::text::grouped;
use bench_format::verdict::{Basis, Figure};
use zstd_reference::library_version;

use super::Case;

pub(super) fn judge(mut case: Case, keys: &Compression) {
    let (level, framing) = (keys.reference_level, keys.reference);
    let recorded =
        case.corpus().and_then(|corpus| Some((corpus, corpus.reference(level, framing)?, case.store()?)));
    let Some((corpus, claimed, store)) = recorded else {
        return case.abstain("the run ended before it took the zstd reference", "run again, to the end");
    };
    let number = case.evidence.plan.cells[case.check.cell].corpus;
    let retaken =
        number.and_then(|corpus| case.evidence.recounts.references.get(&(corpus, level, framing))).copied();
    if retaken.is_some() && case.is_rebuilt() {
        case.finding.basis = Basis::Recomputed;
    }
    // Versions of zstd differ by up to 10%. The smaller size is the harder one to beat.
    let ours = retaken.unwrap_or(claimed.bytes);
    let (smaller, larger) = (ours.min(claimed.bytes), ours.max(claimed.bytes));
    case.count([
        ("raw_bytes", total_bytes(&corpus.files)),
        ("stored_bytes", store.stored_bytes),
        ("reference_bytes", smaller),
    ]);
    let frames = if framing == Reference::Joined { "one frame over all files" } else { "one frame a file" };
    let mut versions = format!("zstd {}", claimed.library);
    if retaken.is_some() && claimed.library != library_version() {
        versions += &format!(
            " ({} bytes) and {} ({} bytes)",
            grouped(claimed.bytes),
            library_version(),
            grouped(ours)
        );
    }
    case.finding.details.push(format!("the reference is {versions} at level {level}, {frames}"));

    let (Some(figure), Some(kinder)) =
        (ratio(smaller, store.stored_bytes), ratio(larger, store.stored_bytes))
    else {
        return case.abstain(
            "nothing was stored, so the decoder had its data from elsewhere",
            "have `encode` write all that `decode` needs",
        );
    };
    let display = significant(&figure, Rounding::Down);
    case.finding.value = Some(Figure::new(&figure, display.clone()));
    if figure >= keys.at_least.value {
        case.pass();
    } else if kinder >= keys.at_least.value {
        case.abstain(
            format!(
                "the two versions of zstd give {display} and {}, on either side of the threshold",
                significant(&kinder, Rounding::Down)
            ),
            "admit it with the release that made it, or run again with this one",
        );
    } else {
        let room = (bench_format::number::exact(smaller) / &keys.at_least.value).to_integer();
        let room = u64::try_from(room).map_or(String::new(), grouped);
        case.fail(
            format!("{display} is not at least {}", keys.at_least),
            format!("the store must shrink to {room} bytes"),
        );
    }
}
