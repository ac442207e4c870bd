//! Where the instructions of two sides differ.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bench_format::plan::Sides;
use bench_format::verdict::FunctionChange;

use crate::workload::Recounts;

const MOST_FUNCTIONS: usize = 10;

pub(super) fn most_changed(recounts: &Recounts, sides: Sides) -> Vec<FunctionChange> {
    let profile = |cell| recounts.profiles.get(&cell);
    let (Some(own), Some(other)) = (profile(sides.subject), sides.baseline.and_then(profile))
    else {
        return Vec::new();
    };
    let names: BTreeSet<_> = own.0.keys().chain(other.0.keys()).collect();
    let mut changed: Vec<_> = names
        .into_iter()
        .map(|name| {
            (
                name,
                [own, other].map(|profile| profile.0.get(name).copied().unwrap_or(0)),
            )
        })
        .filter(|(_, [own, other])| own != other)
        .collect();
    changed.sort_by_key(|&(_, [own, other])| Reverse(own.abs_diff(other)));
    let most = changed.into_iter().take(MOST_FUNCTIONS);
    most.map(|(name, [subject, baseline])| FunctionChange {
        function: name.clone(),
        subject,
        baseline,
    })
    .collect()
}
