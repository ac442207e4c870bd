//! What a run leaves behind, and what it keeps out.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::logs::{log, three_gates, word};
use crate::support::{Bundle, Sandbox, assert_has, finding, finish, gate, number};

fn trivial() -> Sandbox {
    Sandbox::with_spec(&format!(
        "[protocol]\nsamples = 1\n[subject.a]\ncommand = ['true']\n{}",
        gate("succeeds", "a", "")
    ))
}

#[test]
fn the_three_gates_are_recomputed_from_the_bundle_alone() {
    let sandbox = three_gates(true);
    let bundle = sandbox.bundle();
    sandbox.shell(&format!(
        "cd {} && sha256sum --check --strict SHA256SUMS",
        bundle.0.display()
    ));
    let elsewhere = Sandbox::new();
    let (moved, here) = (elsewhere.copy(&bundle), sandbox.verdict(&bundle, "pass"));
    let raw_bytes = sandbox.path("logs/app.log").metadata().unwrap().len();
    drop(sandbox);

    let verdict = elsewhere.verdict(&moved, "pass");
    assert_eq!(verdict, here);
    assert_eq!(verdict["basis"], "recomputed");
    let stored_bytes: u64 = moved
        .listing("artifacts/")
        .iter()
        .map(|file| file.bytes)
        .sum();
    let counts = &finding(&verdict, "compression")["counts"];
    assert_eq!(
        (
            number(&counts["raw_bytes"]),
            number(&counts["stored_bytes"])
        ),
        (raw_bytes, stored_bytes)
    );
    let reconstruction = finding(&verdict, "reconstruction");
    assert_eq!(
        reconstruction["value"],
        json!({"exact": "1/1", "display": "1.000000"})
    );
    assert_eq!(
        reconstruction["counts"],
        json!({"records": 6000, "templated": 6000, "matched": 6000, "verbatim": 0, "structured": 0})
    );
    assert_eq!(
        finding(&verdict, "convergence")["counts"],
        json!({"records": 6000, "templates": 7})
    );
    let text = elsewhere
        .admit(&moved, &["--require-recomputed"])
        .exits(0)
        .stdout;
    assert!(text.ends_with("verdict: pass (recomputed)\n"), "{text}");
}

#[test]
fn a_corpus_without_retain_leaves_none_of_its_text_and_no_private_path() {
    let sandbox = three_gates(false);
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    let bundle = finish(
        sandbox
            .run_command(&[])
            .env("SECRET_TOKEN", "hunter2hunter2"),
    )
    .exits(0)
    .bundle();
    assert_eq!(
        bundle.names(),
        ["SHA256SUMS", "run.json", "samples.jsonl", "spec.toml"]
    );
    let all: String = bundle
        .names()
        .iter()
        .map(|name| bundle.text(name))
        .collect();
    let folder = sandbox.path("").display().to_string();
    for private in (0..21).map(word).chain([
        "hunter2".into(),
        folder.trim_end_matches('/').into(),
        "bench-run-".into(),
    ]) {
        assert!(!all.contains(&private), "{private}");
    }
    assert_eq!(sandbox.verdict(&bundle, "pass")["basis"], "attested");
    sandbox.admit(&bundle, &["--require-recomputed"]).exits(3);
}

#[test]
fn two_runs_give_the_same_counts_and_store_on_one_cpu_or_all() {
    let sandbox = three_gates(true);
    sandbox.write("logs/more.log", log(20_000, |number| number % 5));
    let on_all = sandbox.bundle();
    sandbox.write(
        "spec.toml",
        sandbox.read("spec.toml") + "[protocol]\ncpus = [0]\n",
    );
    let on_one = sandbox.bundle();
    assert_eq!(on_all.listing("artifacts/"), on_one.listing("artifacts/"));
    for key in ["stores", "corpora"] {
        assert_eq!(on_all.run()[key], on_one.run()[key]);
    }
}

