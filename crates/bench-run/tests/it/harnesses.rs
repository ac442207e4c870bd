//! What all harnesses share, shown with one of the user's own. `.ci/checks` tries the real ones.

use serde_json::{Value, json};

use crate::project::Project;
use crate::support::{Finished, Sandbox, assert_has, finding, finish, gate};

/// Each line of `times` is a benchmark's name and its samples.
const HARNESS: &str = r#"#!/bin/bash
while read -r name times; do
    for time in $times; do
        echo "{\"benchmark\": \"$name\", \"metric\": \"time\", \"value\": $time}"
    done
done < times > "$BENCH_REPORT"
"#;

fn project(times: &str) -> Project {
    let project = Project::new();
    project.write_script("harness", HARNESS);
    project.write("times", times);
    project.commit();
    project
}

fn diff(project: &Project, times: &str, flags: &[&str]) -> Finished {
    project.write("times", times);
    project.write("README", "two");
    let mut bench = project.0.bench_command();
    finish(
        bench
            .current_dir(project.0.path("repo"))
            .args(["diff", "--metric=time", "--min-time=0s"])
            .args(flags)
            .args(["--", "./harness"]),
    )
}

fn results(finished: &Finished) -> Value {
    let findings = finished.json()["findings"].as_array().unwrap().clone();
    findings
        .iter()
        .map(|finding| {
            (
                finding["cell"]["benchmark"].as_str().unwrap().to_owned(),
                finding["result"].clone(),
            )
        })
        .collect()
}

#[test]
fn each_benchmark_is_judged_below_a_nanosecond_too() {
    let project = project("tiny 0.31 0.30\nlarge 5e9\nsame 20\n");
    let finished = diff(
        &project,
        "same 20\ntiny 0.34 0.33\nlarge 4e9\nadded 7\n",
        &["--format=json"],
    )
    .exits(1);
    assert_eq!(
        results(&finished),
        json!({ "tiny": "fail", "large": "pass", "same": "pass" })
    );
    assert_has(
        &finished.json()["notes"],
        "new, and not judged, in candidate: added (7 ns)",
    );
    project
        .0
        .admit(&finished.evidence(), &[])
        .says("0.335")
        .says("+9.9%");
    for format in ["markdown", "junit", "csv", "hyperfine", "bencher", "otlp"] {
        project
            .0
            .admit(&finished.evidence(), &["--format", format])
            .exits(1)
            .says("tiny");
    }
}

#[test]
fn benchmarks_that_would_share_a_name_in_the_bundle_are_refused() {
    let project = Project::new();
    project.write_script("harness", &HARNESS.replace("$name", "${name/HERE/$PWD}"));
    project.write("times", "HERE/a 10\n<side>/a 10\n");
    project.commit();
    diff(&project, "HERE/a 50\n<side>/a 10\n", &[])
        .exits(2)
        .says("two benchmarks would have the name `<side>/a`");
}

#[test]
fn a_slow_minority_of_samples_does_not_pass() {
    let project = project("a 10 10 10 10 10 10 10 10 10 10\n");
    let slow = "a 10 10 10 30 10 10 10 10 10 10\n";
    diff(&project, slow, &[]).exits(1).says("+20.0% on average");
    project.0.write(
        "repo/spec.toml",
        format!(
            "{}subject.a.command = ['./harness']\n{}",
            crate::support::HEADER,
            gate("limit", "a", "metric = 'time'\nat_most = '11ns'")
        ),
    );
    project
        .0
        .bench(&["run", "repo/spec.toml"])
        .exits(3)
        .says("its mean does not");
}

#[test]
fn a_benchmark_that_is_gone_abstains_until_it_is_left_out() {
    let project = project("a 10\nb 10\n");
    diff(&project, "a 10\n", &[])
        .exits(3)
        .says("candidate lacks 1 benchmark that base runs: b");
    diff(&project, "a 10\nrenamed 99\n", &[]).exits(3);
    diff(&project, "", &[]).exits(3).says("lacks 2 benchmarks");
    diff(&project, "a 10\n", &["--filter=!b"])
        .exits(0)
        .says("a selection of 1 of 2 benchmarks");
}

#[test]
fn a_filter_takes_groups_and_must_match() {
    let project = project("sort/1 10\nsort/2 10\nsorted 10\nfile.py::test[x] 10\n");
    let times = "sort/1 10\nsort/2 10\nsorted 99\nfile.py::test[x] 10\n";
    diff(&project, times, &["--filter=sort"])
        .exits(0)
        .says("a selection of 2 of 4");
    diff(&project, times, &["--filter=test[x]", "--filter=sort/?"])
        .exits(0)
        .says("a selection of 3 of 4");
    diff(&project, times, &["--filter=sort*"]).exits(1);
    diff(&project, times, &["--filter=sort", "--filter=sortde"])
        .exits(2)
        .says("did you mean `sorted`");
}

