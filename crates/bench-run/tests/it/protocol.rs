//! Orders, the stop rule, hooks, expectations and claims, on real runs.

use serde_json::{Value, json};

use crate::support::{Bundle, Sandbox, assert_has, finding, finish, gate};

const TWO: &str = "[subject.a]\ncommand = ['true']\n[subject.b]\ncommand = ['true']\n";

/// Each sample's subject, in upper case if it is a warm-up.
fn order(bundle: &Bundle) -> String {
    let name = |sample: &Value| sample["cell"]["subject"].as_str().unwrap().to_owned();
    bundle
        .samples()
        .iter()
        .map(|sample| {
            if sample["warmup"] == true {
                name(sample).to_uppercase()
            } else {
                name(sample)
            }
        })
        .collect()
}

/// A subject that reports `value` as the metric `x`.
fn reporting(name: &str, value: &str) -> String {
    format!(
        "[subject.{name}]\nshell = '''echo \"{{\\\"metric\\\": \\\"x\\\", \\\"value\\\": {value}}}\" > $BENCH_REPORT'''\n"
    )
}

#[test]
fn the_three_orders() {
    let ordered = |protocol: &str| {
        order(&Sandbox::with_spec(&format!("[protocol]\n{protocol}\n{TWO}")).bundle())
    };
    assert_eq!(
        ordered("order = 'alternating'\nwarmups = 2\nsamples = 3"),
        "ABBAabbaab"
    );
    assert_eq!(ordered("order = 'sequential'"), "ab");
    assert_eq!(
        ordered("order = 'sequential'\nwarmups = 1\nsamples = 2"),
        "AaaBbb"
    );
    let shuffled = ordered("samples = 60\nwarmups = 0");
    let rounds: std::collections::BTreeSet<_> = shuffled.as_bytes().chunks(2).collect();
    assert_eq!(Vec::from_iter(rounds), [b"ab", b"ba"]);
    assert_ne!(shuffled, ordered("samples = 60\nwarmups = 0"));
}

#[test]
fn auto_stops_when_the_gate_is_decided_or_at_its_limits() {
    let spec = |protocol: &str, value: &str| {
        let ratio = gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'reported.x'\nat_most = 1.05",
        );
        let p95 = gate(
            "limit",
            "d",
            "metric = 'wall'\nat_most = '1h'\nstatistic = 'p95'",
        );
        let others = "[subject.c]\ncommand = ['true']\n[subject.d]\ncommand = ['true']\n";
        Sandbox::with_spec(&format!(
            "[protocol]\n{protocol}\n{}{}{others}{ratio}{p95}",
            reporting("a", value),
            reporting("b", "100")
        ))
    };
    let on_the_line = "$(echo >> n; echo $((100 + $(wc -l < n) % 2 * 10)))";
    let cases = [
        ("min_time = '1h'", "105", "pass", 60),
        ("min_time = '0s'", "105", "pass", 11),
        ("", "106", "fail", 12),
        ("max_samples = 14", on_the_line, "abstain", 14),
        ("max_time = '1ns'", "100", "abstain", 1),
    ];
    for (protocol, value, conclusion, rounds) in cases {
        let sandbox = spec(protocol, value);
        let bundle = sandbox.bundle();
        assert_eq!(
            finding(&sandbox.verdict(&bundle, conclusion), "ratio")["counts"]["samples"],
            rounds
        );
        assert_eq!(
            ['a', 'b', 'c', 'd'].map(|name| order(&bundle).matches(name).count()),
            [rounds, rounds, 10, 60]
        );
    }
}

