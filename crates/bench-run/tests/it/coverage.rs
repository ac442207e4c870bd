//! Test suites: inventories, results, and the `coverage` gate.

use serde_json::json;

use crate::support::{Sandbox, assert_has, finding, gate};

/// Reports each case that it is given, as `passed`.
pub const REPORT: &str = r#"sed 's/.*/{"case": "&", "result": "passed", "duration_ns": 5000}/' {cases} >> $BENCH_REPORT"#;

pub fn suite(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.suite]\nlist = ['cat', 'listed']\nshell = '''{script} '''\n{keys}\n{}",
        gate("coverage", "suite", "")
    ));
    sandbox.write("listed", "\u{feff}c\r\n\r\na\r\nb[1]\r\n");
    sandbox
}

#[test]
fn a_whole_suite_passes_with_a_line_for_each_case() {
    let sandbox = suite(
        &format!(r#"{REPORT}; sed -i '/"c"/s/passed/ignored/' $BENCH_REPORT"#),
        "",
    );
    let bundle = sandbox.run(&[]).exits(0).bundle();
    assert_eq!(bundle.samples().len(), 1);
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "pass"), "coverage")["cases"],
        json!([
            { "case": "a", "result": "passed", "duration_ns": 5000 },
            { "case": "b[1]", "result": "passed", "duration_ns": 5000 },
            { "case": "c", "result": "ignored", "duration_ns": null },
        ])
    );
}

#[test]
fn a_case_is_said_while_the_suite_still_runs() {
    let sandbox = suite(
        &format!("{REPORT}; until grep -q 'passed  a (5.00 µs)' said; do sleep 0.02; done"),
        "[protocol]\ntimeout = '20s'",
    );
    let bundle = sandbox.shell(&format!("{} spec.toml 2> said", crate::support::RUNNER));
    sandbox.admitter(&[bundle.trim()]).exits(0);
}

#[test]
fn nothing_less_than_each_case_once_passes() {
    let edited = |edit| format!("{REPORT}; sed -i '{edit}' $BENCH_REPORT");
    for (script, conclusion, why) in [
        (edited("2,$d"), "fail", "2 cases had no result: b[1], c"),
        (
            REPORT.replace(">> $BENCH_REPORT", "| tee /dev/stderr"),
            "fail",
            "3 cases had no result",
        ),
        (edited("1p"), "fail", "1 case had more than one result: a"),
        (edited("1s/passed/failed/"), "fail", "1 case failed: a"),
        (
            edited("1{p;s/\"a\"/\"z\"/}"),
            "fail",
            "without being asked for: z",
        ),
        (edited("1s/passed/fine/"), "fail", "its report is not valid"),
        (format!("{REPORT}; exit 1"), "fail", "exited with status 1"),
        (
            edited("s/passed/ignored/"),
            "abstain",
            "every case was ignored",
        ),
    ] {
        let sandbox = suite(&script, "");
        assert_has(
            finding(&sandbox.verdict(&sandbox.bundle(), conclusion), "coverage"),
            why,
        );
    }
    let sandbox = suite(
        &format!("test -e ran || {REPORT}; touch ran"),
        "samples = 2",
    );
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "fail"),
        "3 cases had no result",
    );
}

