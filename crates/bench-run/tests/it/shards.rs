//! One run in several parts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::coverage::{REPORT, suite};
use crate::support::{Bundle, Finished, Sandbox, assert_has, gate};

fn shards(sandbox: &Sandbox, count: u32, flags: &[&str]) -> Vec<Bundle> {
    let run = |index| {
        sandbox
            .run(&[&["--shard", &format!("{index}/{count}")], flags].concat())
            .exits(0)
            .bundle()
    };
    (1..=count).map(run).collect()
}

fn admit<'b>(
    sandbox: &Sandbox,
    bundles: impl IntoIterator<Item = &'b Bundle>,
    flags: &[&str],
) -> Finished {
    let paths: Vec<_> = bundles
        .into_iter()
        .map(|bundle| bundle.0.to_str().unwrap())
        .collect();
    sandbox.admitter(&[&paths, flags].concat())
}

fn matrix() -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "protocol.samples = 1\nparams.p = 'x'\nmatrix.n = [1, 2, 3, 4, 5]\n\
         subject.a.command = ['./tool', '{{n}}', '{{p}}']\nsubject.b.command = ['./tool', '{{n}}']\n{}",
        gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'wall'\nstatistic = 'min'\nat_most = 1e6"
        )
    ));
    sandbox.shell("printf '#!/bin/sh\\n' > tool; chmod +x tool");
    sandbox
}

fn values_of_n(bundle: &Bundle) -> String {
    let values: BTreeSet<_> = bundle
        .samples()
        .iter()
        .map(|sample| sample["cell"]["n"].as_str().unwrap().to_owned())
        .collect();
    values.into_iter().collect()
}

#[test]
fn shards_keep_compared_cells_together_and_pass_only_together() {
    let sandbox = matrix();
    let mut parts = shards(&sandbox, 3, &["--hardware-kind", "big"]);
    parts[1] = sandbox
        .run(&["--shard", "2/3", "--hardware-kind", "small"])
        .exits(0)
        .bundle();
    assert_eq!(
        parts.iter().map(values_of_n).collect::<Vec<_>>(),
        ["14", "25", "3"]
    );
    let verdict = admit(&sandbox, &parts, &["--format", "json"])
        .exits(0)
        .json();
    assert_eq!(
        verdict,
        admit(&sandbox, parts.iter().rev(), &["--format", "json"]).json()
    );
    let place = |finding: &Value| {
        json!([
            finding["cell"]["n"],
            finding["measured_on"]["shard"]["index"],
            finding["measured_on"]["hardware_kind"]
        ])
    };
    let places: Value = verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect();
    assert_eq!(
        places,
        json!([
            ["1", 1, "big"],
            ["4", 1, "big"],
            ["2", 2, "small"],
            ["5", 2, "small"],
            ["3", 3, "big"]
        ])
    );
    assert_eq!(verdict["evidence"]["host"]["hardware_kind"], "mixed");
    admit(&sandbox, &parts, &[]).says("(shard 2/3 on small)");
    admit(&sandbox, &parts[..1], &[])
        .exits(3)
        .says("lacks 2 shards: 2/3, 3/3");
    admit(&sandbox, [&parts[0], &parts[2]], &[])
        .exits(3)
        .says("lacks 1 shard: 2/3");
    for format in [
        "markdown",
        "junit",
        "csv",
        "parquet",
        "hyperfine",
        "bencher",
        "otlp",
        "in-toto",
    ] {
        assert!(
            !admit(&sandbox, &parts, &["--format", format])
                .exits(0)
                .stdout
                .is_empty()
        );
    }
}

#[test]
fn a_repeated_or_foreign_shard_is_rejected() {
    let sandbox = matrix();
    let parts = shards(&sandbox, 2, &[]);
    let beside_first = |other: &Bundle, code, why| {
        admit(&sandbox, [&parts[0], other], &[])
            .exits(4)
            .says(code)
            .says(why)
    };
    let run = |flags: &[&str]| sandbox.run(flags).exits(0).bundle();
    admit(&sandbox, [&parts[0], &parts[1], &parts[1]], &[])
        .exits(4)
        .says("shard-repeated");
    beside_first(&run(&["--shard", "1/2"]), "shard-repeated", "1/2");
    beside_first(&run(&[]), "not-shards", "");
    beside_first(
        &run(&["--shard", "2/3"]),
        "shard-foreign",
        "number of shards",
    );
    beside_first(
        &run(&["--shard", "2/2", "--set", "p=y"]),
        "shard-foreign",
        "--set",
    );
    let forged = |edit: fn(&mut Value)| sandbox.forge(&parts[1], |copy| copy.edit_run(edit));
    beside_first(
        &forged(|run| run["checkout"] = json!({ "commit": "abc", "dirty": false })),
        "shard-foreign",
        "commit",
    );
    sandbox.rejects(
        &forged(|run| run["shard"]["index"] = 1.into()),
        "sample-missing",
        &[],
    );
    sandbox.rejects(
        &forged(|run| run["shard"] = Value::Null),
        "sample-missing",
        &[],
    );
    sandbox.rejects(
        &forged(|run| run["shard"]["index"] = 3.into()),
        "schema-violation",
        &["3/2"],
    );
    sandbox.shell("echo true >> tool");
    beside_first(
        &run(&["--shard", "2/2"]),
        "shard-foreign",
        "another `./tool`",
    );
    sandbox.shell("echo '#' >> spec.toml");
    beside_first(&run(&["--shard", "2/2"]), "shard-foreign", "another spec");
}

