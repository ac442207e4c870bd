//! The supervisor: each of these has bitten users of other harnesses.

use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{
    Bundle, RUNNER, Sandbox, assert_has, eventually, finding, finish, gate, number,
};

const MIB: u64 = 1 << 20;

/// One run of each subject.
fn once(subjects: &str) -> Sandbox {
    Sandbox::with_spec(&format!(
        "[protocol]\nwarmups = 0\nsamples = 1\norder = 'alternating'\ntimeout = '60s'\n{subjects}\n"
    ))
}

/// Builds `hold MIB MILLISECONDS [PROGRAM ARGS]`, which touches that much memory, waits, and then
/// becomes PROGRAM.
fn build_hold(sandbox: &Sandbox) {
    let source = "#include <stdlib.h>\n#include <unistd.h>\n int main(int n, char **v) { size_t size = atol(v[1]) << 20;
        volatile char *p = malloc(size); for (size_t i = 0; i < size; i += 4096) p[i] = 1;
        usleep(atoi(v[2]) * 1000); return n > 3 ? execv(v[3], v + 3) : 0; }";
    sandbox.write("hold.c", source);
    sandbox.shell("cc -o hold hold.c");
}

#[test]
fn peak_memory_belongs_to_that_run() {
    let sandbox =
        once("[subject.big]\ncommand = ['./hold', '200', '0']\n[subject.tiny]\ncommand = ['true']");
    build_hold(&sandbox);
    // The runner's own high-water mark is then 1 GiB.
    let run = finish(
        sandbox
            .command("./hold")
            .args(["1024", "0", RUNNER, "spec.toml"]),
    )
    .exits(0);
    let bundle = Bundle(sandbox.path(run.stdout.trim()));
    let [big, tiny] = ["big", "tiny"].map(|name| number(&bundle.sample_of(name)["peak_rss_bytes"]));
    assert!(
        (200 * MIB..210 * MIB).contains(&big) && tiny <= 4 * MIB,
        "{big} {tiny}"
    );
}

#[test]
fn children_that_hold_memory_at_once_are_added_up() {
    let limit = gate("limit", "pair", "metric = 'peak_rss'\nat_most = '100MiB'");
    let subjects = "[subject.pair]\nshell = './hold 60 1500 & ./hold 60 1500; wait'\n[subject.in_turn]\nshell = './hold 60 100; ./hold 60 100; true'";
    let sandbox = once(&format!("{subjects}\n{limit}"));
    build_hold(&sandbox);
    let bundle = sandbox.bundle();
    sandbox.verdict(&bundle, "fail");
    assert_eq!(bundle.sample_of("pair")["peak_rss_method"], "sampled-tree");
    assert!(number(&bundle.sample_of("in_turn")["peak_rss_bytes"]) < 80 * MIB);
}

#[test]
fn a_timeout_kills_the_whole_tree_and_is_a_row() {
    let script = r#"trap "" TERM; echo run >> runs; setsid bash -c "echo \$\$ > escaped; exec sleep 600" & sleep 600"#;
    let ratio = gate(
        "ratio",
        "slow",
        "baseline = 'quick'\nmetric = 'wall'\nat_most = 1e9",
    );
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\ntimeout = '2 s'\n[subject.slow]\nshell = '{script}'\n[subject.quick]\ncommand = ['true']\n{ratio}"
    ));
    let bundle = sandbox.bundle();
    assert_eq!(
        (
            &bundle.sample_of("slow")["outcome"],
            sandbox.read("runs").as_str()
        ),
        (&json!("timeout"), "run\n")
    );
    assert!(!sandbox.is_alive("escaped"));
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "fail"), "ratio")["value"],
        Value::Null
    );
}

#[test]
fn a_process_left_behind_is_not_a_fast_run() {
    let subjects = "[subject.holds_pipe]\nshell = 'sleep 600 & echo $! > left'\n[subject.quiet]\nshell = 'setsid sleep 600 >&- 2>&- &'";
    let sandbox = once(&format!(
        "{subjects}\n{}",
        gate("succeeds", "holds_pipe", "")
    ));
    let bundle = sandbox.bundle();
    assert!(
        bundle
            .samples()
            .iter()
            .all(|sample| sample["outcome"] == "leaked-process")
    );
    assert!(!sandbox.is_alive("left"));
    sandbox.verdict(&bundle, "fail");
}

