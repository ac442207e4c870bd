//! `server` and `ready`. `.ci/checks` tries Redis and nginx.

use crate::project::Project;
use crate::support::{Sandbox, assert_has, finding, gate, number};

/// It holds `MIB` for each request, and answers with `COST`.
const SERVER: &str = r#"import os, socket, sys, time
COST = 100
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open(os.environ.get("PID_FILE", os.devnull), "w").write(str(os.getpid()))
while True:
    with listener.accept()[0] as client:
        request = client.recv(99).strip()
        if request == b"die":
            client.sendall(b"cost 1\n")
            os._exit(0)
        if request:
            held = b"x" * (int(request) << 20)
            del held
            until = time.process_time() + 0.02
            while time.process_time() < until: pass
            client.sendall(b"cost %d\n" % COST)
"#;

fn asking(request: &str) -> String {
    format!("shell = 'exec 3<>/dev/tcp/127.0.0.1/{{port}}; echo {request} >&3; cat <&3'\n")
}

fn sandbox(keys: &str, gates: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\nsamples = 2\nenv.PID_FILE = 'pid'\n{keys}\n{gates}"
    ));
    sandbox.write("server.py", SERVER);
    sandbox
}

const START: &str = "server = ['python3', 'server.py', '{port}']\n";

#[test]
fn a_server_is_measured_over_each_run_and_stopped() {
    // The second leaves a daemon behind.
    for start in [START, "server = 'python3 server.py {port} &'\n"] {
        let sandbox = sandbox(
            &(asking("200") + start),
            &gate(
                "limit",
                "a",
                "metric = 'server.peak_rss'\nat_most = '150MiB'",
            ),
        );
        let bundle = sandbox.bundle();
        sandbox.verdict(&bundle, "fail");
        assert!(!sandbox.is_alive("pid"));
        let metrics = &bundle.samples()[2]["metrics"];
        assert!(
            (200 << 20..260 << 20).contains(&number(&metrics["server.peak_rss"])),
            "{metrics}"
        );
        assert!(number(&metrics["server.cpu"]) >= 20_000_000, "{metrics}");
    }
}

#[test]
fn an_earlier_runs_peak_does_not_count() {
    let keys = format!(
        "{START}{}",
        asking("$(test -e once && echo 1 || { touch once; echo 200; })")
    );
    let sandbox = sandbox(
        &keys,
        &gate(
            "limit",
            "a",
            "metric = 'server.peak_rss'\nstatistic = 'max'\nat_most = '100MiB'",
        ),
    );
    sandbox.verdict(&sandbox.bundle(), "pass");
}

#[test]
fn the_clients_figures_do_not_pass_for_the_servers() {
    let limit = gate("limit", "a", "metric = 'peak_rss'\nat_most = '32MiB'");
    for keys in [
        asking("200") + START,
        "setup = 'sleep 60 &'\ncommand = ['true']".into(),
    ] {
        let sandbox = sandbox(&keys, &limit);
        assert_has(
            &finding(&sandbox.verdict(&sandbox.bundle(), "abstain"), "limit")["advice"],
            "`server.peak_rss`",
        );
    }
}

#[test]
fn a_server_that_dies_or_never_gets_ready_fails() {
    for (keys, said) in [
        (
            asking("die").replace("<&3", "<&3; sleep 0.2") + START,
            "the server died",
        ),
        (
            asking("1") + "server = 'echo no way; exit 3 # {port}'",
            "no way",
        ),
        (
            asking("1") + "server = ['nowhere', '{port}']",
            "No such file",
        ),
        (
            asking("1") + START + "ready = ['false']\n[protocol]\ntimeout = '1s'",
            "did not get ready",
        ),
    ] {
        let sandbox = sandbox(&keys, &gate("succeeds", "a", ""));
        sandbox.verdict(&sandbox.run(&[]).exits(0).says(said).bundle(), "fail");
    }
}

