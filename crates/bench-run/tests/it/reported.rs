//! Decimals and units on the report channel, and `extract`.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has, finding, gate};

fn reporting(name: &str, values: &[&str]) -> String {
    let lines: String = values
        .iter()
        .map(|value| format!("echo '{{\"metric\": \"m\", \"value\": {value}}}'; "))
        .collect();
    format!(
        "[subject.{name}]\nsamples = 1\nwarmups = 0\nshell = '''{{ {lines}}} > \"$BENCH_REPORT\"'''\n"
    )
}

#[track_caller]
fn judged(body: &str, conclusion: &str) -> Value {
    let sandbox = Sandbox::with_spec(body);
    sandbox.verdict(&sandbox.bundle(), conclusion)
}

#[test]
fn a_limit_has_the_unit_of_its_metric() {
    for (value, keys, conclusion, shown) in [
        (
            r#"4999.5, "unit": "us""#,
            "at_most = '5ms'",
            "pass",
            "5.00 ms",
        ),
        (
            r#"0.005000000001, "unit": "s""#,
            "at_most = '5ms'",
            "fail",
            "5.01 ms",
        ),
        (
            r#"0.25, "unit": "ns""#,
            "at_most = '0.3ns'",
            "pass",
            "0.250 ns",
        ),
        (
            r#"0.2, "unit": "GiB""#,
            "at_most = '200MiB'",
            "fail",
            "205 MiB",
        ),
        (
            r#"12.5, "unit": "k/s""#,
            "at_least = '12000/s'",
            "pass",
            "12.5 k/s",
        ),
        (
            r#"3, "unit": "MiB/s""#,
            "at_least = '4MiB/s'",
            "fail",
            "3.00 MiB/s",
        ),
        (r#"7, "unit": "cycles""#, "at_most = 8", "pass", "7 cycles"),
        ("0.30000000000000004", "at_most = 0.3", "fail", "0.301"),
        ("0.29999999999999993", "at_least = 0.3", "fail", "0.299"),
        ("3e-1", "at_most = 0.3", "pass", "0.300"),
        (r#"4, "unit": "s""#, "at_most = 5", "abstain", "has no unit"),
        ("4", "at_most = '5ms'", "abstain", "has no unit"),
        (
            r#"4, "unit": "B""#,
            "at_most = '5ms'",
            "abstain",
            "the unit B",
        ),
        ("2.5e-12", "at_most = 1", "abstain", "needs a smaller unit"),
        ("-1", "at_most = 1", "fail", "report is not valid"),
        ("\"1\"", "at_most = 1", "fail", "report is not valid"),
    ] {
        let verdict = judged(
            &(reporting("a", &[value])
                + &gate("limit", "a", &format!("metric = 'reported.m'\n{keys}"))),
            conclusion,
        );
        assert_has(finding(&verdict, "limit"), shown);
    }
}

#[test]
fn a_ratio_needs_one_unit_and_the_right_direction() {
    for (own, other, keys, conclusion) in [
        (
            r#"2, "unit": "ms""#,
            r#"900, "unit": "us""#,
            "at_most = 1.05",
            "fail",
        ),
        (r#"2, "unit": "ms""#, "900", "at_most = 1.05", "abstain"),
        (
            r#"50, "unit": "1/s""#,
            r#"100, "unit": "1/s""#,
            "at_most = 1.05",
            "abstain",
        ),
        (
            r#"50, "unit": "pages/s""#,
            r#"100, "unit": "pages/s""#,
            "at_most = 1.05",
            "abstain",
        ),
        (
            r#"50, "unit": "1/s""#,
            r#"100, "unit": "rps""#,
            "at_least = 0.95",
            "fail",
        ),
        (
            r#"0.1, "unit": "kHz""#,
            r#"100, "unit": "1/s""#,
            "at_least = 0.95",
            "pass",
        ),
    ] {
        let keys = format!("metric = 'reported.m'\nbaseline = 'b'\nconfidence = 'none'\n{keys}");
        judged(
            &(reporting("a", &[own]) + &reporting("b", &[other]) + &gate("ratio", "a", &keys)),
            conclusion,
        );
    }
}

#[test]
fn a_sample_keeps_each_digit() {
    let sandbox = Sandbox::with_spec(&reporting(
        "a",
        &[
            r#"1.2345678901234567e-7, "unit": "s""#,
            r#"2, "unit": "ms""#,
        ],
    ));
    let sample = sandbox.bundle().sample_of("a");
    assert_eq!(
        sample["reported"],
        json!({ "m": ["123.45678901234567", 2_000_000] })
    );
    assert_eq!(sample["units"], json!({ "m": "ns" }));
}

#[test]
fn extract_takes_one_whole_figure() {
    let fixed = r"regex = 'took ([\d.]+)', unit = 'ms'";
    let captured = r"regex = '^took ([\d.]+) ?(\w+)$'";
    for (printed, keys, expected) in [
        ("took 1.5", fixed, Ok("1.50 ms")),
        ("took 1.5 ms.", fixed, Ok("1.50 ms")),
        ("x\\r\\ntook 950.00us\\r\\n", captured, Ok("950 µs")),
        ("took 1.2s", captured, Ok("1.20 s")),
        ("ms: 7", r"regex = '(?<unit>\w+): (\d+)'", Ok("7.00 ms")),
        (
            "a,12.5,3.25",
            r"regex = 'a,([\d.]+)', unit = 'ms'",
            Ok("12.5 ms"),
        ),
        ("3,5", r"regex = ',(\d+)$', unit = 'ms'", Ok("5.00 ms")),
        (
            "in 12,5 ms",
            r"regex = '(\d+) ms', unit = 'ms'",
            Err("only a part"),
        ),
        (
            "in 1,024.5 ms",
            r"regex = '([\d.]+) ms', unit = 'ms'",
            Err("only a part"),
        ),
        ("nothing", fixed, Err("matches nothing")),
        ("took 1, took 2", fixed, Err("more than once")),
        ("took 1,024", fixed, Err("only a part")),
        ("took 1,5", fixed, Err("only a part")),
        ("took 1.5e3", fixed, Err("only a part")),
        ("took 1.2s", fixed, Err("not the unit given")),
        ("took 1.2k", fixed, Err("not the unit given")),
        (
            "in 1,024 ms",
            r"regex = '(\d+) ms', unit = 'ms'",
            Err("only a part"),
        ),
        (
            "took 1\\nSocket errors: connect 0, read 3",
            fixed,
            Err("requests failed"),
        ),
    ] {
        for stream in ["", ">&2"] {
            let subject = format!(
                "[subject.a]\nsamples = 1\nshell = '''printf '{printed}' {stream}'''\nextract.m = {{ {keys} }}\n"
            );
            let sandbox = Sandbox::with_spec(
                &(subject + &gate("limit", "a", "metric = 'reported.m'\nat_most = '1h'")),
            );
            let ran = sandbox.run(&[]).exits(0);
            match expected {
                Ok(shown) => assert_eq!(
                    finding(&sandbox.verdict(&ran.bundle(), "pass"), "limit")["value"]["display"],
                    shown
                ),
                Err(cause) => _ = sandbox.verdict(&ran.says(cause).bundle(), "fail"),
            }
        }
    }
}

#[test]
fn a_regex_that_cannot_work_is_refused() {
    for regex in ["(", r"\d+", "(a)(b)(c)"] {
        let sandbox = Sandbox::with_spec(&format!(
            "[subject.a]\ncommand = ['true']\nextract.m.regex = '{regex}'\n"
        ));
        sandbox
            .runner(&["check", "spec.toml"])
            .exits(2)
            .says("`extract.m`");
        sandbox.run(&[]).exits(2);
    }
}
