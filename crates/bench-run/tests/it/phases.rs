//! Phases, guards, the growth of a store, identities, and the runner's own phases.

use serde_json::json;

use crate::support::{Finished, Sandbox, assert_has, finding, finish, gate, number};

const SEQUENTIAL: &str = "protocol.order = 'sequential'\n";

/// `builder` is a program of this sandbox's own, so that no other test can trip the guard.
fn guarded(warm: &str) -> (Sandbox, Finished) {
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}guard.forbid = ['builder']\n[subject.first]\nshell = 'builder'\nallow = ['builder']\n\
         [subject.warm]\n{warm}\n[subject.later]\ncommand = ['true']\n{}",
        gate("succeeds", "warm", "")
    ));
    sandbox
        .shell("mkdir bin; printf '#!/bin/sh\\necho built >> builds\\n' > bin/builder; chmod +x bin/builder");
    let path = format!(
        "{}:{}",
        sandbox.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let finished = finish(sandbox.run_command(&[]).env("PATH", path)).exits(0);
    (sandbox, finished)
}

#[test]
fn a_phase_that_keeps_to_the_guard_passes_and_the_probe_is_demanded() {
    let (sandbox, finished) = guarded("command = ['true']\nsamples = 3");
    let bundle = finished.bundle();
    sandbox.verdict(&bundle, "pass");
    assert_eq!(sandbox.read("builds"), "built\n");
    assert_eq!(
        bundle.run()["probes"],
        json!([{ "program": "builder", "exit_code": 97, "recorded": true, "real_files": 1, "opens_noticed": 1 }])
    );
    assert!(
        bundle
            .samples()
            .iter()
            .all(|sample| sample["warmup"] == false)
    );
    for (key, value) in [
        ("exit_code", json!(0)),
        ("recorded", json!(false)),
        ("opens_noticed", json!(0)),
    ] {
        let forged = sandbox.forge(&bundle, |copy| {
            copy.edit_run(|run| run["probes"][0][key] = value)
        });
        sandbox.rejects(&forged, "guard-unprobed", &["builder"]);
    }
    let forged = sandbox.forge(&bundle, |copy| {
        copy.edit_run(|run| run["probes"] = json!([]))
    });
    sandbox.rejects(&forged, "guard-unprobed", &["builder"]);
    let forged = sandbox.forge(&bundle, |copy| {
        copy.edit_samples(|samples| samples[1]["launches"] = json!({}))
    });
    sandbox.rejects(&forged, "outcome-mismatch", &["was not read"]);
    let forged = sandbox.forge(&bundle, |copy| {
        copy.edit_run(|run| run["shared_work"]["entries_at_start"] = 1.into())
    });
    sandbox.rejects(&forged, "record-mismatch", &["empty"]);
}

#[test]
fn any_launch_trips_the_guard() {
    for (warm, said) in [
        (
            "shell = 'builder --secret x || true'",
            "guard: builder --secret x",
        ),
        ("command = ['builder']", "guard: builder"),
        ("shell = '$PWD/bin/builder'", "bin/builder was opened"),
        (
            "shell = 'cp bin/builder copy; ./copy'",
            "bin/builder was opened",
        ),
        ("shell = 'builder; rm {work}/../launches-0'", "was opened"),
        (
            "shell = 'builder || true'\ninherit_env = false\nenv.PATH = '/usr/bin:/bin'",
            "guard: builder",
        ),
        (
            "prepare = 'builder || true'\ncommand = ['true']",
            "guard: builder",
        ),
    ] {
        let (sandbox, finished) = guarded(warm);
        let bundle = finished.says(said).bundle();
        assert_eq!(
            [
                &bundle.sample_of("warm")["outcome"],
                &bundle.sample_of("later")["outcome"]
            ],
            ["guard-tripped", "skipped"]
        );
        assert_has(
            finding(&sandbox.verdict(&bundle, "fail"), "succeeds"),
            "`builder` was launched",
        );
        assert!(!bundle.text("samples.jsonl").contains("secret"));
        let forged = sandbox.forge(&bundle, |copy| {
            copy.replace("samples.jsonl", "guard-tripped", "ok")
        });
        sandbox.rejects(&forged, "outcome-mismatch", &["guard-tripped"]);
    }
}

