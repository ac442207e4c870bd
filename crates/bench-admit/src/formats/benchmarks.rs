//! The findings on a harness's benchmarks, for a terminal: one table for each gate, with the worst first.

use bench_format::IndexMap;
use bench_format::cell::BENCHMARK;
use bench_format::text::{counted, printable};
use bench_format::verdict::{Finding, Verdict};

use super::{findings, words};
use crate::output::Table;

pub fn is_of_benchmark(verdict: &Verdict, finding: &Finding) -> bool {
    let has_lists = verdict
        .evidence
        .as_ref()
        .is_some_and(|evidence| !evidence.benchmarks.is_empty());
    has_lists && finding.cell.get(BENCHMARK).is_some()
}

pub fn are_judged(verdict: &Verdict) -> bool {
    verdict
        .findings
        .iter()
        .any(|finding| is_of_benchmark(verdict, finding))
}

pub(super) fn tables(verdict: &Verdict) -> Vec<String> {
    let mut tables = IndexMap::<_, Table>::new();
    for finding in findings::in_order(verdict)
        .into_iter()
        .filter(|finding| is_of_benchmark(verdict, finding))
    {
        let baseline = finding
            .baseline
            .iter()
            .map(|cell| format!(" / {}", cell.without(BENCHMARK)));
        let cells: String = [finding.cell.without(BENCHMARK).to_string()]
            .into_iter()
            .chain(baseline)
            .collect();
        let metric = finding
            .metric
            .as_ref()
            .map_or(String::new(), |metric| format!("{metric} "));
        let heading = format!(
            "{}: {cells}, {metric}{}",
            words::gate(finding),
            words::threshold(finding)
        );
        let rounds = finding
            .counts
            .get("samples")
            .map(|&rounds| counted(rounds, "round"));
        let figure = match (&finding.change, &finding.value, finding.details.first()) {
            (None, None, Some(detail)) => detail,
            _ => findings::figure(finding),
        };
        let row = [finding.cell.get(BENCHMARK).unwrap_or_default(), figure];
        let name = format!("{}, ", finding.cell);
        let why = finding
            .reason
            .as_deref()
            .map(|reason| reason.trim_start_matches(&name))
            .or(rounds.as_deref());
        tables
            .entry(heading)
            .or_default()
            .row(Some(finding.result.into()), row.into_iter().chain(why));
    }
    tables
        .iter()
        .map(|(heading, table)| format!("{}\n{}", printable(heading), table.render()))
        .collect()
}