#[test]
fn a_clearly_slower_command_fails_and_a_faster_one_passes_from_init() {
    for (candidate, baseline, conclusion) in [
        ("sleep 0.1", "true", "fail"),
        ("true", "sleep 0.1 | cat", "pass"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "spec.toml",
            sandbox
                .runner(&["init", candidate, baseline])
                .exits(0)
                .stdout,
        );
        assert_eq!(
            sandbox.read("spec.toml").matches("shell =").count(),
            if conclusion == "pass" { 2 } else { 0 }
        );
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_failed_cell_ends_and_the_others_go_on() {
    let third_fails = "[subject.a]\nshell = 'echo >> n; [ $(wc -l < n) -lt 3 ]'\n[subject.b]\ncommand = ['true']\n";
    let protocol = "[protocol]\norder = 'alternating'\nwarmups = 0\nsamples = 4\n";
    let ratio = |subject, baseline| {
        gate(
            "ratio",
            subject,
            &format!("baseline = '{baseline}'\nmetric = 'wall'\nat_most = 1e9\nstatistic = 'min'"),
        )
    };
    for (gate, conclusion) in [
        (ratio("a", "b"), "fail"),
        (ratio("b", "a"), "abstain"),
        (gate("succeeds", "b", ""), "abstain"),
    ] {
        let sandbox = Sandbox::with_spec(&format!("{protocol}{third_fails}{gate}"));
        let bundle = sandbox.bundle();
        assert_eq!(order(&bundle), "abbaabb");
        let verdict = sandbox.verdict(&bundle, conclusion);
        assert_eq!(
            (
                &verdict["findings"][0]["value"],
                &verdict["evidence"]["cells"][0]["metrics"]
            ),
            (&Value::Null, &json!({}))
        );
    }
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\norder = 'sequential'\nsamples = 4\n{third_fails}{}",
        gate("succeeds", "b", "")
    ));
    let bundle = sandbox.bundle();
    assert_eq!(bundle.sample_of("b")["outcome"], "skipped");
    assert_has(&sandbox.verdict(&bundle, "abstain")["findings"], "skipped");
}

#[test]
fn hooks_run_around_the_runs_and_a_server_lives_until_cleanup() {
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nsamples = 2\n[params]\nword = 'default'\n[subject.a]
        setup = 'ls -A {{work}} >> trace; echo setup {{word}} >> trace; sleep 600 & echo $! > server'
        prepare = 'echo prepare >> trace'
        shell = 'kill -0 $(cat server) && echo run $MINE ${{THEIRS-none}} >> trace'
        cleanup = 'kill -0 $(cat server) && echo cleanup >> trace'
        version = 'echo v1 in {{work}}'
        env = {{ MINE = '{{word}}' }}
        inherit_env = false
        attach = ['script.py']\n{}",
        gate("succeeds", "a", "")
    ));
    sandbox.write("script.py", "pass");
    let bundle = finish(
        sandbox
            .run_command(&["--set", "word=x=y"])
            .env("THEIRS", "1"),
    )
    .exits(0)
    .bundle();
    assert_eq!(
        sandbox.read("trace"),
        format!(
            "setup x=y\n{}cleanup\n",
            "prepare\nrun x=y none\n".repeat(3)
        )
    );
    assert!(!sandbox.is_alive("server"));
    let evidence = &sandbox.verdict(&bundle, "pass")["evidence"];
    assert_eq!(
        (&evidence["params"], &evidence["versions"][0]["output"]),
        (&json!({"word": "x=y"}), &json!("v1 in <work>/work-000"))
    );
    let attached = bundle
        .names()
        .into_iter()
        .find(|name| name.ends_with("script.py"))
        .unwrap();
    sandbox.rejects(
        &sandbox.forge(&bundle, |bundle| bundle.write(&attached, "other")),
        "artifact-mismatch",
        &["script.py"],
    );
    sandbox
        .run(&["--set", "wrod=x"])
        .exits(2)
        .says("did you mean `word`");
}

#[test]
fn expectations_decide_the_outcome() {
    let digest = bench_format::digest::Digest::of(b"hi\n");
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nsamples = 1\nwarmups = 0\n[expect]\nstdout_bytes = 3\nstdout_sha256 = '{}'\nstderr_bytes = 0\n[subject]
        right = {{ command = ['echo', 'hi'] }}
        other_text = {{ command = ['echo', 'ho'] }}
        noisy = {{ shell = 'echo hi; echo >&2' }}
        own_code = {{ shell = 'echo hi; exit 3', expect.exit_code = 3 }}
        deaf = {{ command = ['echo', 'hi'], stdin = 'spec.toml', expect.stdin_consumed = true }}
        killed = {{ shell = 'kill -9 $$' }}
        unprepared = {{ command = ['echo', 'hi'], prepare = 'false' }}
        bad_report = {{ shell = 'echo hi; echo nonsense > $BENCH_REPORT' }}",
        digest.to_string().to_uppercase()
    ));
    let verdict = sandbox.verdict(&sandbox.bundle(), "abstain");
    let statuses: Vec<_> = verdict["evidence"]["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| cell["status"].as_str().unwrap())
        .collect();
    assert_eq!(
        statuses,
        [
            "ok",
            "wrong-output",
            "wrong-output",
            "ok",
            "wrong-output",
            "error",
            "error",
            "error"
        ]
    );
}