#[test]
fn floods_of_output_and_unread_input_neither_hang_nor_use_memory() {
    let sandbox = once(
        "[subject.flood]\nshell = 'head -c 100M /dev/zero >&2; head -c 100M /dev/zero'
         [subject.deaf]\ncommand = ['true']\nstdin = 'big'
         [subject.reader]\ncommand = ['cksum']\nstdin = 'big'
         [subject.piped]\nshell = '[ -p /dev/stdout ] && [ -p /dev/stderr ] && [ -p /dev/stdin ] && head -c 1 >&2'\nstdin = 'big'
         [subject.runner]\nshell = 'grep VmHWM /proc/$(cut -d \" \" -f 4 /proc/$PPID/stat)/status > runner-peak'",
    );
    sandbox.write("big", vec![b'x'; 20 << 20]);
    let bundle = sandbox.bundle();
    assert!(
        bundle
            .samples()
            .iter()
            .all(|sample| sample["outcome"] == "ok")
    );
    let flood = bundle.sample_of("flood");
    assert_eq!(
        [
            number(&flood["stdout_bytes"]),
            number(&flood["stderr_bytes"])
        ],
        [100 * MIB; 2]
    );
    assert_eq!(
        flood["stdout_sha256"],
        sandbox.shell("head -c 100M /dev/zero | sha256sum")[..64]
    );
    let consumed =
        ["deaf", "reader", "piped"].map(|name| bundle.sample_of(name)["stdin_consumed"].clone());
    assert_eq!(consumed, [false, true, false]);
    assert!((20 * MIB..21 * MIB).contains(&number(&bundle.sample_of("reader")["read_bytes"])));
    // A child starts with its helper's high-water mark, so this shows that the helper stayed small.
    assert!(number(&bundle.sample_of("deaf")["peak_rss_bytes"]) <= 4 * MIB);
    let runner_kib: u64 = sandbox
        .read("runner-peak")
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert!(runner_kib < 32 << 10, "{runner_kib}");
}

fn start_stuck_run() -> (Sandbox, Child) {
    let subject =
        "[subject.a]\nshell = 'if [ -e once ]; then echo $$ > child; sleep 600; fi; touch once'
                   setup = 'sleep 600 & echo $! > server'\ncleanup = 'touch cleaned'";
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nwarmups = 0\n{subject}\n{}",
        gate("succeeds", "a", "")
    ));
    let runner = sandbox
        .run_command(&[])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    sandbox.wait_for("child");
    (sandbox, runner)
}

#[test]
fn an_interrupt_cleans_up_and_seals_a_bundle_that_cannot_pass() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let (sandbox, runner) = start_stuck_run();
        kill(Pid::from_raw(runner.id() as i32), signal).unwrap();
        let output = runner.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert!(
            sandbox.path("cleaned").exists()
                && !sandbox.is_alive("child")
                && !sandbox.is_alive("server")
        );
        let bundle = Bundle(String::from_utf8(output.stdout).unwrap().trim().into());
        assert_eq!(bundle.samples().len(), 1);
        assert_has(
            &sandbox.verdict(&bundle, "abstain")["reservations"],
            "incomplete",
        );
    }
}

#[test]
fn a_hang_up_interrupts_the_run_unless_it_is_under_nohup() {
    let sandbox =
        once("[subject.a]\nshell = 'kill -HUP $(cut -d \" \" -f 4 /proc/$PPID/stat); sleep 0.5'");
    finish(
        sandbox
            .command("env")
            .args(["--default-signal=HUP", RUNNER, "spec.toml"]),
    )
    .exits(130);
    finish(sandbox.command("nohup").args([RUNNER, "spec.toml"])).exits(0);
}

#[test]
fn after_sigkill_no_child_lives_and_the_bundle_is_rejected() {
    let (sandbox, mut runner) = start_stuck_run();
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert!(eventually(
        || !sandbox.is_alive("child") && !sandbox.is_alive("server")
    ));
    let bundle = Bundle(sandbox.path(sandbox.shell("ls -d evidence/*-nogit").trim()));
    sandbox.rejects(&bundle, "unsealed", &["SHA256SUMS", "killed"]);
}

#[test]
fn an_executable_that_changes_rejects_the_bundle_even_if_it_changes_back() {
    for (subject, change) in [
        ("command = ['./prog']", "echo >> prog"),
        ("shell = 'true | X=1 ./prog'", "echo >> prog"),
        (
            "shell = './prog | cat'",
            "cp prog kept; echo >> prog; cat kept > prog",
        ),
    ] {
        let sandbox = once(&format!("[subject.a]\n{subject}\nprepare = '{change}'"));
        sandbox.shell("printf '#!/bin/sh\\n' > prog; chmod +x prog");
        sandbox.rejects(&sandbox.bundle(), "executable-changed", &["./prog"]);
    }
}

#[test]
fn the_same_program_twice_or_different_output_gets_a_note() {
    let notes = |a: &str, b: &str| {
        let ratio = gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'wall'\nat_most = 1e9\nconfidence = 'none'",
        );
        let sandbox = once(&format!("[subject.a]\n{a}\n[subject.b]\n{b}\n{ratio}"));
        sandbox.shell("cp /bin/echo copy");
        sandbox.verdict(&sandbox.bundle(), "pass")["notes"].clone()
    };
    assert_has(
        &notes("command = ['/bin/echo', 'x']", "command = ['./copy', 'x']"),
        "the same program",
    );
    assert_has(
        &notes("command = ['echo', 'x']", "command = ['echo', 'y']"),
        "different output",
    );
    assert_eq!(
        notes(
            "command = ['echo', 'x']",
            "command = ['echo', 'x']\nenv.A = 1"
        ),
        json!([])
    );
}