#[test]
fn another_server_does_not_stand_in() {
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let reach = format!(
        "'exec 3<>/dev/tcp/127.0.0.1/{}'",
        other.local_addr().unwrap().port()
    );
    let limit = gate("limit", "a", "metric = 'wall'\nat_most = '1h'");
    let early = sandbox(
        &format!("server = ['sleep', '60']\nready = {reach}\nshell = {reach}"),
        &limit,
    );
    early.verdict(
        &early
            .run(&[])
            .exits(1)
            .says("ready before it was started")
            .bundle(),
        "abstain",
    );
    let idle = sandbox(
        &format!("server = ['sleep', '60']\nready = ['sleep', '0.3']\nshell = {reach}"),
        &limit,
    );
    assert_has(&idle.verdict(&idle.bundle(), "abstain"), "did no work");
    sandbox(&format!("{START}shell = {reach}"), "")
        .run(&[])
        .exits(2)
        .says("must both mention `{port}`");
}

#[test]
fn a_command_that_hides_failed_requests_abstains() {
    for (load, conclusion) in [
        ("curl -s $u", "abstain"),
        ("wrk $u | cat", "abstain"),
        ("curl -sf $u | cat", "pass"),
        ("ab $u 2>&1", "pass"),
    ] {
        let keys = asking("1").replace("cat <&3", &format!("cat <&3; exit; {load}")) + START;
        let sandbox = sandbox(
            &keys,
            &gate("limit", "a", "metric = 'wall'\nat_most = '1h'"),
        );
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_revision_that_answers_otherwise_abstains() {
    let project = Project::new();
    project.write("serve.py", "import http.server as h, sys\nh.HTTPServer(('127.0.0.1', int(sys.argv[1])), h.SimpleHTTPRequestHandler).serve_forever()");
    project.write("page", "text");
    project.commit();
    let side = |name, revision| {
        let load = "command = ['echo', 'cost 1', 'http://127.0.0.1:{port}/page']\nextract.cost.regex = 'cost (\\d+)'";
        format!(
            "[subject.{name}]\nrevision = '{revision}'\nserver = ['python3', 'serve.py', '{{port}}']\n{load}\n"
        )
    };
    let ratio = gate(
        "ratio",
        "new",
        "baseline = 'old'\nmetric = 'server.peak_rss'\nconfidence = 'none'\nat_most = 9",
    );
    project.write(
        "spec.toml",
        &format!(
            "{}{}{}{ratio}",
            crate::support::HEADER,
            side("new", "worktree"),
            side("old", "HEAD")
        ),
    );
    project.write("README", "two");
    project.0.bench(&["run", "repo/spec.toml"]).exits(0);
    project.shell("rm page; mkdir page; echo text > page/index.html");
    project
        .0
        .bench(&["run", "repo/spec.toml"])
        .exits(3)
        .says("of http://127.0.0.1:{port}/page");
}

#[test]
fn two_revisions_of_a_server_each_run_their_own_code() {
    let project = Project::new();
    project.write("server.py", SERVER);
    project.commit();
    let run = |server: &str| {
        let side = |name, revision| {
            format!(
                "[subject.{name}]\nrevision = '{revision}'\nserver = ['python3', '{server}', '{{port}}']\nextract.cost.regex = 'cost (\\d+)'\n{}",
                asking("1")
            )
        };
        let ratio = gate(
            "ratio",
            "new",
            "baseline = 'old'\nmetric = 'reported.cost'\nat_most = 1.05",
        );
        project.write(
            "spec.toml",
            &format!(
                "{}protocol.min_time = '0s'\n{}{}{ratio}",
                crate::support::HEADER,
                side("new", "worktree"),
                side("old", "HEAD")
            ),
        );
        project.0.bench(&["run", "repo/spec.toml"])
    };
    run("server.py").exits(2).says("the same commit");
    project.write("README", "two");
    run("server.py").exits(0).says("ran its own server.py");
    project.write("server.py", &SERVER.replace("100", "120"));
    run("server.py").exits(1).says("120 against 100");
    run(&project.0.path("repo/server.py").to_string_lossy())
        .exits(3)
        .says("from your checkout");
}