#[test]
fn slices_cover_each_case_exactly_once() {
    let sandbox = suite(REPORT, "sliced = true");
    // More shards than cases.
    let parts = shards(&sandbox, 4, &[]);
    assert_eq!(parts[3].samples().len(), 0);
    admit(&sandbox, &parts, &["--record"])
        .exits(0)
        .says("suite (3 cases): 3 passed");
    admit(&sandbox, &parts[..3], &[]).exits(3).says("4/4");
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("with 3 more shards")
        .says("1 pass; 0 changed");
    admit(
        &sandbox,
        [&Bundle("report".into())].into_iter().chain(&parts),
        &["--html", "page.html"],
    )
    .exits(0);

    for (case, why) in [("a", "slices of two shards"), ("z", "do not add up")] {
        let forged = sandbox.forge(&parts[2], |copy| {
            copy.write("artifacts/cases/0.txt", format!("{case}\n"));
            copy.replace("artifacts/cases/0.jsonl", "\"c\"", &format!("\"{case}\""));
        });
        admit(&sandbox, [&parts[0], &parts[1], &forged, &parts[3]], &[])
            .exits(4)
            .says(why);
    }
    sandbox.write("listed", "a\nb[1]\nd\n");
    let other = sandbox.run(&["--shard", "3/4"]).exits(0).bundle();
    admit(&sandbox, [&parts[0], &parts[1], &other, &parts[3]], &[])
        .exits(4)
        .says("lists other cases");
}

#[test]
fn slices_that_run_too_much_or_nothing_do_not_pass() {
    let sandbox = suite(&REPORT.replace("{cases}", "listed"), "sliced = true");
    sandbox.write("listed", "a\nb\n");
    admit(&sandbox, &shards(&sandbox, 2, &[]), &[])
        .exits(1)
        .says("without being asked for");
    let sandbox = suite(&REPORT.replace("passed", "ignored"), "sliced = true");
    admit(&sandbox, &shards(&sandbox, 2, &[]), &[])
        .exits(3)
        .says("no case of suite passed");
}

#[test]
fn weights_balance_cells_and_cases_and_are_on_record() {
    let sandbox = suite(
        &format!("{REPORT}; sed -i '/\"c\"/s/5000/90000/' $BENCH_REPORT"),
        "sliced = true",
    );
    sandbox.write(
        "earlier.json",
        admit(&sandbox, &shards(&sandbox, 2, &[]), &["--format", "json"])
            .exits(0)
            .stdout,
    );
    let parts = shards(&sandbox, 2, &["--weights", "earlier.json"]);
    assert_eq!(
        parts
            .iter()
            .map(|part| part.text("artifacts/cases/0.txt"))
            .collect::<Vec<_>>(),
        ["c\n", "a\nb[1]\n"]
    );
    let digest = sandbox.shell("sha256sum earlier.json | cut -c-64");
    assert_has(
        &admit(&sandbox, &parts, &["--format", "json"])
            .exits(0)
            .json(),
        digest.trim(),
    );
    let unweighted = sandbox.run(&["--shard", "2/2"]).exits(0).bundle();
    admit(&sandbox, [&parts[0], &unweighted], &[])
        .exits(4)
        .says("other --weights");

    let cells = matrix();
    cells.write("other.json", sandbox.read("earlier.json"));
    cells
        .run(&["--shard", "1/2", "--weights", "other.json"])
        .exits(2)
        .says("no duration");
    let mut verdict = cells.verdict(&cells.bundle(), "pass");
    verdict["evidence"]["cells"][2]["metrics"]["wall"]["mean"]["exact"] = "900000000000/1".into();
    cells.write("earlier.json", verdict.to_string());
    let parts = shards(&cells, 2, &["--weights", "earlier.json"]);
    assert_eq!(
        parts.iter().map(values_of_n).collect::<Vec<_>>(),
        ["3", "1245"]
    );
    admit(&cells, &parts, &[]).exits(0);
}

#[test]
fn shards_must_have_one_version_and_a_slice_no_limit() {
    let sandbox = suite(REPORT, "sliced = true\nversion = 'echo $RANDOM $$'");
    admit(&sandbox, &shards(&sandbox, 2, &[]), &[])
        .exits(4)
        .says("another version of `suite`");
    let limit = gate("limit", "suite", "metric = 'wall'\nat_most = '1s'");
    suite(REPORT, &format!("sliced = true\n{limit}"))
        .run(&[])
        .exits(2)
        .says("only an advisory limit");
}

#[test]
fn a_bad_shard_is_a_usage_error() {
    for flags in [
        &["--shard", "0/2"][..],
        &["--shard", "3/2"],
        &["--shard", "2"],
        &["--shards", "2"],
        &["--weights", "x"],
    ] {
        matrix().run(flags).exits(2);
    }
}