#[test]
fn a_matrix_value_reaches_the_command_as_text() {
    let values = [
        "a b",
        "$(touch hacked)",
        "{other}",
        "it's \"quoted\" `x` \\ *",
        "",
        "two\nlines",
    ];
    let sandbox = once(&format!(
        r#"[matrix]
        v = {}
        other = [1.50]
        [subject.argv]
        command = ['bash', '-c', 'printf "%s|" "$1" >> argv', '-', '{{v}}']
        [subject.shell]
        shell = '''printf '%s|' {{v}} "<{{v}}>" '<{{v}}>' "$(printf %s '{{v}}')" >> shell  # it's {{v}}'''
        [subject.plain]
        shell = "echo {{other}} {{{{other}}}} ${{other:-unset}} | awk '{{print}}' > plain""#,
        json!(values)
    ));
    sandbox.bundle();
    assert_eq!(
        sandbox.read("argv"),
        values.map(|value| format!("{value}|")).concat()
    );
    assert_eq!(
        sandbox.read("shell"),
        values
            .map(|value| format!("{value}|<{value}>|<{value}>|{value}|"))
            .concat()
    );
    assert_eq!(sandbox.read("plain"), "1.50 {other} unset\n");
    assert!(!sandbox.path("hacked").exists());
}

#[test]
fn a_failed_run_shows_its_status_and_the_end_of_its_stderr() {
    let sandbox = once(&format!(
        "[subject.a]\nshell = '(seq 100000 >&2; echo $((6*7))oops >&2; exit 7) | cat'\n{}",
        gate("succeeds", "a", "")
    ));
    let bundle = sandbox
        .run(&[])
        .exits(0)
        .says("exited with status 7")
        .says("100000\n42oops")
        .bundle();
    sandbox
        .admit(&bundle, &[])
        .exits(1)
        .says("exited with status 7");
    assert!(sandbox.shell("cat evidence/*.logs/*").contains("42oops"));
    assert!(
        bundle
            .names()
            .iter()
            .all(|name| !bundle.text(name).contains("42oops"))
    );
}

#[test]
fn a_missing_program_or_a_failed_setup_stops_the_run_before_any_sample() {
    let first = "[subject.first]\ncommand = ['touch', 'ran']\ncleanup = 'touch cleaned'";
    let pin = format!("command = ['true']\nsha256 = '{}'", "A".repeat(64));
    let cases = [
        (
            "command = ['./never-built']\nsetup = 'true'",
            2,
            "no program `./never-built`",
        ),
        (
            "command = ['true']\nsetup = 'echo no compiler; exit 3'",
            1,
            "no compiler",
        ),
        (
            "command = ['true']\nstdin = 'absent'",
            2,
            "absent, is not a file",
        ),
        ("command = ['true']\nstdin = '.'", 2, "is not a file"),
        (&pin, 2, "not the one that `sha256` pins"),
    ];
    for (second, code, message) in cases {
        let sandbox = once(&format!("{first}\n[subject.second]\n{second}"));
        let stopped = sandbox.run(&[]).exits(code).says(message);
        assert!(if code == 2 {
            stopped.stdout.is_empty()
        } else {
            stopped.bundle().samples().is_empty()
        });
        assert!(sandbox.path("cleaned").exists() && !sandbox.path("ran").exists());
    }
}

#[test]
fn a_pin_holds_for_each_cell_that_finds_its_program_by_path() {
    let pin = bench_format::digest::Digest::of(b"#!/bin/sh\n");
    let sandbox = once(&format!(
        "[matrix]\nd = ['a', 'b']\n[subject.s]\ncommand = ['tool']\nenv.PATH = '{{work}}/../../{{d}}'\nsha256 = '{pin}'"
    ));
    sandbox.shell("mkdir a b; echo '#!/bin/sh' | tee a/tool > b/tool; chmod +x ?/tool");
    sandbox.run(&["--work-dir", "."]).exits(0);
    sandbox.shell("echo true >> b/tool");
    sandbox
        .run(&["--work-dir", "."])
        .exits(2)
        .says("not the one that `sha256` pins");
}

#[test]
fn other_users_cannot_read_the_work_folder() {
    let sandbox =
        Sandbox::with_spec("[subject.a]\nshell = 'stat -c %a {work}/.. > mode'\nsamples = 1\n");
    sandbox.bundle();
    assert_eq!(sandbox.read("mode"), "700\n");
}

#[test]
fn a_spec_folder_that_vanishes_is_named_as_the_cause() {
    let sandbox = Sandbox::with_spec("[subject.a]\nshell = 'rm -r ../gone'\n");
    sandbox.shell("mkdir gone; mv spec.toml gone");
    sandbox.runner(&["gone/spec.toml"]).says("cannot enter /");
}