#[test]
fn gates_that_need_no_reference_never_take_one() {
    let sandbox = three_gates(true);
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    let narrow = sandbox
        .run(&["--gates", "reconstruction"])
        .exits(0)
        .bundle();
    assert_eq!(narrow.run()["corpora"]["logs"]["references"], json!([]));
    assert_has(
        &sandbox.verdict(&narrow, "abstain")["reservations"],
        "skipped compression, convergence",
    );
    sandbox
        .admit(&narrow, &["--gates", "reconstruction"])
        .exits(0)
        .says("only reconstruction");
    sandbox.admit(&narrow, &["--gates", "compression"]).exits(3);
    assert!(!sandbox.path("cache").exists());

    let whole = sandbox.run(&[]).exits(0).bundle();
    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    sandbox
        .admit(&whole, &["--gates", "reconstruction"])
        .exits(0);
    assert!(!sandbox.path("cache").exists());
    sandbox
        .admit(&whole, &["--gates", "reconstrution"])
        .exits(2)
        .says("did you mean `reconstruction`");
    sandbox
        .run(&["--gates", "nope"])
        .exits(2)
        .says("no gate `nope`");
}

#[test]
fn a_run_needs_a_hardware_tag_or_the_opt_in() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "spec.toml",
        "version = 1\nname = 'x'\n[subject.a]\ncommand = ['true']\nsetup = 'touch ran'\n",
    );
    sandbox.run(&[]).exits(2).says("--hardware-kind");
    assert!(!sandbox.path("evidence").exists() && !sandbox.path("ran").exists());

    let unknown = sandbox.run(&["--allow-unknown-hardware"]).exits(0);
    assert_eq!(unknown.stderr.matches("BENCH_HARDWARE_KIND").count(), 1);
    assert_eq!(unknown.bundle().run()["host"]["hardware_kind"], "unknown");
    let tagged = finish(
        sandbox
            .run_command(&[])
            .env("BENCH_HARDWARE_KIND", "big-iron"),
    )
    .exits(0);
    let host = &tagged.bundle().run()["host"];
    assert_eq!(host["hardware_kind"], "big-iron");
    assert_eq!(
        number(&host["usable_cpus"]),
        std::thread::available_parallelism().unwrap().get() as u64
    );
    assert_eq!(host["kernel"], sandbox.shell("uname -r").trim());
}

#[test]
fn a_tag_must_fit_its_declared_kind() {
    let cpus = std::thread::available_parallelism().unwrap();
    let sandbox = Sandbox::new();
    let kinds =
        format!("[host.kinds]\nhere.cpus = {cpus}\nhuge.cpus = 4096\ntiny.memory = '1MiB'\n");
    sandbox.write(
        "spec.toml",
        format!("version = 1\nname = 'x'\n{kinds}[subject.a]\ncommand = ['true']\n"),
    );
    sandbox
        .run(&["--hardware-kind", "huge"])
        .exits(2)
        .says("4096 CPUs");
    sandbox
        .run(&["--hardware-kind", "tiny"])
        .exits(2)
        .says("1MiB of memory");
    sandbox
        .run(&["--hardware-kind", "other"])
        .exits(2)
        .says("has no `other`");
    sandbox
        .run(&["--allow-unknown-hardware"])
        .exits(2)
        .says("has no `unknown`");
    let bundle = sandbox.run(&["--hardware-kind", "here"]).exits(0).bundle();
    let forged = sandbox.forge(&bundle, |bundle| {
        bundle.edit_run(|run| run["host"]["hardware_kind"] = "huge".into())
    });
    sandbox.rejects(&forged, "host-mismatch", &["4096"]);
}

