//! Phases, identities, and the runner's own phases.

use serde_json::json;

use crate::support::{Finished, Sandbox, assert_has, gate, number};

pub const SEQUENTIAL: &str = "protocol.order = 'sequential'\n";

#[test]
fn a_phase_must_have_the_input_of_another() {
    for (change, conclusion) in [
        ("echo x > b/.git", "pass"),
        ("echo x > b/.hidden", "fail"),
        ("rm b/f", "fail"),
        ("echo x > lib/g", "fail"),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "{SEQUENTIAL}[subject.first]\nshell = 'cp -R a b; {change}'\ninput = 'a'\n\
             [subject.again]\ncommand = ['true']\ninput = 'b'\nsame_input_as = 'first'\n{}",
            gate("succeeds", "again", "")
        ));
        sandbox.write("a/f", "source");
        sandbox.shell("mkdir lib; touch lib/g; ln -s ../lib gone a; ln -s . a/loop");
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_phase_logs_both_streams_and_a_failure_prints_the_end() {
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}subject.quiet.command = ['true']\nsubject.loud.shell = 'seq 100000; sleep 0.1; echo oops >&2; exit 3'"
    ));
    let finished = sandbox.run(&[]).exits(0).says("99999\n100000\noops");
    assert!(
        (64 << 10..66 << 10).contains(&finished.stderr.len()),
        "{}",
        finished.stderr.len()
    );
    let log = |cell| {
        std::fs::read_to_string(format!("{}.logs/cell-{cell}.log", finished.stdout.trim())).unwrap()
    };
    assert_eq!(log(0), "== quiet, round 1\n");
    assert!(log(1).contains(&sandbox.shell("seq 100000")));
}

#[test]
fn a_claim_can_demand_a_release_a_toolchain_and_no_virtual_machine() {
    let pin = bench_format::digest::Digest::of(b"release");
    let sandbox = Sandbox::with_spec(&format!(
        "subject.a.command = ['true']\n[claim]\nno_vm = true\nrelease = {{ path = 'tool.tar', sha256 = '{pin}' }}\n\
         toolchain = {{ command = ['cat', 'version'], version = 'cc 1.9' }}\n{}",
        gate("succeeds", "a", "")
    ));
    let on = |kind: serde_json::Value| {
        sandbox.forge(&sandbox.bundle(), |copy| {
            copy.edit_run(|run| run["host"]["virtualisation"] = kind)
        })
    };
    let unmet = |kind, why| assert_has(&sandbox.verdict(&on(kind), "abstain")["reservations"], why);
    unmet("none".into(), "tool.tar was not there");
    sandbox.write("tool.tar", "other");
    unmet("none".into(), "not the pinned one");
    sandbox.write("tool.tar", "release");
    unmet("none".into(), "command failed");
    sandbox.write("version", "cc 1.95 (2027)");
    unmet("none".into(), "not `cc 1.9`");
    sandbox.write("version", "cc 1.9 (2027)");
    unmet("vm+container".into(), "is a virtual machine");
    unmet(json!(null), "may be a virtual machine");
    sandbox.verdict(&on("container".into()), "pass");
}

#[test]
fn the_runner_keeps_its_own_phases_even_when_it_fails() {
    let phases = |finished: Finished| -> Vec<_> {
        let run = finished.bundle().run();
        let shown = |phase: &serde_json::Value| {
            format!("{} {}", phase["name"].as_str().unwrap(), phase["finished"])
        };
        run["phases"]
            .as_array()
            .unwrap()
            .iter()
            .map(shown)
            .collect()
    };
    let sound = Sandbox::with_spec("subject.a.command = ['true']")
        .run(&[])
        .exits(0)
        .says(", clean-up ");
    assert_eq!(sound.stdout.lines().count(), 1);
    let sandbox =
        Sandbox::with_spec("subject.a = { command = ['true'], setup = 'sleep 0.2; false' }");
    let failed = sandbox.run(&[]).exits(1).says("(unfinished)");
    assert!(number(&failed.bundle().run()["phases"][1]["wall_ns"]) >= 200_000_000);
    assert_has(
        &sandbox.verdict(&failed.bundle(), "abstain"),
        "failed in its set-up",
    );
    assert_eq!(
        phases(failed),
        [
            "pinning true",
            "set-up false",
            "clean-up true",
            "sealing true"
        ]
    );

    let pin = "0".repeat(64);
    let sandbox = Sandbox::with_spec(&format!(
        "subject.a.command = ['true']\ncorpus.c = {{ generate.command = 'false {{output}}', sha256 = '{pin}' }}"
    ));
    sandbox.run(&[]).exits(1);
    assert!(
        sandbox
            .shell("cat evidence/*.logs/phases.json")
            .contains("pinning")
    );
}
