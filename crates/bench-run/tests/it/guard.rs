//! `[guard]`: each launch by a run's own processes, and no other.

use std::process::Command;

use serde_json::json;

use crate::phases::SEQUENTIAL;
use crate::support::{Finished, RUNNER, Sandbox, assert_has, finding, finish, gate};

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
        json!([{ "program": "builder", "recorded": true, "real_files": 1 }])
    );
    assert!(
        bundle
            .samples()
            .iter()
            .all(|sample| sample["warmup"] == false)
    );
    let forged = sandbox.forge(&bundle, |copy| {
        copy.edit_run(|run| run["probes"][0]["recorded"] = false.into())
    });
    sandbox.rejects(&forged, "guard-unprobed", &["builder"]);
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
        ("shell = '$PWD/bin/builder'", "bin/builder)"),
        ("shell = 'cp bin/builder copy; ./copy'", "copy)"),
        (
            "shell = 'sh -e bin/builder'",
            "guard: sh -e bin/builder (this launches `builder`",
        ),
        ("shell = 'sh < bin/builder'", "bin/builder)"),
        (
            "shell = 'echo true > builder; chmod +x builder; ./builder'",
            "guard: builder",
        ),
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
        sandbox.shell("for v in a b; do mkdir -p tools/$v; cp /bin/pwd tools/$v/gen; done");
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
fn a_stranger_or_a_mere_reading_trips_nothing() {
    let sandbox = Sandbox::with_spec(&format!(
        "guard.forbid = ['bin/builder']\n[subject.a]\nsamples = 1\nwarmups = 0\n\
         shell = 'cat bin/builder; cp bin/builder copy; echo > began; until [ -e launched ]; do sleep 0.01; done'\n{}",
        gate("succeeds", "a", "")
    ));
    sandbox.shell(
        "mkdir bin; printf '#!/bin/sh\\necho > launched\\n' > bin/builder; chmod +x bin/builder",
    );
    let finished = std::thread::scope(|scope| {
        let run = scope.spawn(|| sandbox.run(&[]));
        sandbox.wait_for("began");
        sandbox.shell("bin/builder");
        run.join().unwrap()
    });
    sandbox.verdict(&finished.exits(0).bundle(), "pass");
}

#[test]
fn a_native_program_is_known_however_it_is_launched() {
    let by_descriptor = r#"#include <fcntl.h>
        #include <unistd.h>
        int main(int count, char **argv, char **envp) { return fexecve(open(argv[1], O_RDONLY), argv + 1, envp); }"#;
    for launch in [
        "{work}/renamed",
        "$(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*') {work}/renamed",
        "./by-descriptor {work}/renamed",
        "exec 7< {work}/renamed; rm {work}/renamed; /dev/fd/7",
        "cd {work}; (setsid ./renamed)",
        "echo '#!'{work}/renamed > script; chmod +x script; ./script",
        "echo > {work}/request; cat {work}/reply",
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "guard.forbid = ['./tool']\n[subject.a]\nshell = '''{launch} || true'''\nwarmups = 0\nsamples = 1\n\
             setup = 'mv tool {{work}}/renamed; cd {{work}}; mkfifo request reply; (read < request; ./renamed; echo > reply) &'\n{}",
            gate("succeeds", "a", "")
        ));
        sandbox.write("by-descriptor.c", by_descriptor);
        sandbox.shell("cc -o by-descriptor by-descriptor.c; echo 'int main() { return 0; }' | cc -x c -o tool -");
        assert_eq!(
            sandbox.bundle().sample_of("a")["outcome"],
            "guard-tripped",
            "{launch}"
        );
    }
}

#[test]
fn a_script_is_known_under_the_name_of_its_module() {
    for launch in [
        "python3 -m tools.gen",
        "python3 -mtools.gen",
        "node tools/gen",
        "awk -f tools/gen.py",
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "guard.forbid = ['tools/gen.py']\nsubject.a.shell = 'bin/{launch}'"
        ));
        sandbox.shell("mkdir bin tools; echo work | tee tools/gen.py > tools/gen.js; for name in python3 node awk; do cp /bin/true bin/$name; done");
        assert_eq!(
            sandbox.bundle().sample_of("a")["outcome"],
            "guard-tripped",
            "{launch}"
        );
    }
}

#[test]
fn one_name_of_a_multi_call_program_leaves_the_others_free() {
    for (launch, conclusion) in [("bin/rustc", "pass"), ("bin/cargo", "fail")] {
        let sandbox = Sandbox::with_spec(&format!(
            "guard.forbid = ['bin/cargo']\nsubject.a.command = ['{launch}']\n{}",
            gate("succeeds", "a", "")
        ));
        sandbox.shell("mkdir bin; cd bin; echo '#!/bin/sh' > rustup; chmod +x rustup; ln rustup cargo; ln -s rustup rustc");
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_program_that_exists_nowhere_guards_nothing() {
    let sandbox = Sandbox::with_spec(&format!(
        "guard.forbid = ['crago']\nsubject.a.command = ['true']\n{}",
        gate("succeeds", "a", "")
    ));
    let bundle = sandbox
        .run(&[])
        .says("`crago`, which is not found")
        .bundle();
    assert_has(
        &sandbox.verdict(&bundle, "abstain")["reservations"],
        "found nowhere",
    );
}

#[test]
fn gates_cannot_leave_out_a_tripped_guard() {
    let other = "\n[[gate]]\nid = 'first'\nkind = 'succeeds'\nsubject = 'first'";
    let (sandbox, finished) = guarded(&format!("shell = 'builder || true'{other}"));
    sandbox
        .admit(&finished.bundle(), &["--gates", "first"])
        .exits(3)
        .says("guard-tripped");
}

/// A process can have only one notifier, so the kernel refuses a guard within a guard.
#[test]
fn where_the_kernel_refuses_the_guard_abstains() {
    let inner = Sandbox::with_spec(&format!(
        "guard.forbid = ['sort']\nsubject.a.shell = 'sort'\n{}",
        gate("succeeds", "a", "")
    ));
    let outer = Sandbox::with_spec(&format!(
        "guard.forbid = ['tac']\n[subject.a]\nwarmups = 0\nsamples = 1\nfolder = {:?}\nshell = '{RUNNER} spec.toml > path 2> said'",
        inner.path("")
    ));
    outer.bundle();
    assert!(inner.read("said").contains("will abstain"));
    let verdict = inner
        .admitter(&[inner.read("path").trim(), "--format", "json"])
        .exits(3)
        .json();
    assert_eq!(finding(&verdict, "succeeds")["result"], "abstain");
    assert_has(&verdict["reservations"], "would not show the guard");
}

#[test]
fn the_guard_needs_no_privilege() {
    let sandbox = Sandbox::with_spec(&format!(
        "guard.forbid = ['sort']\nsubject.a.shell = 'sort || true'\n{}",
        gate("succeeds", "a", "")
    ));
    let mut runner = Command::new(RUNNER);
    if sandbox.shell("id -u") == "0\n" {
        runner = Command::new("setpriv");
        runner.args(["--bounding-set=-all", "--inh-caps=-all", RUNNER]);
    }
    finish(runner.arg("spec.toml").current_dir(sandbox.path("")))
        .exits(0)
        .says("guard: sort");
}
