//! `--spec`, `--set` and `--commit`: the run that was agreed, and no other.

use crate::support::{Bundle, Sandbox, gate};

const COMMIT: &str = "git add .; git -c user.name=t -c user.email=t@example.org commit -qm t";

fn with_params() -> Sandbox {
    let params = "[params]\nsize = 'large'\nbase = { required = true }\n";
    let subject = "[subject.a]\ncommand = ['true', '{size}', '{base}']\nsamples = 1\n";
    Sandbox::with_spec(&format!("{params}{subject}{}", gate("succeeds", "a", "")))
}

#[test]
fn spec_binds_each_parameter_to_its_default_or_to_set() {
    let sandbox = with_params();
    let admit = |bundle: &Bundle, sets: &[&str]| {
        let flags = sets.iter().flat_map(|set| ["--set", set]);
        sandbox.admit(
            bundle,
            &["--spec", "spec.toml"]
                .into_iter()
                .chain(flags)
                .collect::<Vec<_>>(),
        )
    };
    let usual = sandbox.run(&["--set", "base=v1"]).exits(0).bundle();
    admit(&usual, &["base=v1"]).exits(0);
    admit(&usual, &[]).exits(4).says("--set base=VALUE");
    admit(&usual, &["base=v2"])
        .exits(4)
        .says("`base` is `v1`, and --set demands `v2`");
    admit(&usual, &["base=v1", "size=small"]).exits(4);

    let easy = sandbox
        .run(&["--set", "base=v1", "--set", "size=small"])
        .exits(0)
        .bundle();
    admit(&easy, &["base=v1"])
        .exits(4)
        .says("spec-mismatch")
        .says("default is `large`");
    admit(&easy, &["base=v1", "size=small"]).exits(0);

    admit(&usual, &["bsae=v1"]).exits(2).says("has no `bsae`");
    admit(&usual, &["base=v1", "base=v2"])
        .exits(2)
        .says("twice");
    sandbox
        .admit(&usual, &["--set", "base=v1"])
        .exits(2)
        .says("--spec");
}

fn in_a_checkout(keys: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\ncommand = ['true']\nsamples = 1\n{keys}\n{}",
        gate("succeeds", "a", "")
    ));
    sandbox.write("source", "slow");
    let head = sandbox.shell(&format!("git init -q; {COMMIT}; git rev-parse HEAD"));
    (sandbox, head.trim().into())
}

#[test]
fn commit_binds_the_commit() {
    let (sandbox, head) = in_a_checkout("");
    let bundle = sandbox.bundle();
    for hash in [&head, &head[..7], &head.to_uppercase()] {
        sandbox.admit(&bundle, &["--commit", hash]).exits(0);
    }
    sandbox
        .admit(&bundle, &["--commit", "0123456"])
        .exits(4)
        .says("commit-mismatch")
        .says(&head);
    for slip in ["", "HEAD", &head[..6]] {
        sandbox
            .admit(&bundle, &["--commit", slip])
            .exits(2)
            .says("git rev-parse");
    }
    sandbox.shell("rm -rf .git");
    sandbox
        .admit(&sandbox.bundle(), &["--commit", &head])
        .exits(4)
        .says("not in a git checkout");
}

#[test]
fn commit_allows_no_change_before_or_during_the_run() {
    let moves_on = format!("setup = 'echo fast > source; {COMMIT}'");
    for (before, keys) in [
        ("echo fast > source", ""),
        ("echo fast > patch", ""),
        (
            "git update-index --assume-unchanged source; echo fast > source",
            "",
        ),
        (
            "git update-index --skip-worktree source; echo fast > source",
            "",
        ),
        (
            "",
            "setup = 'echo fast > source'\ncleanup = 'git checkout -q source'",
        ),
        ("", &moves_on),
    ] {
        let (sandbox, head) = in_a_checkout(keys);
        sandbox.shell(before);
        sandbox
            .admit(&sandbox.bundle(), &["--commit", &head])
            .exits(4)
            .says("uncommitted changes");
    }
    let (sandbox, head) = in_a_checkout("setup = 'echo built > output'");
    sandbox
        .admit(&sandbox.bundle(), &["--commit", &head])
        .exits(0);
}

#[test]
fn require_recomputed_reads_no_cache() {
    let store =
        "[corpus.logs]\npath = 'logs'\nretain = true\n[subject.store]\nbuiltin = 'logstore'\n";
    let sandbox = Sandbox::with_spec(&format!(
        "{store}{}",
        gate("compression", "store", "at_least = 100")
    ));
    sandbox.write("logs/a.log", crate::logs::log(500, |number| number % 4));
    sandbox.verdict(&sandbox.bundle(), "fail");
    sandbox.shell(
        r#"for entry in cache/zstd-reference/*; do
             echo "99999999 $(printf '%s 99999999' "$(basename "$entry")" | sha256sum | cut -c-64)" > "$entry"
           done"#,
    );
    let bundle = sandbox.bundle();
    sandbox
        .admit(&bundle, &["--require-recomputed"])
        .exits(4)
        .says("reference-count")
        .says("99999999");
}
