//! `bench compare` and `bench run`.

use serde_json::Value;

use crate::support::{Sandbox, assert_has, finding, gate};

fn compare(sandbox: &Sandbox, args: &[&str], code: i32) -> Value {
    sandbox
        .bench(&[&["compare", "--format=json"], args].concat())
        .exits(code)
        .json()
}

fn order(verdict: &Value) -> Vec<&str> {
    let places = verdict["ranking"]["places"].as_array().unwrap();
    places
        .iter()
        .map(|place| place["cell"]["subject"].as_str().unwrap())
        .collect()
}

/// A command whose `reported.x` is `value`.
fn reporting(value: &str) -> String {
    format!(r#"echo "{{\"metric\": \"x\", \"value\": {value}}}" > "$BENCH_REPORT""#)
}

#[test]
fn it_ranks_with_no_file_or_flag_and_leaves_nothing_in_the_folder() {
    let sandbox = Sandbox::new();
    let ranked = sandbox.bench(&["compare", "sleep 0.1", "true"]).exits(0);
    let ranked = [
        "1  true ",
        "fastest",
        "2  sleep 0.1 ",
        "× (",
        "peak memory",
        " ± ",
        "range ",
        "user ",
        "system ",
    ]
    .into_iter()
    .fold(ranked, |ranked, text| ranked.says(text));
    assert!(!ranked.stderr.contains("warning"), "{}", ranked.stderr);
    assert_eq!(sandbox.shell("ls -A"), ".state\n");
    assert!(ranked.evidence().0.starts_with(sandbox.path(".state")));
    sandbox
        .admit(&ranked.evidence(), &["--format=markdown"])
        .exits(0)
        .says("| 1 | true |");
}

#[test]
fn it_says_when_two_cannot_be_told_apart() {
    let sandbox = Sandbox::new();
    let [high, low] = ["300", "100"].map(reporting);
    let args = [
        "compare",
        "--metric=reported.x",
        "-n=high",
        "-n=low",
        "-n=twin",
        &high,
        &low,
        &low,
    ];
    sandbox
        .bench(&args)
        .exits(0)
        .says("`low` and `twin` can't be told apart")
        .says("3.00× in every round");
}

#[test]
fn it_takes_the_options_of_hyperfine() {
    let sandbox = Sandbox::new();
    sandbox.write("input", "i");
    let args = [
        "--warmup=2",
        "--runs=3",
        "--setup=printf s >> log",
        "--prepare=printf p >> log",
        "--cleanup=printf c >> log",
        "--input=input",
        "--ignore-failure",
        "--command-name=mine",
        "cat >> log; exit 3",
    ];
    let verdict = compare(&sandbox, &args, 0);
    assert_eq!(sandbox.read("log"), "spipipipipic");
    assert_eq!(order(&verdict), ["mine"]);
    assert_has(&verdict["notes"], "3 runs exited with status 3");
    compare(&sandbox, &["--runs=3", "exit 3", "true"], 1);
}

#[test]
fn at_most_gates_the_first_against_the_last_at_each_value() {
    let sandbox = Sandbox::new();
    let [new, old] = ["{n}", "100"].map(reporting);
    let args = [
        "--metric=reported.x",
        "--at-most=1.05",
        "-L",
        "n",
        "100,110",
        "-n=new",
        "-n=old",
        &new,
        &old,
    ];
    let verdict = compare(&sandbox, &args, 1);
    assert_eq!(order(&verdict)[3], "new (n=110)");
    assert_eq!(
        ["no-slower-1", "no-slower-2"].map(|id| &finding(&verdict, id)["result"]),
        ["pass", "fail"]
    );
    assert_has(
        &compare(&sandbox, &["-i", "--at-most=5", "false", "true"], 3),
        "different exit codes",
    );
}

#[test]
fn a_setup_that_overwrites_what_another_value_needs_never_passes() {
    let sandbox = Sandbox::new();
    for (setup, command) in [
        ("echo {v} > input; rm -f out-{v}", "sort input -o out-{v}"),
        (
            "echo : {v} > tool; chmod +x tool; mkdir -p out-{v}",
            "./tool > out-{v}/log",
        ),
    ] {
        let verdict = compare(
            &Sandbox::new(),
            &[
                "--at-most=5",
                "-L",
                "v",
                "new,old",
                "--setup",
                setup,
                command,
            ],
            3,
        );
        assert_has(&verdict, "a later `setup` replaced");
    }
    assert_has(
        &compare(
            &sandbox,
            &["-i", "--at-most=5", "cat absent", "cat absent"],
            3,
        ),
        "nothing but to stderr",
    );
}

#[test]
fn a_spec_is_judged_as_it_was_before_the_run() {
    let sandbox = Sandbox::with_spec(&format!(
        "params.code = 1\nsubject.a.shell = 'echo >> spec.toml; exit {{code}}'\n{}",
        gate("succeeds", "a", "")
    ));
    sandbox.bench(&["run", "spec.toml"]).exits(1);
    sandbox
        .bench(&["run", "spec.toml", "--set", "code=0"])
        .exits(0)
        .says("median wall")
        .says("set     code=0");
    sandbox
        .bench(&["run", "spec.toml", "--format", "jsno"])
        .exits(2)
        .says("json");
    sandbox
        .bench(&["run", "absent.toml"])
        .exits(2)
        .says("absent.toml");
}

#[test]
fn many_findings_are_one_table_with_the_worst_first_and_a_grid_of_what_is_gated() {
    let sandbox = Sandbox::with_spec(&format!(
        "protocol.min_time = '0s'\nmatrix.n = [100, 200, 50, 400, 25]\nsubject.a.shell = '{}'\nsubject.b.shell = '{}'\n{}",
        reporting("{n}"),
        reporting("100"),
        gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'reported.x'\nat_most = 1.05"
        )
    ));
    let bundle = sandbox.bundle();
    for format in ["text", "markdown"] {
        let shown = sandbox.admit(&bundle, &["--format", format]).exits(1);
        let text = shown
            .says("median reported.x")
            .says("the geometric mean of 5 ratios is +0.0%")
            .stdout;
        let places = ["+300.0%", "+100.0%", "+0.0% (", "−50.0%", "−75.0%"]
            .map(|change| text.find(change).unwrap());
        assert!(places.is_sorted(), "{text}");
    }
}