#[test]
fn a_bundle_names_its_commit_and_does_not_dirty_the_checkout() {
    let sandbox = trivial();
    sandbox.write(
        "spec.toml",
        sandbox.read("spec.toml") + "[claim]\nclean_checkout = true\n",
    );
    let outside = sandbox.bundle();
    assert!(outside.0.to_str().unwrap().ends_with("-nogit"));
    assert_has(
        &sandbox.verdict(&outside, "abstain")["reservations"],
        "not in a git checkout",
    );

    let commit = sandbox.shell("git init -q; git add spec.toml; git -c user.name=t -c user.email=t@example.org commit -qm t; git rev-parse HEAD");
    let clean = sandbox.bundle();
    assert_eq!(sandbox.shell("git status --porcelain"), "");
    assert!(clean.0.to_str().unwrap().ends_with(&commit[..7]));
    assert_eq!(
        sandbox.verdict(&clean, "pass")["evidence"]["checkout"],
        json!({"commit": commit.trim(), "dirty": false})
    );
    fs::remove_file(sandbox.path("evidence/.gitignore")).unwrap();
    sandbox.verdict(&sandbox.bundle(), "pass");

    sandbox.write("stray.c", "");
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain")["reservations"],
        "had changes",
    );
}

#[test]
fn twenty_runs_at_once_make_twenty_bundles_and_a_sound_cache() {
    let sandbox = three_gates(true);
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    let start = || {
        sandbox
            .run_command(&[])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let runs: Vec<_> = (0..20).map(|_| start()).collect();
    let paths: BTreeSet<_> = runs
        .into_iter()
        .map(|run| String::from_utf8(run.wait_with_output().unwrap().stdout).unwrap())
        .collect();
    assert_eq!(paths.len(), 20);
    assert_eq!(
        fs::read_dir(sandbox.path("cache/zstd-reference"))
            .unwrap()
            .count(),
        1
    );
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("20 bundles: 20 pass");
    Sandbox::new().verdict(&Bundle(paths.first().unwrap().trim().into()), "pass");
}

#[test]
fn the_work_folder_is_removed_unless_it_is_kept() {
    let sandbox = trivial();
    sandbox.write("scratch/mine.txt", "mine");
    sandbox.run(&["--work-dir", "scratch"]).exits(0);
    assert_eq!(sandbox.shell("ls scratch"), "mine.txt\n");
    sandbox
        .run(&["--work-dir", "scratch", "--keep-work"])
        .exits(0)
        .says("keeping the work folder");
    assert_eq!(fs::read_dir(sandbox.path("scratch")).unwrap().count(), 2);
}

#[test]
fn an_unwritable_evidence_folder_is_found_before_any_run() {
    let sandbox = Sandbox::with_spec("[subject.a]\ncommand = ['touch', 'ran']\n");
    sandbox.write("evidence", "a file");
    sandbox.run(&[]).exits(2).says("cannot make a bundle in");
    assert!(!sandbox.path("ran").exists());
}

/// A limit on file size fails writes as a full disk does, and needs no mount.
#[test]
fn a_disk_that_fills_up_leaves_nothing_that_looks_sealed() {
    let sandbox =
        Sandbox::with_spec("[protocol]\nsamples = 200\n[subject.a]\ncommand = ['true']\n");
    let script = format!(
        "trap '' XFSZ; ulimit -f 8; exec {} spec.toml",
        crate::support::RUNNER
    );
    let failed = finish(sandbox.command("bash").args(["-c", &script]))
        .exits(1)
        .says("cannot write a sample");
    assert_eq!(failed.stdout, "");
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(4)
        .says("unsealed");
}

#[test]
fn record_saves_the_verdict_beside_the_bundle() {
    let sandbox = trivial();
    let bundle = sandbox.bundle();
    let names = bundle.names();
    let printed = finish(
        sandbox
            .command(crate::support::admitter())
            .current_dir(&bundle.0)
            .args([".", "--record", "--format", "json"]),
    );
    assert_eq!(
        fs::read_to_string(format!("{}.verdict.json", bundle.0.display())).unwrap(),
        printed.exits(0).stdout
    );
    assert_eq!(bundle.names(), names);
    sandbox.admitter(&["no-such-folder"]).exits(2);
}
