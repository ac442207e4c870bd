//! What the runner must notice, so that a figure that is of something else does not pass.

use crate::support::{Sandbox, assert_has, finding, gate};

#[test]
fn a_server_from_any_hook_hides_its_cpu_and_memory() {
    let gates = gate("limit", "client", "metric = 'peak_rss'\nat_most = '1GB'")
        + &gate("succeeds", "client", "");
    for (hooks, result) in [
        ("setup = 'sleep 60 &'", "abstain"),
        ("prepare = 'sleep 60 &'", "abstain"),
        (
            "[subject.other]\ncommand = ['true']\nsetup = 'setsid sleep 60 &'",
            "abstain",
        ),
        (
            "setup = 'sleep 60 & echo $! > pid'\nprepare = 'kill $(cat pid); until ! ps -o stat= $(cat pid) | grep -v Z; do :; done'",
            "pass",
        ),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "[protocol]\nwarmups = 0\nsamples = 1\n[subject.client]\ncommand = ['true']\n{hooks}\n{gates}"
        ));
        let verdict = sandbox.verdict(&sandbox.bundle(), result);
        assert_eq!(finding(&verdict, "succeeds")["result"], "pass");
    }
}

#[test]
fn memory_below_the_floor_is_no_baseline() {
    let subjects = "subject.a.command = ['./tiny']\nsubject.b.command = ['./tiny']\n";
    let sandbox = Sandbox::with_spec(&format!(
        "{subjects}{}",
        gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'peak_rss'\nat_most = 2"
        )
    ));
    sandbox.shell("echo 'int main() { return 0; }' | cc -static -x c -o tiny -");
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain"),
        "less memory than can be measured",
    );
}

#[test]
fn the_run_for_iterations_must_print_what_the_sample_did() {
    let report = r#"echo "{\"metric\": \"ns\", \"value\": 1}" > $BENCH_REPORT"#;
    for (work, conclusion) in [
        ("echo done", "pass"),
        ("[ $BENCH_ITERATIONS ] || echo done", "fail"),
    ] {
        let subject =
            format!("[subject.a]\nshell = '{work}; {report}'\niterations = 3\nsamples = 1\n");
        let sandbox = Sandbox::with_spec(&format!(
            "{subject}{}",
            gate("limit", "a", "metric = 'reported.ns'\nat_most = 5")
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_claimed_toolchain_must_be_the_one_that_each_subject_finds() {
    for (keys, conclusion) in [
        ("env.OTHER = 'x'", "pass"),
        ("env.CHANNEL = 'nightly'", "abstain"),
        ("folder = 'old'", "abstain"),
    ] {
        let claim =
            "claim.toolchain = { command = 'echo ${CHANNEL:-$(cat version)}', version = 'stable' }";
        let sandbox = Sandbox::with_spec(&format!(
            "{claim}\n[subject.a]\ncommand = ['true']\n{keys}\n{}",
            gate("succeeds", "a", "")
        ));
        sandbox.write("version", "stable");
        sandbox.write("old/version", "beta");
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn shards_without_a_clean_checkout_must_have_had_the_same_sources() {
    for (between, code) in [
        ("echo > notes.txt", 0),
        ("echo 'exit 0' > test.sh", 3),
        ("echo 2 > settings", 3),
        ("echo > patch.py", 3),
    ] {
        let subject =
            "matrix.n = [1, 2]\n[subject.a]\nshell = '. ./test.sh; echo {n} >> log'\nsamples = 1\n";
        let sandbox = Sandbox::with_spec(&format!("{subject}{}", gate("succeeds", "a", "")));
        sandbox.shell("echo true > test.sh; echo 1 > settings");
        let first = sandbox.run(&["--shard", "1/2"]).exits(0).bundle();
        sandbox.shell(between);
        let second = sandbox.run(&["--shard", "2/2"]).exits(0).bundle();
        sandbox
            .admit(&first, &[second.0.to_str().unwrap()])
            .exits(code);
    }
}
