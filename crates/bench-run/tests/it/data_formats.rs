//! Data sets, round-trip levels, tokens and costs.

use serde_json::{Value, json};

use crate::support::{
    Bundle, RUNNER, Sandbox, assert_has, finding, finish, gate, number, repository,
};

const DATA: &str = "[{\"a\":1,\"b\":\"x\"}]\n";

fn trial(codec: &str, level: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "protocol.samples = 1\ncorpus.data = {{ path = 'data.json', retain = true }}\n[subject.mine]\n{codec}\n{}{}",
        gate("reconstruction", "mine", &format!("level = '{level}'")),
        gate("limit", "mine", "metric = 'wall'\nat_most = '1m'")
    ));
    sandbox.write("data.json", DATA);
    sandbox
}

#[test]
fn each_level_is_told_apart_and_a_cell_below_its_level_has_no_time() {
    let decoding = |edit: &str| format!("encode = ['cat']\ndecode = '''sed '{edit}' '''");
    let refusal = r#"encode = '''echo '{"unsupported": "no letters"}' > $BENCH_REPORT; cat'''"#;
    for (codec, level, why) in [
        (decoding(""), "byte", ""),
        (
            "encode = ['tr', '-d', ' ']\ndecode = ['sed', 's/,/, /']".into(),
            "exact",
            "spelled",
        ),
        (decoding("s/,/, /"), "semantic", "encoding it again"),
        (
            decoding("s/1/1.0/"),
            "semantic",
            "$[0].a was 1, and came back as 1.0",
        ),
        (
            decoding(r#"s/.*/[{"b":"x","a":1}]/"#),
            "semantic-unordered",
            "another order",
        ),
        (decoding("s/x/y/"), "lossy", "$[0].b was"),
        (decoding("s/]//"), "lossy", "not JSON"),
        (
            format!("{refusal}\ndecode = ['cat']"),
            "unsupported",
            "no letters",
        ),
        (
            "encode = ['cat']\ndecode = ['false']".into(),
            "decode-error",
            "status 1",
        ),
    ] {
        let sandbox = trial(&codec, "semantic");
        let passes = ["byte", "exact", "semantic"].contains(&level);
        let verdict = sandbox.verdict(&sandbox.bundle(), if passes { "pass" } else { "fail" });
        let round_trip = &finding(&verdict, "reconstruction")["round_trip"];
        assert_eq!(round_trip["level"], level, "{codec}");
        assert_has(round_trip, why);
        assert_eq!(finding(&verdict, "limit")["value"].is_null(), !passes);
        assert_eq!(
            verdict["evidence"]["formats"][0]["costs"] == json!({}),
            !passes
        );
        assert_eq!(
            verdict["evidence"]["cells"][0]["metrics"] == json!({}),
            !passes
        );
    }
}

#[test]
fn choosing_gates_does_not_lower_the_level_and_a_later_decode_must_agree() {
    let sandbox = trial("encode = ['cat']\ndecode = ['tr', 'x', 'y']", "semantic");
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    sandbox
        .admit(
            &sandbox.run(&["--gates", "limit"]).exits(0).bundle(),
            &["--gates", "limit"],
        )
        .exits(1)
        .says("lossy");
    let sandbox = trial(
        "encode = ['cat']\ndecode = 'test -e once && echo [] || cat; touch once'",
        "semantic",
    );
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain"),
        "wrote different files",
    );
}

