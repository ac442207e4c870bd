//! An in-toto Statement v1 with the test-result predicate.

use bench_format::layout::{SEAL, SPEC};
use bench_format::verdict::{Conclusion, Finding, Judgement};
use serde_json::{Value, json};

use super::words;
use crate::judged::Sound;

pub fn render(
    Sound {
        verdict, evidence, ..
    }: Sound,
) -> Value {
    let tests = |keep: fn(&Finding) -> bool| {
        verdict
            .findings
            .iter()
            .filter(move |finding| keep(finding))
            .map(words::name)
    };
    let reservations = verdict.reservations.iter().map(|held| held.reason.clone());
    let seal = |bundle: &str, digest| json!({ "name": format!("{bundle}/{SEAL}"), "digest": { "sha256": digest } });
    let seals = match &evidence.shards[..] {
        [] => vec![seal(&verdict.bundle, evidence.seal_sha256)],
        shards => shards
            .iter()
            .map(|shard| seal(&shard.bundle, shard.seal_sha256))
            .collect(),
    };
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": seals,
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            // Policies read WARNED as passed, so an abstention is FAILED.
            "result": if verdict.verdict == Conclusion::Pass { "PASSED" } else { "FAILED" },
            "configuration": [{
                "name": SPEC,
                "digest": { "sha256": evidence.spec_sha256 },
                "annotations": { "verdict": verdict.verdict, "basis": verdict.basis, "gates": verdict.scope, "params": evidence.params, "selection": words::selection(evidence, None) },
            }],
            "passedTests": tests(|finding| finding.result == Judgement::Pass).collect::<Vec<_>>(),
            "warnedTests": [],
            "failedTests": tests(|finding| finding.result != Judgement::Pass && !finding.advisory).chain(reservations).collect::<Vec<_>>(),
        },
    })
}
