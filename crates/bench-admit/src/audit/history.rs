//! What only the bundles together show: thresholds that moved, and runs that were tried again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bench_format::gate::Rule;
use bench_format::plan::Gate;
use bench_format::verdict::Conclusion;
use serde::Serialize;

use super::entry::{Entry, RunFacts};

#[derive(Serialize)]
pub(super) struct ThresholdChange {
    spec: String,
    gate: String,
    /// `null` where the spec lacks the gate.
    from: Option<String>,
    to: Option<String>,
    /// The first bundle under the new terms.
    since: String,
}

#[derive(Serialize)]
pub(super) struct Attempts {
    spec: String,
    commit: Option<String>,
    params: BTreeMap<String, String>,
    passed: usize,
    /// In the order in which they were run.
    verdicts: Vec<Conclusion>,
    bundles: Vec<String>,
}

/// All that decides how hard a gate is.
pub(super) fn terms(gate: &Gate) -> String {
    let rule = &gate.rule;
    let mut terms = vec![
        rule.threshold()
            .map_or(gate.kind.to_string(), |threshold| threshold.to_string()),
    ];
    terms.extend(rule.one_statistic().map(|rule| rule.statistic.to_string()));
    terms.extend(rule.metric().map(ToString::to_string));
    if let Rule::Paired(rule) = rule {
        terms.push(format!("confidence {}", rule.confidence));
    }
    terms.extend(gate.advisory.then(|| "advisory".into()));
    terms.extend(
        gate.baseline
            .iter()
            .map(|baseline| format!("over {baseline}")),
    );
    terms.extend(rule.other_terms());
    terms.extend(
        gate.only
            .iter()
            .map(|(axis, value)| format!("where {axis}={}", value.0)),
    );
    terms.join(", ")
}

/// The admitted bundles by `key`, each group in the order of time.
fn grouped<'e, K: Ord>(
    entries: &'e [Entry],
    key: impl Fn(&'e RunFacts) -> K,
) -> impl Iterator<Item = Vec<(&'e Entry, &'e RunFacts)>> {
    let mut runs: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((entry, entry.run.as_ref()?)))
        .collect();
    runs.sort_by_key(|(_, run)| &run.started);
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    let mut seals = BTreeSet::new();
    // A copy of a bundle is no second attempt.
    for (entry, run) in runs
        .into_iter()
        .filter(|(_, run)| seals.insert(run.seal_sha256))
    {
        groups.entry(key(run)).or_default().push((entry, run));
    }
    groups.into_values()
}

pub(super) fn threshold_changes(entries: &[Entry]) -> Vec<ThresholdChange> {
    let mut changes = Vec::new();
    for runs in grouped(entries, |run| &run.spec) {
        for ((_, before), (entry, after)) in runs.iter().zip(&runs[1..]) {
            for gate in before
                .thresholds
                .keys()
                .chain(after.thresholds.keys())
                .collect::<BTreeSet<_>>()
            {
                let [from, to] = [before, after].map(|run| run.thresholds.get(gate).cloned());
                if from != to {
                    changes.push(ThresholdChange {
                        spec: after.spec.clone(),
                        gate: gate.clone(),
                        from,
                        to,
                        since: entry.path.clone(),
                    });
                }
            }
        }
    }
    changes
}

/// By the spec's name, since a changed comment would otherwise make every try a first one.
pub(super) fn attempts(entries: &[Entry]) -> Vec<Attempts> {
    let repeated =
        grouped(entries, |run| (&run.spec, &run.commit, &run.params)).filter(|runs| runs.len() > 1);
    let attempts = repeated.map(|runs| Attempts {
        spec: runs[0].1.spec.clone(),
        commit: runs[0].1.commit.clone(),
        params: runs[0].1.params.clone(),
        passed: runs
            .iter()
            .filter(|(entry, _)| entry.verdict == Conclusion::Pass)
            .count(),
        verdicts: runs.iter().map(|(entry, _)| entry.verdict).collect(),
        bundles: runs.iter().map(|(entry, _)| entry.path.clone()).collect(),
    });
    attempts.collect()
}

/// `3 pass, 1 fail`.
pub(super) fn tally(verdicts: impl Iterator<Item = Conclusion>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl fmt::Display for ThresholdChange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [from, to] = [&self.from, &self.to].map(|terms| {
            terms
                .as_ref()
                .map_or("absent".into(), |terms| format!("[{terms}]"))
        });
        write!(
            formatter,
            "gate {} of {} changed from {from} to {to}, in {}",
            self.gate, self.spec, self.since
        )
    }
}

impl fmt::Display for Attempts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let commit: String = self.commit.as_ref().map_or("no commit".into(), |commit| {
            commit.chars().take(7).collect()
        });
        let params: String = self
            .params
            .iter()
            .map(|(name, value)| format!(", {name}={value}"))
            .collect();
        let (tries, tally) = (self.verdicts.len(), tally(self.verdicts.iter().copied()));
        write!(
            formatter,
            "{} at {commit}{params} passed {} of {tries} attempts ({tally})",
            self.spec, self.passed
        )
    }
}
