//! `instructions`, counted by the real Valgrind.

use serde_json::Value;

use crate::support::{Sandbox, assert_has, finding, finish, gate};

/// Works for as many steps as its first argument says, and then does what its second says.
const WORKER: &str = r#"
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(long steps) { for (volatile long step = 0; step < steps; step++) {} }
int main(int count, char **args) {
    char *again[] = { args[0], "1000000", "n", 0 };
    work(atol(args[1]));
    switch (args[2][0]) {
    case 'e': execv(args[0], again);
    case 'r': syscall(SYS_execve, args[0], again, 0);
    case 'f': if (!fork()) work(1000000); break;
    case 's': posix_spawn(0, args[0], 0, 0, again, 0); break;
    case 'k': if (!(count = fork())) pause(); usleep(100000); kill(count, SIGKILL); break;
    }
    wait(0);
}"#;

fn with_worker(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(body);
    sandbox.write("worker.c", WORKER);
    sandbox.shell("cc -O1 -w -static -o worker worker.c");
    sandbox
}

fn against_baseline(subject: &str) -> String {
    let gate = gate(
        "ratio",
        "a",
        "baseline = 'b'\nmetric = 'instructions'\nat_most = 1.001",
    );
    format!("[subject.a]\n{subject}\n[subject.b]\ncommand = ['./worker', '2000000', 'n']\n{gate}")
}

fn value(verdict: &Value) -> f64 {
    finding(verdict, "ratio")["value"]["display"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn three_in_a_thousand_fail_and_the_function_is_named() {
    let sandbox = with_worker(&against_baseline("command = ['./worker', '2006000', 'n']"));
    let bundle = sandbox.bundle();
    let verdict = sandbox.verdict(&bundle, "fail");
    assert_eq!(value(&verdict), 1.003);
    assert_eq!(
        finding(&verdict, "ratio")["functions"][0]["function"],
        "work"
    );
    sandbox
        .admit(&bundle, &[])
        .says("+0.30% in every round")
        .says("  work\n")
        .says("cache misses");
    sandbox
        .admitter(&["report", bundle.0.to_str().unwrap(), "--html", "page.html"])
        .exits(1);
    assert!(sandbox.read("page.html").contains("<code>work</code>"));
}

#[test]
fn the_size_of_the_environment_does_not_count() {
    let variables: String = (0..50)
        .map(|number| format!("env.VARIABLE_{number} = 'value'\n"))
        .collect();
    let sandbox = with_worker(
        &against_baseline(&format!("command = ['./worker', '100', 'n']\n{variables}"))
            .replace("2000000", "100")
            .replace("1.001", "1.03"),
    );
    assert!((0.97..1.03).contains(&value(&sandbox.verdict(&sandbox.bundle(), "pass"))));
}

#[test]
fn work_before_an_exec_or_a_fork_counts_once() {
    for then in ["exec", "fork", "spawn"] {
        let body = against_baseline(&format!("command = ['./worker', '1000000', '{then}']"));
        let sandbox = with_worker(&format!(
            "protocol.samples = 2\n{}",
            body.replace("1.001", "1.01")
        ));
        assert!(
            value(&sandbox.verdict(&sandbox.bundle(), "pass")) >= 1.0,
            "{then}"
        );
    }
}

#[test]
fn counts_that_are_lost_never_pass() {
    for (then, cause) in [("raw", "replaced itself"), ("kill", "was killed")] {
        let sandbox = with_worker(&against_baseline(&format!(
            "command = ['./worker', '5000000', '{then}']"
        )));
        let bundle = sandbox.run(&[]).exits(0).says(cause).bundle();
        assert_has(
            &sandbox.verdict(&bundle, "abstain"),
            "some run has no instructions",
        );
    }
}

#[test]
fn without_valgrind_it_says_how_to_install_it() {
    let sandbox = Sandbox::with_spec(&against_baseline("command = ['x']"));
    finish(sandbox.run_command(&[]).env("PATH", ""))
        .exits(2)
        .says("apt install valgrind");
}
