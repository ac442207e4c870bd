//! Timing bundles that were edited and sealed anew.

use serde_json::{Value, json};

use crate::support::{Bundle, Sandbox, gate, number};

/// `AB`, and then `ab ba ab ba`.
pub fn timing() -> (Sandbox, Bundle) {
    let subjects = "[subject.a]\ncommand = ['true']\n[subject.b]\ncommand = ['true']\n";
    let ratio = gate(
        "ratio",
        "a",
        "baseline = 'b'\nmetric = 'wall'\nat_most = 1000000\nconfidence = 'none'",
    );
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\norder = 'alternating'\nsamples = 4\n{subjects}{ratio}"
    ));
    let bundle = sandbox.bundle();
    (sandbox, bundle)
}

type Edit = fn(&mut Vec<Value>);

#[test]
fn each_edit_to_the_samples_has_its_own_code() {
    let (sandbox, bundle) = timing();
    sandbox.verdict(
        &sandbox.forge(&bundle, |bundle| bundle.edit_samples(|_| {})),
        "pass",
    );
    let slowest: Edit = |samples| {
        let slowest = (2..samples.len())
            .max_by_key(|&at| number(&samples[at]["wall_ns"]))
            .unwrap();
        samples.remove(slowest);
    };
    let relabelled: Edit = |samples| {
        samples.iter_mut().for_each(|sample| {
            sample["cell"]["subject"] = if sample["cell"]["subject"] == "a" {
                "b"
            } else {
                "a"
            }
            .into()
        });
    };
    let added: Edit = |samples| {
        samples.push(samples[9].clone());
        samples[10]["round"] = 5.into();
    };
    let cases: [(Edit, &str, &str); 14] = [
        (slowest, "sample-missing", "missing"),
        (
            |samples| _ = samples.pop(),
            "sample-missing",
            "calls for a, round 4",
        ),
        (|samples| samples.truncate(8), "run-cut", "cut short"),
        (added, "sample-added", "line 11"),
        (
            |samples| samples.insert(4, samples[3].clone()),
            "sample-repeated",
            "line 5",
        ),
        (|samples| samples.swap(2, 6), "sample-moved", "line 3"),
        (|samples| samples.swap(2, 3), "sample-moved", "line 3"),
        (relabelled, "sample-relabelled", "line 1"),
        (
            |samples| samples[4]["cell"]["subject"] = "c".into(),
            "sample-relabelled",
            "line 5",
        ),
        (
            |samples| samples[0]["warmup"] = false.into(),
            "warmup-relabelled",
            "warm-up",
        ),
        (
            |samples| samples[3]["wall_ns"] = 0.into(),
            "sample-zero-length",
            "line 4",
        ),
        (
            |samples| samples[3]["wall_ns"] = Value::Null,
            "sample-zero-length",
            "line 4",
        ),
        (
            |samples| samples[3]["start_ns"] = samples[2]["start_ns"].clone(),
            "sample-overlap",
            "line 4",
        ),
        (
            |samples| samples[3]["wall_ns"] = u64::MAX.into(),
            "sample-overlap",
            "line 4",
        ),
    ];
    for (edit, code, cause) in cases {
        sandbox.rejects(
            &sandbox.forge(&bundle, |bundle| bundle.edit_samples(edit)),
            code,
            &["samples.jsonl", cause],
        );
    }
}

#[test]
fn a_failed_run_marked_ok_is_rejected() {
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nwarmups = 0\nsamples = 1\n[subject.a]\ncommand = ['false']\n{}",
        gate("succeeds", "a", "")
    ));
    let forged = sandbox.forge(&sandbox.bundle(), |bundle| {
        bundle.edit_samples(|samples| samples[0]["outcome"] = "ok".into())
    });
    sandbox.rejects(
        &forged,
        "outcome-mismatch",
        &["samples.jsonl", "exited with status 1"],
    );
    let (sandbox, bundle) = timing();
    let late = sandbox.forge(&bundle, |bundle| {
        bundle.edit_samples(|samples| samples[9]["wall_ns"] = 1_800_000_000_001_u64.into())
    });
    sandbox.rejects(
        &late,
        "outcome-mismatch",
        &["samples.jsonl", "past the timeout"],
    );
}

