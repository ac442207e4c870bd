//! `audit` and `compare`.

use serde_json::{Value, json};

use crate::forged_samples::timing;
use crate::logs::three_gates;
use crate::support::{Bundle, Sandbox, assert_has, gate};

/// Its runs succeed while the file `good` exists.
fn flaky() -> Sandbox {
    let limit = gate("limit", "a", "metric = 'wall'\nat_most = '1h'");
    Sandbox::with_spec(&format!(
        "[protocol]\nsamples = 1\n[subject.a]\ncommand = ['test', '-e', 'good']\n{limit}"
    ))
}

fn audit(sandbox: &Sandbox, flags: &[&str], code: i32) -> Value {
    sandbox
        .admitter(&[&["audit", "evidence", "--format", "json"], flags].concat())
        .exits(code)
        .json()
}

#[test]
fn one_pass_out_of_five_tries_reads_as_that() {
    let sandbox = flaky();
    (0..4).for_each(|_| drop(sandbox.bundle()));
    sandbox.write("good", "");
    sandbox.bundle();
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("passed 1 of 5 attempts (1 pass, 4 fail)");
    assert_eq!(
        audit(&sandbox, &[], 0)["attempts"][0]["verdicts"],
        json!(["fail", "fail", "fail", "fail", "pass"])
    );
}

#[test]
fn a_threshold_that_moved_under_one_name_is_shown() {
    let sandbox = flaky();
    sandbox.bundle();
    sandbox.write(
        "spec.toml",
        sandbox.read("spec.toml") + "# only a comment\n",
    );
    sandbox.bundle();
    assert_eq!(audit(&sandbox, &[], 0)["threshold_changes"], json!([]));
    sandbox.write("spec.toml", sandbox.read("spec.toml").replace("1h", "2h"));
    sandbox.bundle();
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("changed from [at most 1h, median, wall] to [at most 2h, median, wall]");
}

#[test]
fn a_verdict_that_differs_from_the_recorded_one_says_why() {
    let (sandbox, bundle) = timing();
    sandbox
        .admit(&bundle, &["--record", "--require-recomputed"])
        .exits(3);
    assert_eq!(audit(&sandbox, &[], 0)["bundles"][0]["changes"], json!([]));
    sandbox.admit(&bundle, &["--record"]).exits(0);
    bundle.replace("spec.toml", "1000000", "0.000001");
    bundle.reseal();
    let changes = &audit(&sandbox, &[], 1)["bundles"][0]["changes"];
    [
        "recorded as pass, and is now fail",
        "spec was changed and sealed again",
        "is not at most 0.000001",
    ]
    .iter()
    .for_each(|text| assert_has(changes, text));
}

#[test]
fn one_bad_bundle_does_not_stop_the_rest_and_no_filter_hides_it() {
    let sandbox = flaky();
    sandbox.run(&["--hardware-kind", "x"]).exits(0);
    sandbox.run(&["--hardware-kind", "y"]).exits(0);
    let listed = |flags: &[&str], code| {
        audit(&sandbox, flags, code)["bundles"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            listed(&["--spec", "test", "--since", "2020-01-01"], 0),
            listed(&["--hardware-kind", "y"], 0)
        ],
        [2, 1]
    );
    for flags in [
        ["--spec", "other"],
        ["--until", "2020-01-01"],
        ["--since", "yesterday"],
    ] {
        sandbox
            .admitter(&[&["audit", "evidence"], &flags[..]].concat())
            .exits(2);
    }
    sandbox.bundle().remove("run.json");
    assert_eq!(
        [listed(&[], 4), listed(&["--hardware-kind", "y"], 4)],
        [3, 2]
    );
}

fn compared(sandbox: &Sandbox, old: &Bundle, new: &Bundle, figure: &str) -> Value {
    let comparison = sandbox
        .admitter(&[
            "compare",
            old.0.to_str().unwrap(),
            new.0.to_str().unwrap(),
            "--format",
            "json",
        ])
        .exits(0)
        .json();
    let row = comparison["rows"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["figure"].as_str().unwrap().starts_with(figure))
        .unwrap();
    json!([row["change_percent"], row["not_comparable"]])
}

#[test]
fn timings_from_different_hardware_are_not_compared_but_ratios_are() {
    let (sandbox, bundle) = timing();
    let timed = |wall: u64, cpu_model: &str| {
        sandbox.forge(&bundle, |bundle| {
            bundle.edit_samples(|samples| {
                samples
                    .iter_mut()
                    .for_each(|sample| sample["wall_ns"] = wall.into())
            });
            bundle.edit_run(|run| run["host"]["cpu_model"] = cpu_model.into());
        })
    };
    let (old, slower, elsewhere) = (timed(100, "one"), timed(125, "one"), timed(125, "another"));
    assert_eq!(
        compared(&sandbox, &old, &slower, "median wall"),
        json!(["+25.0", null])
    );
    assert_eq!(
        compared(&sandbox, &old, &elsewhere, "median wall"),
        json!([null, "different hardware"])
    );
    assert_eq!(
        compared(&sandbox, &old, &elsewhere, "ratio"),
        json!(["+0.0", null])
    );
    elsewhere.remove("run.json");
    assert!(
        !sandbox
            .admitter(&[
                "compare",
                old.0.to_str().unwrap(),
                elsewhere.0.to_str().unwrap()
            ])
            .exits(4)
            .stdout
            .contains("median")
    );
}

#[test]
fn byte_counts_compare_whenever_the_pins_agree() {
    let sandbox = three_gates(false);
    let old = sandbox.bundle();
    let elsewhere = sandbox.run(&["--hardware-kind", "other"]).exits(0).bundle();
    assert_eq!(
        compared(&sandbox, &old, &elsewhere, "stored_bytes"),
        json!(["+0.0", null])
    );
    sandbox.write("logs/more.log", "more\n");
    assert_eq!(
        compared(&sandbox, &old, &sandbox.bundle(), "stored_bytes"),
        json!([null, "different corpus"])
    );
}

#[test]
fn a_scoped_record_says_so_and_a_record_without_its_bundle_is_seen() {
    let (sandbox, bundle) = timing();
    sandbox
        .admit(&bundle, &["--record", "--gates", "ratio"])
        .exits(0);
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("pass (only ratio)");
    std::fs::remove_dir_all(&bundle.0).unwrap();
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(4)
        .says("the bundle is gone");
}
