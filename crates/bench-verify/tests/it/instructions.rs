//! Gates on `instructions`.

use bench_format::verdict::ProblemCode as Code;
use serde_json::json;

use crate::simulation::simulate;
use crate::support::{Bundle, commands, limit, ratio};

/// `a` has these counts over and over, and `b` always a million.
fn counted(more: &str, counts: &[u64]) -> Bundle {
    let body = format!(
        "{}{}{more}",
        commands(""),
        ratio("instructions", "at_most = 1.001")
    );
    simulate(&body, |step| {
        let count = if step.subject == "a" {
            counts[step.place.unwrap_or(0) % counts.len()]
        } else {
            1_000_000
        };
        json!({ "metrics": { "instructions": count } })
    })
}

fn counts_in(bundle: &Bundle) -> usize {
    bundle
        .samples
        .iter()
        .filter(|sample| sample["metrics"]["instructions"].is_u64())
        .count()
}

#[test]
fn counts_that_repeat_decide_at_once() {
    let bundle = counted("", &[1_001_000]);
    bundle.passes();
    assert_eq!((counts_in(&bundle), bundle.samples.len()), (6, 8));
    let finding = bundle.finding();
    assert_eq!(
        finding.change.unwrap().display,
        "+0.10% in every round, 1,001,000 against 1,000,000"
    );
    assert_eq!(finding.value.unwrap().display, "1.0010");
    assert_eq!(
        json!(finding.functions),
        json!([{ "function": "main", "subject": 1_001_000, "baseline": 1_000_000 }])
    );
    counted("", &[1_001_001]).fails("0 of 3");
    assert_eq!(
        counts_in(&counted(&limit("wall", "at_most = '1s'"), &[1_000_000])),
        6
    );
}

#[test]
fn counts_that_vary_go_by_the_paired_rule() {
    let bundle = counted("", &[1_000_000, 1_000_000, 1_000_001]);
    bundle.passes();
    assert_eq!(counts_in(&bundle), 120);
    counted("", &[1_000_000, 1_000_000, 2_000_000]).fails("higher in 3 rounds of 10");
}

#[test]
fn a_count_needs_its_evidence() {
    counted("", &[0]).abstains("zero");
    let bundle = counted("", &[1_000_000]);
    bundle
        .with(|copy| copy.artifacts.clear())
        .is_rejected(Code::ArtifactMissing);
    let other = br#"{"main": 5}"#;
    bundle
        .with(|copy| {
            copy.artifacts
                .values_mut()
                .for_each(|file| *file = other.into())
        })
        .is_rejected(Code::ArtifactMismatch);
    let with_cpu = |subject: &str, ns: u64| {
        bundle.with(|copy| {
            copy.samples
                .iter_mut()
                .rfind(|sample| sample["cell"]["subject"] == subject)
                .unwrap()["cpu_ns"] = ns.into()
        })
    };
    with_cpu("a", 6_000_000).abstains("which the counts do not explain");
    with_cpu("a", 5_000_000).passes();
    with_cpu("b", 6_000_000).passes();
    bundle
        .with(|copy| copy.samples[7]["metrics"] = json!({}))
        .abstains("some run has no instructions");
    bundle
        .with(|copy| {
            copy.samples
                .iter_mut()
                .for_each(|sample| sample["beside_server"] = true.into())
        })
        .abstains("a server");
}