#[test]
fn a_run_counts_with_the_median_of_what_it_reports_and_stdout_is_never_read() {
    let lines = r#"for v in 9 1 4 5; do echo "{\"metric\": \"x\", \"value\": $v}"; done"#;
    let limit = gate("limit", "a", "metric = 'reported.x'\nat_most = 4.5");
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\nshell = '{lines} > $BENCH_REPORT'\n{limit}"
    ));
    let bundle = sandbox.bundle();
    assert_eq!(
        bundle.sample_of("a")["reported"],
        json!({"x": [9, 1, 4, 5]})
    );
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "pass"), "limit")["value"]["exact"],
        "9/2"
    );
    let printed = Sandbox::with_spec(&format!("[subject.a]\nshell = '{lines}'\n{limit}"));
    assert_has(
        &printed.verdict(&printed.bundle(), "abstain")["findings"],
        "no reported.x",
    );
}

#[test]
fn a_gate_meets_its_baseline_on_the_axes_that_they_share() {
    let ratio = gate(
        "ratio",
        "a",
        "baseline = 'b'\nmetric = 'reported.x'\nat_most = 1\nstatistic = 'max'\nwhere = { level = 2 }",
    );
    let subjects = reporting("a", "$(({n} * {level}))") + &reporting("b", "$(({n} * {n}))");
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nsamples = 1\n[matrix]\nn = [0, 1, 4]\nlevel = [1, 2]\n{subjects}{ratio}"
    ));
    let verdict = sandbox.verdict(&sandbox.bundle(), "fail");
    let results: Vec<_> = verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| json!([finding["result"], finding["value"]["exact"]]))
        .collect();
    assert_eq!(
        json!(results),
        json!([["abstain", null], ["fail", "2/1"], ["pass", "1/2"]])
    );
}

#[test]
fn runs_are_pinned_to_their_cpus() {
    let sandbox = Sandbox::with_spec(
        "[protocol]\ncpus = [0]\n[subject.a]\nshell = 'grep Cpus_allowed_list /proc/self/status > seen'",
    );
    sandbox.bundle();
    assert_eq!(sandbox.read("seen"), "Cpus_allowed_list:\t0\n");
    Sandbox::with_spec(&format!("[protocol]\ncpus = [1000]\n{TWO}"))
        .run(&[])
        .exits(2)
        .says("CPU 1000");
}

#[test]
fn an_unmet_claim_can_fail_but_never_pass() {
    let claim = "[claim]\nhardware_kind = 'rig'\nmax_load = 10000\n";
    let sandbox = Sandbox::with_spec(&format!("{claim}{TWO}{}", gate("succeeds", "a", "")));
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain")["reservations"],
        "`unknown`, not `rig`",
    );
    let met = sandbox.run(&["--hardware-kind", "rig"]).exits(0).bundle();
    sandbox.verdict(&met, "pass");
    let loaded = sandbox.forge(&met, |bundle| {
        bundle.edit_run(|run| run["host"]["load_before"] = "10000.01".into())
    });
    assert_has(
        &sandbox.verdict(&loaded, "abstain")["reservations"],
        "above 10000",
    );
    let failing = Sandbox::with_spec(&format!(
        "{claim}{TWO}{}",
        gate("limit", "a", "metric = 'wall'\nat_most = '1ns'")
    ));
    failing.verdict(&failing.bundle(), "fail");
}

#[test]
fn an_advisory_gate_is_reported_and_does_not_count() {
    let advisory = gate(
        "limit",
        "a",
        "metric = 'wall'\nat_most = '1ns'\nadvisory = true",
    );
    let sandbox = Sandbox::with_spec(&format!("{TWO}{advisory}{}", gate("succeeds", "a", "")));
    let bundle = sandbox.bundle();
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "pass"), "limit")["result"],
        "fail"
    );
    sandbox
        .admit(&bundle, &["--gates", "limit"])
        .exits(3)
        .says("no finding counts");
}

#[test]
fn naming_every_gate_leaves_no_cell_out() {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\ncommand = ['true']\n[subject.b]\ncommand = ['false']\n{}",
        gate("succeeds", "a", "")
    ));
    let bundle = sandbox.run(&["--gates", "succeeds"]).exits(0).bundle();
    assert_has(
        &sandbox.verdict(&bundle, "abstain")["reservations"],
        "no gate reads",
    );
}