#[test]
fn the_guard_follows_placeholders_and_installs_and_passes_over_the_runner() {
    let advisory = "[[gate]]\nid = 'x'\nkind = 'succeeds'\nsubject = 'b'\nadvisory = true";
    for (forbid, keys, conclusion) in [
        (
            "tools/{v}/gen",
            "shell = '[ {v} = a ] || tools/b/gen'\n[matrix]\nv = ['a', 'b']".into(),
            "abstain",
        ),
        (
            "gen",
            "shell = '{work}/gen'\nenv.PATH = '{work}:/usr/bin:/bin'".into(),
            "abstain",
        ),
        (
            "tools/b/gen",
            format!("shell = 'tools/b/gen'\n{advisory}"),
            "abstain",
        ),
        (
            "tools/b/gen",
            "prepare = 'tools/b/gen'\ninput = 'tools'\ncommand = ['true']".into(),
            "abstain",
        ),
        (
            "tools/b/gen",
            "input = 'tools'\ncommand = ['true']".into(),
            "pass",
        ),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "{SEQUENTIAL}guard.forbid = ['{forbid}']\n[subject.a]\nshell = 'cp tools/a/gen {{work}}'\nallow = ['{forbid}']\n{}[subject.b]\n{keys}",
            gate("succeeds", "a", "")
        ));
        sandbox.shell("for v in a b; do mkdir -p tools/$v; cp /bin/true tools/$v/gen; done");
        let verdict = sandbox.verdict(&sandbox.bundle(), conclusion);
        assert_eq!(
            verdict["reservations"]
                .to_string()
                .contains("guard-tripped"),
            conclusion != "pass",
            "{keys}"
        );
    }
}

#[test]
fn a_size_that_is_taken_at_the_end_cannot_compare_phases() {
    let phase = "{ command = ['true'], storage = '{work}' }";
    let ratio = gate(
        "ratio",
        "b",
        "baseline = 'a'\nmetric = 'stored_bytes'\nat_most = 1",
    );
    Sandbox::with_spec(&format!(
        "{SEQUENTIAL}subject.a = {phase}\nsubject.b = {phase}\n{ratio}"
    ))
    .run(&[])
    .exits(2)
    .says("`physical_bytes`");
    let sparse =
        Sandbox::with_spec("subject.a = { shell = 'truncate -s 1T {work}/a', storage = '{work}' }");
    assert_eq!(
        sparse.bundle().run()["footprints"][0]["gzip_bytes"],
        json!(null)
    );
}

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
fn storage_is_counted_as_du_counts_it_before_and_after_each_run() {
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}[subject.first]\nstorage = 'store'\n\
         shell = 'mkdir store; cd store; head -c 1M /dev/urandom > a; ln a b; truncate -s 50M hole; ln -s gone link'\n\
         [subject.warm]\nstorage = 'store'\nsamples = 3\nshell = 'mktemp -p store'\n{}",
        gate("limit", "warm", "metric = 'file_count'\nat_most = 6")
    ));
    let bundle = sandbox.bundle();
    assert_eq!(bundle.run()["storage_before"][0]["file_count"], 0);
    let samples = bundle.samples();
    assert_eq!(
        samples
            .iter()
            .map(|sample| number(&sample["file_count"]))
            .collect::<Vec<_>>(),
        [4, 5, 6, 7]
    );
    assert_eq!(
        sandbox.shell("du -sB1 store"),
        format!("{}\tstore\n", samples[3]["physical_bytes"])
    );
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "fail"), "limit")["value"]["display"],
        "7"
    );
    sandbox
        .admitter(&["report", bundle.0.to_str().unwrap(), "--html", "page.html"])
        .exits(1);
    assert!(
        sandbox
            .read("page.html")
            .contains("first from run 1, warm from run 2")
    );
}

#[test]
fn a_storage_that_is_not_there_meets_no_limit() {
    let limit = gate("limit", "a", "metric = 'physical_bytes'\nat_most = '1GB'");
    let sandbox = Sandbox::with_spec(&format!(
        "subject.a = {{ command = ['true'], storage = 'typo' }}\n{limit}"
    ));
    sandbox.verdict(&sandbox.bundle(), "abstain");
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

#[test]
fn a_shared_footprint_is_refused_however_its_folder_is_spelt() {
    let refusal = |storage: &str| {
        let folder = tempfile::tempdir().unwrap();
        let spec = format!(
            "version = 1\nname = 'growth'\n[protocol]\norder = 'sequential'\n\
             [subject.first]\nshell = 'true'\nstorage = '{{work}}/store'\n\
             [subject.second]\nshell = 'true'\nstorage = '{storage}'\n\
             [[gate]]\nid = 'growth'\nkind = 'ratio'\nsubject = 'second'\nbaseline = 'first'\n\
             metric = 'stored_bytes'\nat_most = 1.1\n"
        );
        std::fs::write(folder.path().join("spec.toml"), spec).unwrap();
        let mut runner = std::process::Command::new(crate::support::RUNNER);
        let output = runner
            .arg("spec.toml")
            .current_dir(folder.path())
            .output()
            .unwrap();
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("`storage` is shared")
    };
    for storage in [
        "{work}/store",
        "{work}/store/",
        "{work}/./store",
        "{work}",
        "{work}/store/more",
    ] {
        assert!(refusal(storage), "{storage}");
    }
    assert!(!refusal("{work}/store-two"));
}
