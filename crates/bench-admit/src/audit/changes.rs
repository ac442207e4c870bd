//! How today's verdict differs from the one that `--record` saved.

use std::collections::BTreeMap;
use std::path::Path;

use bench_format::verdict::{Finding, Verdict};
use bench_verify::Terms;

use crate::formats::words;
use crate::judged::Judged;
use crate::{record, summary};

/// The recorded verdict, and each difference from it.
pub(super) fn since_recorded(bundle: &Path, judged: &Judged) -> (Option<Verdict>, Vec<String>) {
    let recorded = match record::load(bundle) {
        None => return (None, Vec::new()),
        Some(Err(cause)) => {
            return (
                None,
                vec![format!("the recorded verdict cannot be read: {cause}")],
            );
        }
        Some(Ok(recorded)) => recorded,
    };
    // A verdict on some of the gates is compared with one on the same gates.
    let terms = Terms {
        gates: recorded.scope.as_deref(),
        require_recomputed: recorded.require_recomputed,
    };
    let narrowed = judged
        .whole
        .as_ref()
        .filter(|_| terms.gates.is_some() || terms.require_recomputed)
        .map(|whole| summary::verdict(whole, whole.ruling(terms), terms));
    let changes = differences(&recorded, narrowed.as_ref().unwrap_or(&judged.verdict));
    (Some(recorded), changes)
}

fn differences(then: &Verdict, now: &Verdict) -> Vec<String> {
    let mut changes = Vec::new();
    if then.verdict != now.verdict {
        let cause = now
            .reservations
            .first()
            .map_or(String::new(), |reservation| {
                format!(": {}", reservation.reason)
            });
        changes.push(format!(
            "it was recorded as {}, and is now {}{cause}",
            then.verdict, now.verdict
        ));
    }
    let (Some(old), Some(new)) = (&then.evidence, &now.evidence) else {
        return changes;
    };
    if old.seal_sha256 != new.seal_sha256 {
        let what = if old.spec_sha256 == new.spec_sha256 {
            "evidence"
        } else {
            "spec"
        };
        changes.push(format!(
            "its {what} was changed and sealed again since the verdict was recorded"
        ));
    }
    let mut pairs: BTreeMap<_, [Option<&Finding>; 2]> = BTreeMap::new();
    for (side, verdict) in [then, now].into_iter().enumerate() {
        verdict.findings.iter().for_each(|finding| {
            pairs.entry((&finding.gate, &finding.cell)).or_default()[side] = Some(finding)
        });
    }
    for ((gate, cell), sides) in pairs {
        let [old, new] = sides.map(|side| {
            side.map(|finding| {
                (
                    finding.result,
                    finding.value.as_ref().map(|value| &value.exact),
                )
            })
        });
        if old != new {
            let [old, new] = sides.map(|side| {
                side.map_or("absent".into(), |finding| {
                    format!("{} at {}", finding.result, words::figure(finding))
                })
            });
            let cause = sides[1]
                .and_then(|finding| finding.reason.as_ref())
                .map_or(String::new(), |reason| format!(": {reason}"));
            changes.push(format!(
                "{gate} on {cell} was {old}, and is now {new}{cause}"
            ));
        }
    }
    changes
}
