//! C1: every record comes back, and every file with its pinned digest.

use bench_format::number::{Exact, Rounding, exact, fixed, ratio};
use bench_format::run::ServiceCounts;
use bench_format::verdict::{Basis, Figure};

use super::Case;

pub(super) fn judge(mut case: Case) {
    let (Some(store), Some(corpus)) = (case.store(), case.corpus()) else { return };
    // For a user's codec the records are the files.
    let log = store.log.as_ref().filter(|_| case.evidence.plan.subject_of(case.check.cell).builtin.is_some());
    let total = |count: fn(&ServiceCounts) -> u64, otherwise| log.map_or(otherwise, |log| log.total(count));
    let files = corpus.files.len() as u64;
    let (records, templated) =
        (total(ServiceCounts::records, files), total(|service| service.templated, files));
    let (verbatim, structured) =
        (total(|service| service.verbatim, 0), total(|service| service.structured, 0));
    let matched = templated.saturating_sub(store.mismatch.as_ref().map_or(0, |mismatch| mismatch.lost));
    case.count([
        ("records", records),
        ("templated", templated),
        ("matched", matched),
        ("verbatim", verbatim),
        ("structured", structured),
    ]);
    if case.is_rebuilt() && store.mismatch.is_none() {
        case.finding.basis = Basis::Recomputed;
    }
    let rate = ratio(matched, templated);
    case.finding.value = rate.as_ref().map(|rate| Figure::new(rate, fixed(rate, 6, Rounding::Down)));
    if let Some(share) = ratio(verbatim, records).filter(|_| log.is_some()) {
        case.finding.details.push(verbatim_share(&(share * exact(100))));
    }
    case.finding
        .details
        .extend(log.is_none().then(|| "for this codec, the records that are counted are whole files".into()));
    match (&store.mismatch, rate) {
        (Some(mismatch), _) => case
            .fail(mismatch.to_string(), "the codec loses data; run with --keep-work to see what it decoded"),
        (None, None) => case
            .abstain("no record is stored as a template and values", "use a corpus whose records are text"),
        (None, Some(_)) => case.pass(),
    }
}

fn verbatim_share(percent: &Exact) -> String {
    let standing = match percent {
        _ if *percent <= exact(5) => "within the 5% aim",
        _ if *percent <= exact(20) => "over the 5% aim, within the 20% bound",
        _ => "over the 20% bound",
    };
    format!("{}% of the records are verbatim, {standing}", fixed(percent, 1, Rounding::Up))
}
