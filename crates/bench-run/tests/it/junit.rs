//! What a JUnit file must say for a case to have passed.

use crate::support::{Sandbox, finding, gate};

/// The verdict on cases `a` and `b`, and how many passed.
fn judge(xml: &str) -> (String, u64) {
    let suite = "[subject.s]\nlist = 'echo a; echo b'\nshell = 'cp results.xml {junit}'\n";
    let sandbox = Sandbox::with_spec(&format!("{suite}{}", gate("coverage", "s", "")));
    sandbox.write("results.xml", xml);
    let verdict = sandbox
        .admit(&sandbox.bundle(), &["--format", "json"])
        .json();
    let passed = finding(&verdict, "coverage")["counts"]["passed"]
        .as_u64()
        .unwrap();
    (verdict["verdict"].as_str().unwrap().into(), passed)
}

fn suite(counts: &str, second: &str) -> String {
    format!(
        "<testsuites><testsuite {counts}><properties><property name='k'/></properties><testcase name='a'/>{second}</testsuite></testsuites>"
    )
}

#[test]
fn known_words_keep_their_meaning() {
    for (counts, second, passed) in [
        (
            "failures='0' errors='0'",
            "<testcase name='b' status='run' result='completed'/>",
            2,
        ),
        (
            "",
            "<testcase name='b' status='Passed'><system-out>error</system-out></testcase>",
            2,
        ),
        ("", "<testcase name='b' status='run' result='skipped'/>", 1),
        (
            "disabled='1'",
            "<testcase name='b' status='notrun' result='suppressed'/>",
            1,
        ),
        ("skipped='1'", "<testcase name='b'><skipped/></testcase>", 1),
    ] {
        assert_eq!(
            judge(&suite(counts, second)),
            ("pass".into(), passed),
            "{second}"
        );
    }
}

#[test]
fn anything_else_is_no_pass() {
    let passed = "<testcase name='b'/>";
    for xml in [
        suite("", "<testcase name='b' status='timeout'/>"),
        suite("", "<testcase name='b' status='run' result='failed'/>"),
        suite("", "<testcase name='b' result='flaky'/>"),
        suite(
            "",
            "<testcase name='b' status='failed'><skipped/></testcase>",
        ),
        suite("", "<testcase name='b'><crash/></testcase>"),
        suite(
            "",
            "<testcase name='b'><properties><failure/></properties></testcase>",
        ),
        suite("", "<testcase name='b'/><skipped/>"),
        suite("failures='1'", passed),
        suite("errors='1'", passed),
        suite("errors='some'", passed),
        suite("skipped='1'", passed),
        suite("", passed).replace("<testsuites>", "<testsuites failures='1'>"),
        suite("", passed).replace("testsuites", "plan"),
        String::new(),
    ] {
        assert_eq!(judge(&xml).0, "fail", "{xml}");
    }
}

#[test]
fn a_glob_that_selects_no_case_is_refused() {
    let suite =
        "subject.s = { list = 'echo a; echo b', command = ['true'], select = ['a', 'typo*'] }";
    Sandbox::with_spec(suite)
        .run(&[])
        .exits(2)
        .says("`typo*`, in its `select`, matches no case");
}

#[test]
fn a_failed_case_counts_even_where_no_suite_was_declared() {
    let line = r#"{"case": "a", "result": "failed"}"#;
    let subject = "[subject.s]\nshell = 'cp line $BENCH_REPORT'\n";
    let sandbox = Sandbox::with_spec(&format!("{subject}{}", gate("succeeds", "s", "")));
    sandbox.write("line", line);
    sandbox.verdict(
        &sandbox.run(&[]).says("reported a failed case").bundle(),
        "fail",
    );
}