#[test]
fn junit_xml_gives_the_results() {
    let xml = |inside: &str| {
        format!(
            "\u{feff}<?xml version='1.0'?><testsuites><testsuite><testcase classname='tests.test_a.K' name='t[x/y::&lt;]' time='0.25'/>\
             <testcase classname='crate::it' name='m::t' time='1'>{inside}</testcase>\
             <testcase name='bare' time='0'><skipped/></testcase></testsuite></testsuites>"
        )
    };
    for (text, conclusion, shown) in [
        (
            xml("<system-out><![CDATA[<failure/><testcase name='x'/>]]></system-out>"),
            "pass",
            r#""duration_ns":250000000"#,
        ),
        (
            xml("<failure/><skipped/>"),
            "fail",
            "1 case failed: crate::it m::t",
        ),
        (xml("<flakyFailure/>"), "fail", "1 case failed"),
        (
            xml("").replace("</testsuite>", "<error/></testsuite>"),
            "fail",
            "its report is not valid",
        ),
        (
            xml("").replace("</testsuites>", ""),
            "fail",
            "its report is not valid",
        ),
    ] {
        let sandbox = suite("cp results.xml {junit}", "");
        sandbox.write(
            "listed",
            "tests/test_a.py::K::t[x/y::<]\ncrate::it m::t\nbare\n",
        );
        sandbox.write("results.xml", text);
        assert_has(
            finding(&sandbox.verdict(&sandbox.bundle(), conclusion), "coverage"),
            shown,
        );
    }
}

#[test]
fn a_selection_is_never_the_suite() {
    let sandbox = suite(REPORT, "select = ['a', 'b[?]']");
    let bundle = sandbox.bundle();
    sandbox
        .admit(&bundle, &[])
        .exits(0)
        .says("(attested; a selection of 2 of 3 cases)");
    for format in ["markdown", "junit", "in-toto"] {
        sandbox
            .admit(&bundle, &["--format", format])
            .exits(0)
            .says("a selection");
    }
    let sandbox = suite(REPORT, "");
    let bundle = sandbox.run(&["--cases", "b*"]).exits(0).bundle();
    sandbox
        .admit(&bundle, &[])
        .exits(3)
        .says("a selection, not the suite");
    let forged = sandbox.forge(&bundle, |copy| {
        copy.edit_run(|run| run["cases"] = json!([]))
    });
    sandbox.rejects(&forged, "case-mismatch", &["inventory"]);
    sandbox
        .run(&["--cases", "z"])
        .exits(2)
        .says("leave no case");
}

#[test]
fn a_list_that_names_nothing_or_one_case_twice_stops_the_run() {
    for (listed, why) in [("\n", "printed no case"), ("a\na\n", "`a` twice")] {
        let sandbox = suite(REPORT, "");
        sandbox.write("listed", listed);
        sandbox.verdict(&sandbox.run(&[]).exits(1).says(why).bundle(), "abstain");
    }
}

#[test]
fn a_case_is_kept_without_the_folders_of_the_machine() {
    let sandbox = suite(REPORT, "");
    sandbox.shell("ls $PWD/* > listed");
    let bundle = sandbox.bundle();
    sandbox.verdict(&bundle, "pass");
    assert_eq!(
        bundle.text("artifacts/cases/0.txt"),
        "<spec>/listed\n<spec>/spec.toml\n"
    );
    suite(REPORT, "expect.exit_code = 1")
        .run(&[])
        .exits(2)
        .says("must exit 0");
}

#[test]
fn edited_case_files_are_rejected() {
    let sandbox = suite(&format!("{REPORT}; sed -i 3d $BENCH_REPORT"), "");
    let (bundle, results) = (sandbox.bundle(), "artifacts/cases/0.jsonl");
    let rejects = |code, edit: &dyn Fn(&crate::support::Bundle)| {
        sandbox.rejects(&sandbox.forge(&bundle, edit), code, &[])
    };
    rejects("case-mismatch", &|copy| {
        copy.replace("artifacts/cases/0.txt", "c\n", "")
    });
    rejects("case-mismatch", &|copy| {
        copy.replace(results, "\"run\":1", "\"run\":2")
    });
    rejects("case-mismatch", &|copy| {
        copy.replace(results, "passed", "ignored")
    });
    rejects("case-mismatch", &|copy| {
        copy.edit_run(|run| run["inventories"] = json!([]))
    });
    rejects("repeated-key", &|copy| {
        copy.replace(results, "{", "{\"case\":\"c\",")
    });
    rejects("artifact-missing", &|copy| copy.remove(results));
}