#[test]
fn no_benchmark_is_no_pass() {
    diff(&project(""), "", &[])
        .exits(2)
        .says("there is no benchmark to run");
    diff(&project(""), "a 1\n", &[])
        .exits(3)
        .says("has no benchmark of candidate to judge");
}

#[test]
fn a_side_that_cannot_be_built_or_listed_decides() {
    let project = project("a 10\n");
    diff(&project, "a ten\n", &[])
        .exits(1)
        .says("could not be listed");
    diff(&project, "a 10\n", &["--build=grep -q one README"])
        .exits(1)
        .says("its `build` failed");
    diff(&project, "a 10\n", &["--build=grep -q two README"])
        .exits(3)
        .says("the baseline has no figure");
}

#[test]
fn the_samples_are_held_to_the_list() {
    let project = project("a 10\nb 10\n");
    let (bundle, sandbox) = (
        diff(&project, "a 10\nb 20\n", &[]).exits(1).evidence(),
        &project.0,
    );
    let without_b = sandbox.forge(&bundle, |copy| {
        copy.edit_samples(|samples| samples.retain(|sample| sample["cell"]["benchmark"] != "b"))
    });
    sandbox.verdict(&without_b, "rejected");
    for edit in [
        (|run| run["benchmarks"][0]["batches"] = json!([["a"]])) as fn(&mut Value),
        |run| run["benchmarks"][0]["batches"] = json!([["a", "b", "b"]]),
        |run| run["benchmarks"][0]["left_out"] = json!(["c"]),
        |run| run["benchmarks"][1] = run["benchmarks"][0].clone(),
        |run| run["benchmarks"] = json!([]),
        |run| run["revisions"] = json!([]),
    ] {
        sandbox.verdict(
            &sandbox.forge(&bundle, |copy| copy.edit_run(edit)),
            "rejected",
        );
    }
    sandbox
        .admit(&bundle, &["--commit", &project.shell("git rev-parse HEAD")])
        .exits(4)
        .says("uncommitted");
}

#[test]
fn bisect_follows_the_benchmark_that_got_slower() {
    let project = project("a 10\nb 10\n");
    let good = project.shell("git rev-parse HEAD");
    let mut commits = Vec::new();
    for times in ["a 10\nb 10\nc 1\n", "a 10\nb 20\n", "a 9\nb 20\n", "b 20\n"] {
        project.write("times", times);
        commits.push(project.commit());
    }
    let mut bench = project.0.bench_command();
    let found = finish(bench.current_dir(project.0.path("repo")).args([
        "bisect",
        &good,
        "--metric=time",
        "--min-time=0s",
        "--",
        "./harness",
    ]))
    .exits(0);
    assert_eq!(found.stdout.lines().last(), Some(commits[1].as_str()));
}

#[test]
fn the_wall_time_of_a_harness_abstains() {
    for (script, key) in [
        ("echo 'sum  time:   [1.1 ns 1.2 ns 1.3 ns]'", "criterion"),
        ("echo 'Timer precision: 20 ns' >&2", "divan"),
        ("echo 'BenchmarkSum-2  1000  12.5 ns/op'", "go"),
        ("echo 'Name (time in us)  Min'", "pytest-benchmark"),
        ("true --benchmark_filter=x > /dev/null", "google-benchmark"),
        (
            r#"echo '{"benchmark": "a", "metric": "time", "value": 1}' > $BENCH_REPORT"#,
            "`time`",
        ),
        ("echo 'Running 1s test @ http://localhost'", "`extract`"),
    ] {
        let ratio = gate(
            "ratio",
            "a",
            "metric = 'wall'\nbaseline = 'b'\nat_most = 1e6",
        );
        let spec = |keys| {
            format!(
                "protocol.min_time = '0s'\nsubject.b.command = ['true']\n[subject.a]\nshell = '''{script} '''\n{keys}\n{ratio}"
            )
        };
        let sandbox = Sandbox::with_spec(&spec(""));
        let bundle = sandbox.bundle();
        assert_has(
            &finding(&sandbox.verdict(&bundle, "abstain"), "ratio")["advice"],
            key,
        );
        assert_eq!(bundle.samples().len(), 4, "it stops at once");
        let sandbox = Sandbox::with_spec(&spec("harness = 'none'"));
        sandbox.verdict(&sandbox.bundle(), "pass");
    }
}

#[test]
fn keys_that_do_not_fit_are_refused() {
    for (keys, metric, message) in [
        ("harness = 'criterion'", "wall", "use `time`"),
        ("harness = 'critrion'", "time", "did you mean `criterion`"),
        ("harness = 'google-benchmark'", "time", "needs its program"),
        (
            "harness = 'go'\nstdin = 'x'",
            "time",
            "does not go with a harness",
        ),
        ("command = ['true']", "server.cpu", "needs a `server`"),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "[subject.a]\n{keys}\n{}",
            gate(
                "limit",
                "a",
                &format!("metric = '{metric}'\nat_most = '1s'")
            )
        ));
        sandbox
            .runner(&["check", "spec.toml"])
            .exits(2)
            .says(message);
    }
}