#[test]
fn an_unknown_field_a_repeated_key_or_a_future_version_is_rejected() {
    let (sandbox, bundle) = timing();
    let cases = [
        (
            "run.json",
            "\"complete\"",
            "\"verdict\": \"pass\", \"complete\"",
            "unknown-field",
            "verdict",
        ),
        (
            "run.json",
            "\"complete\"",
            "\"complete\": false, \"complete\"",
            "repeated-key",
            "complete",
        ),
        (
            "run.json",
            "\"params\": {}",
            "\"params\": {\"a\": \"1\", \"a\": \"2\"}",
            "repeated-key",
            "`a`",
        ),
        (
            "run.json",
            "\"format_version\": 2",
            "\"format_version\": 3, \"later\": 1",
            "future-version",
            "upgrade",
        ),
        (
            "run.json",
            "\"params\": {}",
            "\"params\": {\"a\": \"1\"}",
            "record-mismatch",
            "parameters",
        ),
        (
            "samples.jsonl",
            "\"round\"",
            "\"ratio\":1,\"round\"",
            "unknown-field",
            "ratio",
        ),
        (
            "samples.jsonl",
            "\"round\"",
            "\"wall_ns\":1,\"round\"",
            "repeated-key",
            "wall_ns",
        ),
        (
            "samples.jsonl",
            "{\"subject\"",
            "{\"subject\":\"b\",\"subject\"",
            "repeated-key",
            "subject",
        ),
        (
            "samples.jsonl",
            "\"ok\"",
            "{\"ok\":null}",
            "schema-violation",
            "outcome",
        ),
        (
            "samples.jsonl",
            "\"round\":1",
            "\"round\":-1",
            "schema-violation",
            "line 1",
        ),
        ("samples.jsonl", "}\n", "\n", "invalid-json", "line 1"),
        ("spec.toml", "at_most", "at_mots", "spec-invalid", "at_mots"),
    ];
    for (file, old, new, code, cause) in cases {
        sandbox.rejects(
            &sandbox.forge(&bundle, |bundle| bundle.replace(file, old, new)),
            code,
            &[file, cause],
        );
    }
    let unrecorded = sandbox.forge(&bundle, |bundle| {
        bundle.edit_run(|run| run["executables"] = json!([]))
    });
    sandbox.rejects(&unrecorded, "executable-mismatch", &["run.json", "`true`"]);
    sandbox.rejects(
        &sandbox.forge(&bundle, |bundle| bundle.write("artifacts/extra", "")),
        "artifact-unexpected",
        &["artifacts/extra"],
    );
}

#[test]
fn a_loosened_threshold_is_rejected_under_spec() {
    let (sandbox, bundle) = timing();
    sandbox.admit(&bundle, &["--spec", "spec.toml"]).exits(0);
    let forged = sandbox.forge(&bundle, |bundle| {
        bundle.replace("spec.toml", "1000000", "2000000")
    });
    sandbox
        .admit(&forged, &["--spec", "spec.toml"])
        .exits(4)
        .says("spec-mismatch")
        .says("is `at_most = 2000000`, not `at_most = 1000000`");
}

#[test]
fn a_failing_gate_cannot_be_dropped_by_calling_it_skipped() {
    let gates = gate("succeeds", "a", "") + &gate("limit", "a", "metric = 'wall'\nat_most = '1ns'");
    let sandbox = Sandbox::with_spec(&format!("[subject.a]\ncommand = ['true']\n{gates}"));
    let forged = sandbox.forge(&sandbox.bundle(), |bundle| {
        bundle.edit_run(|run| run["gates"] = json!(["succeeds"]))
    });
    sandbox.verdict(&forged, "abstain");
}
