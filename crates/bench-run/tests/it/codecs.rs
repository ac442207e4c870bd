//! The user's own `encode` and `decode`.

use serde_json::json;

use crate::logs::log;
use crate::support::{Sandbox, assert_has, finding, gate, number};

fn codec(subject: &str, retain: bool) -> Sandbox {
    let gates = gate("compression", "z", "at_least = 0.1") + &gate("reconstruction", "z", "");
    let sandbox = Sandbox::with_spec(&format!(
        "[corpus.logs]\npath = 'logs'\nretain = {retain}\n[subject.z]\n{subject}\n{gates}"
    ));
    sandbox.write("logs/a.log", log(300, |number| number % 3));
    sandbox.write("logs/sub/b.log", "alpha\nbeta secret\ngamma\n");
    sandbox
}

#[test]
fn a_codec_runs_on_streams_files_or_folders() {
    let per_file = "for f in logs/a.log logs/sub/b.log; do gzip -n < $f; done | wc -c";
    let forms = [
        ("encode = ['gzip', '-n']\ndecode = ['gzip', '-d']", per_file),
        (
            "encode = 'gzip -n < {input} > {output}'\ndecode = ['gzip', '-dc', '{input}']",
            per_file,
        ),
        (
            "per = 'folder'\nencode = 'cp -r {input}/. {output}'\ndecode = 'cp -r {input}/. {output}'",
            "cat logs/a.log logs/sub/b.log | wc -c",
        ),
    ];
    for (subject, size) in forms {
        let sandbox = codec(
            &format!(
                "{subject}\n[[gate]]\nid = 'size'\nkind = 'limit'\nsubject = 'z'\nmetric = 'stored_bytes'\nat_most = '1 MB'"
            ),
            true,
        );
        sandbox.write(
            "spec.toml",
            sandbox.read("spec.toml").replace("0.1", "0.01"),
        );
        let bundle = sandbox.bundle();
        let verdict = sandbox.verdict(&bundle, "pass");
        let size = sandbox.shell(size);
        assert_eq!(
            finding(&verdict, "compression")["counts"]["stored_bytes"].to_string(),
            size.trim()
        );
        assert_eq!(
            finding(&verdict, "size")["value"]["exact"],
            format!("{}/1", size.trim())
        );
        assert_eq!(finding(&verdict, "reconstruction")["counts"]["matched"], 2);
        assert_eq!(
            (&verdict["basis"], bundle.samples().len()),
            (&json!("attested"), 2)
        );
    }
}

#[test]
fn one_wrong_byte_fails_every_gate_and_names_the_record() {
    for retain in [true, false] {
        let sandbox = codec(
            "encode = ['cat']\ndecode = ['sed', 's/beta secret/beta secreT/']",
            retain,
        );
        sandbox.runner(&["pin", "spec.toml"]).exits(0);
        let bundle = sandbox
            .run(&[])
            .exits(1)
            .says("record 2 of sub/b.log")
            .says("beta secreT")
            .bundle();
        let verdict = sandbox.verdict(&bundle, "fail");
        let reconstruction = finding(&verdict, "reconstruction");
        assert_has(&reconstruction["reason"], "record 2 of sub/b.log");
        assert_eq!(reconstruction["value"]["display"], "0.500000");
        assert_eq!(bundle.text("run.json").contains("secre"), retain);
        let compression = finding(&verdict, "compression");
        assert_eq!(
            (&compression["result"], &compression["value"]),
            (&json!("fail"), &json!(null))
        );
    }
}

#[test]
fn a_decoder_gets_nothing_that_was_not_counted() {
    let cheats = [
        "encode = 'cp {input} {work}/kept; echo > {output}'\ndecode = 'cat {work}/kept'",
        "encode = ['ln', '-s', '{input}', '{output}']\ndecode = ['cat']",
        "encode = ['true', '{output}']\ndecode = ['cat']",
        "encode = ['true']\ndecode = ['cat']\nprepare = 'cp -r logs/. {work}/../store-0'",
    ];
    for cheat in cheats {
        let sandbox = codec(cheat, true);
        assert_eq!(
            finding(&sandbox.verdict(&sandbox.bundle(), "fail"), "compression")["result"],
            "fail",
            "{cheat}"
        );
    }
    codec("encode = ['cat']\ndecode = 'cat {corpus}/a.log'", true)
        .run(&[])
        .exits(2)
        .says("only what was stored");

    let sidecar = codec(
        "encode = 'cp {input} {output}.side; echo > {output}'\ndecode = 'cat {input}.side'",
        false,
    );
    let counts = finding(
        &sidecar
            .admit(&sidecar.bundle(), &["--format", "json"])
            .json(),
        "compression",
    )["counts"]
        .clone();
    assert_eq!(
        number(&counts["stored_bytes"]),
        number(&counts["raw_bytes"]) + 2
    );
}

#[test]
fn an_encode_that_misses_an_expectation_fails_and_is_not_rejected() {
    let sandbox = codec(
        "encode = 'echo chatter >&2; cat'\ndecode = ['cat']\nexpect.stderr_bytes = 0",
        true,
    );
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "fail")["findings"],
        "stderr_bytes is 16",
    );
}

#[test]
fn a_timed_codec_is_encoded_before_it_is_decoded_in_any_order() {
    for order in ["shuffled", "alternating", "sequential"] {
        let timed = gate(
            "limit",
            "z",
            "metric = 'wall'\nat_most = '1h'\nwhere = { operation = 'decode' }",
        );
        let sandbox = codec(
            &format!(
                "encode = ['gzip', '-n']\ndecode = ['gzip', '-d']\n{timed}[protocol]\norder = '{order}'"
            ),
            false,
        );
        let verdict = sandbox.verdict(&sandbox.bundle(), "pass");
        assert_eq!(
            finding(&verdict, "limit")["counts"]["samples"],
            if order == "sequential" { 1 } else { 10 }
        );
    }
}

#[test]
fn the_joined_reference_is_the_harder_one_for_many_small_files() {
    let joined = "[[gate]]\nid = 'joined'\nkind = 'compression'\nsubject = 'z'\nat_least = 0.01\nreference = 'joined'\nreference_level = 3";
    let sandbox = codec(
        &format!("encode = ['gzip', '-n']\ndecode = ['gzip', '-d']\n{joined}"),
        true,
    );
    (0..20).for_each(|copy| {
        sandbox.write(
            &format!("logs/copy-{copy}.log"),
            log(300, |number| number % 3),
        )
    });
    let verdict = sandbox.verdict(&sandbox.bundle(), "pass");
    let [apart, joined] = ["compression", "joined"]
        .map(|id| number(&finding(&verdict, id)["counts"]["reference_bytes"]));
    assert!(joined * 5 < apart, "{joined} {apart}");
}

#[test]
fn an_encode_that_does_its_work_only_once_gets_no_timing_figure() {
    let timed = gate(
        "limit",
        "z",
        "metric = 'wall'\nat_most = '1h'\nwhere = { operation = 'encode' }",
    );
    let lazy = "per = 'folder'\nencode = 'if mkdir {work}/done; then cp -r {input}/. {output}; fi'\ndecode = 'cp -r {input}/. {output}'";
    let sandbox = codec(&format!("{lazy}\n{timed}"), false);
    let bundle = sandbox.bundle();
    sandbox
        .admit(&bundle, &["--gates", "limit"])
        .exits(3)
        .says("only the first was decoded");
}
