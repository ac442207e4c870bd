//! How findings read, for each format that people read. It is plain text: each format escapes it.

use std::cmp::Reverse;

use bench_format::IndexMap;
use bench_format::display::{Rounding, decimals_of, percent_change};
use bench_format::gate::GateKind;
use bench_format::number::{Exact, approximately};
use bench_format::text::grouped;
use bench_format::threshold::Bound;
use bench_format::verdict::{Finding, FunctionChange, Verdict};

use super::words;

pub const FUNCTION_COLUMNS: [&str; 4] = ["change", "subject", "baseline", "function"];

/// With more than a few, findings are one table with the worst first.
pub fn are_many(verdict: &Verdict) -> bool {
    verdict.findings.len() > 4
}

pub fn in_order(verdict: &Verdict) -> Vec<&Finding> {
    let mut findings: Vec<_> = verdict.findings.iter().collect();
    if are_many(verdict) {
        findings.sort_by(|a, b| strain(b).total_cmp(&strain(a)));
        findings.sort_by_key(|finding| (finding.advisory, Reverse(finding.result)));
    }
    findings
}

fn ratio_of(finding: &Finding) -> Option<f64> {
    let value = finding
        .value
        .as_ref()
        .filter(|_| finding.kind == GateKind::Ratio)?;
    Some(value.approximately())
}

/// For a ratio, 1 is on its threshold, and more is worse.
fn strain(finding: &Finding) -> f64 {
    let Some((ratio, threshold)) = ratio_of(finding).zip(finding.threshold.as_ref()) else {
        return 0.0;
    };
    match threshold.bound {
        Bound::AtMost => ratio / approximately(&threshold.value.value),
        Bound::AtLeast => approximately(&threshold.value.value) / ratio,
    }
}

pub fn figure(finding: &Finding) -> &str {
    finding
        .change
        .as_ref()
        .map_or(words::figure(finding), |change| &change.display)
}

/// Beside a change, the threshold is given as one too.
pub fn threshold(finding: &Finding) -> String {
    match (&finding.change, &finding.metric, &finding.threshold) {
        (Some(_), Some(metric), Some(threshold)) => {
            let value = &threshold.value.value;
            let percent = percent_change(value, (decimals_of(value) - 2).max(0), Rounding::Nearest);
            format!("{metric} {threshold} ({percent})")
        }
        _ => words::threshold(finding),
    }
}

/// Gate, cells, figure, threshold and basis.
pub fn columns(finding: &Finding) -> [String; 5] {
    [
        words::gate(finding),
        words::cells(finding),
        figure(finding).into(),
        threshold(finding),
        finding.basis.to_string(),
    ]
}

/// A sentence for each `ratio` gate that has several figures.
pub fn geometric_means(verdict: &Verdict) -> Vec<String> {
    let mut gates = IndexMap::<_, Vec<_>>::new();
    for finding in &verdict.findings {
        gates.entry(&finding.gate).or_default().push(finding);
    }
    let mean = |(gate, findings): (&String, Vec<&Finding>)| {
        let logs: Vec<_> = findings
            .iter()
            .filter_map(|finding| Some(ratio_of(finding)?.ln()))
            .collect();
        let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
        let mean = Exact::from_float(mean).filter(|_| logs.len() > 1)?;
        let decimals = (decimals_of(&findings[0].threshold.as_ref()?.value.value) - 1).max(1);
        let shown = if findings.iter().any(|finding| finding.change.is_some()) {
            percent_change(&mean, decimals, Rounding::Nearest)
        } else {
            bench_format::display::significant(&mean, Rounding::Nearest)
        };
        let [with_figures, all] = [logs.len(), findings.len()].map(|count| grouped(count as u64));
        let of_all = if with_figures == all {
            String::new()
        } else {
            format!(" of {all}")
        };
        Some(format!(
            "{gate}: the geometric mean of {with_figures}{of_all} ratios is {shown}"
        ))
    };
    gates.into_iter().filter_map(mean).collect()
}

/// Under [`FUNCTION_COLUMNS`].
pub fn function_row(change: &FunctionChange) -> [String; 4] {
    let sign = if change.subject > change.baseline {
        '+'
    } else {
        '−'
    };
    [
        format!(
            "{sign}{}",
            grouped(change.subject.abs_diff(change.baseline))
        ),
        grouped(change.subject),
        grouped(change.baseline),
        change.function.clone(),
    ]
}

/// Said once under the findings, if any is on instructions.
pub fn blind_spots(verdict: &Verdict) -> Option<&'static str> {
    let mut metrics = verdict
        .findings
        .iter()
        .filter_map(|finding| finding.metric.as_ref());
    let ranked = verdict.ranking.as_ref().map(|ranking| &ranking.metric);
    let instructions = &bench_format::metric::Metric::Instructions;
    (ranked == Some(instructions) || metrics.any(|metric| metric == instructions)).then_some(
        "instructions show nothing of cache misses, of work in the kernel, or of waiting",
    )
}