#[test]
fn a_built_in_table_loses_a_string_that_looks_like_a_number() {
    let sandbox = trial("builtin = 'csv'", "semantic");
    sandbox.write("data.json", "\u{feff}[\r\n  {\"a\": \"42\"}\r\n]");
    sandbox
        .admit(&sandbox.bundle(), &[])
        .exits(1)
        .says(r#"$[0].a was "42", and came back as 42"#);
    sandbox.write("data.json", "a\n42\n");
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    sandbox.run(&[]).exits(2).says("data.json: it is not JSON");
    sandbox.write("data.json", "{}\n{}\n");
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    sandbox.run(&[]).exits(2).says("name it *.jsonl");
    sandbox.write(
        "spec.toml",
        sandbox
            .read("spec.toml")
            .replace("retain = true", "retain = false"),
    );
    sandbox
        .runner(&["check", "spec.toml"])
        .exits(2)
        .says("needs `retain = true`");
}

#[test]
fn an_edited_round_trip_or_token_count_is_rejected() {
    let sandbox = trial("encode = ['cat']\ndecode = ['tr', 'x', 'y']", "semantic");
    let bundle = sandbox.bundle();
    let decoded = bundle
        .names()
        .into_iter()
        .find(|name| name.contains("decoded"))
        .unwrap();
    let rejects =
        |code, edit: &dyn Fn(&Bundle)| sandbox.rejects(&sandbox.forge(&bundle, edit), code, &[]);
    rejects("artifact-mismatch", &|copy| {
        copy.write(&decoded, zstd::encode_all(DATA.as_bytes(), 1).unwrap())
    });
    rejects("artifact-missing", &|copy| copy.remove(&decoded));
    rejects("record-mismatch", &|copy| {
        copy.edit_run(|run| run["stores"][0]["decoded"] = run["corpora"]["data"]["files"].clone())
    });
    rejects("token-count", &|copy| {
        copy.edit_samples(|samples| samples[0]["tokens"][0] = 1.into())
    });
}

#[test]
fn a_pin_cannot_pass_other_data_off_as_a_data_set() {
    let sandbox = Sandbox::with_spec(
        "subject.json.builtin = 'json'\ncorpus.d = { generate = { dataset = 'long-text', seed = 2 }, retain = true }",
    );
    let forged = sandbox.forge(&sandbox.bundle(), |copy| {
        copy.replace("spec.toml", "seed = 2", "seed = 3")
    });
    sandbox.rejects(&forged, "pin-mismatch", &["not the data set"]);
}

#[test]
fn the_tokens_of_a_command_and_of_a_store_are_metrics() {
    let limit = gate("limit", "a", "metric = 'tokens.cl100k'\nat_most = 2");
    for (script, conclusion) in [
        ("printf \"hello world\"", "pass"),
        ("echo hello big world", "fail"),
        ("true", "abstain"),
        ("echo -n $((RANDOM % 999))", "abstain"),
        ("printf \"\\\\377\"", "abstain"),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "subject.a = {{ shell = '{script}', samples = 4 }}\n{limit}"
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
    let sandbox = Sandbox::with_spec(&format!(
        "corpus.d = {{ generate.dataset = 'flat-users', retain = true }}\nsubject.csv.builtin = 'csv'\nsubject.json.builtin = 'json'\n{}",
        gate(
            "ratio",
            "csv",
            "baseline = 'json'\nmetric = 'tokens.o200k'\nat_most = 0.7"
        )
    ));
    let verdict = sandbox.verdict(&sandbox.bundle(), "pass");
    assert_eq!(finding(&verdict, "ratio")["value"]["exact"], "254/427");
    assert_has(finding(&verdict, "ratio"), "counted again");
}

#[test]
fn iterations_are_reported_and_stay_out_of_the_wall_time() {
    let report = r#"echo "{\"metric\": \"warm_ns\", \"value\": 19000}" > $BENCH_REPORT"#;
    let sandbox = trial(
        &format!(
            "iterations = 3\ndecode = ['cat']\nencode = '''cat; [ -z $BENCH_ITERATIONS ] || {{ sleep 1; {report}; }}'''\nwarmups = 0"
        ),
        "exact",
    );
    let bundle = sandbox.bundle();
    assert!(number(&bundle.samples()[0]["wall_ns"]) < 1_000_000_000);
    let cost = &sandbox.verdict(&bundle, "pass")["evidence"]["formats"][0]["costs"]["encode"];
    assert_eq!(
        [
            &cost["megabytes_per_second"]["exact"],
            &cost["records_per_second"]["exact"]
        ],
        ["18/19", "1000000/19"]
    );
}

#[test]
fn iterations_must_do_the_checked_work_and_never_reach_a_timed_run() {
    let sandbox = trial(
        "iterations = 2\ndecode = ['cat']\nencode = '[ -n \"$BENCH_ITERATIONS\" ] || cat'",
        "exact",
    );
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    let finished = finish(sandbox.run_command(&[]).env("BENCH_ITERATIONS", "5"))
        .exits(0)
        .says("gave other output");
    sandbox.verdict(&finished.bundle(), "fail");
}

#[test]
fn the_shipped_spec_gives_the_table_and_takes_a_codec_of_ones_own() {
    let sandbox = Sandbox::new();
    let own = "\n[subject.mine]\nencode = ['gzip', '-n']\ndecode = ['gzip', '-d']\n";
    sandbox.write(
        "spec.toml",
        std::fs::read_to_string(repository().join("specs/data-formats.toml")).unwrap() + own,
    );
    let bundle = sandbox.run(&[]).exits(0).bundle();
    let verdict = sandbox.verdict(&bundle, "pass");
    let rows = verdict["evidence"]["formats"].as_array().unwrap();
    let levels = |subject: &str| -> String {
        let level = |row: &Value| row["round_trip"]["level"].as_str().unwrap()[..1].to_owned();
        rows.iter()
            .filter(|row| row["cell"]["subject"] == subject)
            .map(level)
            .collect()
    };
    assert_eq!(["json", "jsonl", "mine"].map(levels), ["bbbbbbbbbbbb"; 3]);
    assert_eq!(
        ["csv", "tsv", "markdown", "parquet"].map(levels),
        ["bulbbbblbuub"; 4]
    );
    for subject in ["csv", "read", "serde-json", "simd-json"] {
        let sample = bundle
            .samples()
            .into_iter()
            .find(|sample| sample["cell"]["subject"] == subject && sample["outcome"] == "ok")
            .unwrap();
        assert_eq!(
            ["cold_ns", "warm_ns", "rss_before_bytes"]
                .map(|name| sample["reported"][name].as_array().unwrap().len()),
            [1, 10, 1]
        );
    }
    sandbox
        .admit(&bundle, &[])
        .says("encode MB/s")
        .says("* by the wall time of the whole process");
}

#[test]
fn datasets_are_listed_and_written_or_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let write = |args: &[&str]| sandbox.runner(&[&["datasets"], args].concat());
    assert_eq!(write(&[]).exits(0).stdout.lines().count(), 13);
    assert_eq!(
        write(&["flat-users", "--rows", "3"])
            .json()
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_eq!(
        write(&["flat-users", "--format", "csv"])
            .stdout
            .lines()
            .count(),
        21
    );
    write(&["nested-orders", "--format", "parquet"])
        .exits(2)
        .says("\"customer\" of record 0 is nested");
    write(&["mixed-types", "--format", "csv"])
        .exits(2)
        .says("$[0].value was");
    write(&["flat-user"])
        .exits(2)
        .says("did you mean `flat-users`?");
    let script = format!("set -o pipefail; {RUNNER} datasets long-text --rows large | head -c 1");
    finish(sandbox.command("bash").args(["-c", &script])).exits(0);
}
