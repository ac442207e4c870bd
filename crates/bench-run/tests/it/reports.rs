//! Formats, and `report`. `.ci/checks` gives the exports to the tools that they are for.

use std::process::Stdio;

use serde_json::Value;

use crate::forged_samples::timing;
use crate::logs::three_gates;
use crate::support::{Bundle, Finished, RUNNER, Sandbox, admitter, finish, gate, shared};

const FORMATS: [&str; 11] = [
    "text",
    "json",
    "markdown",
    "junit",
    "csv",
    "parquet",
    "hyperfine",
    "bencher",
    "otlp",
    "in-toto",
    "results-v1",
];

fn report(sandbox: &Sandbox, bundles: &[&Bundle], flags: &[&str]) -> Finished {
    finish(
        sandbox
            .command(admitter())
            .arg("report")
            .args(bundles.iter().map(|bundle| &bundle.0))
            .args(flags),
    )
}

#[test]
fn every_format_keeps_the_exit_code_and_a_rejected_bundle_has_no_figures() {
    let sandbox = three_gates(true);
    let passing = sandbox.bundle();
    let failing = sandbox.forge(&passing, |bundle| {
        bundle.replace("spec.toml", "1.2", "1000000")
    });
    let abstaining = sandbox.forge(&passing, |bundle| {
        bundle.replace("spec.toml", "by_line = 1000", "by_line = 7000")
    });
    let rejected = sandbox.forge(&passing, |bundle| {
        bundle.edit_run(|run| run["stores"][0]["stored_bytes"] = 1.into())
    });
    let figure = sandbox.verdict(&passing, "pass")["findings"][0]["value"]["display"]
        .as_str()
        .unwrap()
        .to_owned();
    for format in FORMATS {
        for (bundle, code) in [(&passing, 0), (&failing, 1), (&abstaining, 3)] {
            assert!(
                !sandbox
                    .admit(bundle, &["--format", format])
                    .exits(code)
                    .stdout
                    .is_empty(),
                "{format}"
            );
        }
        let output = sandbox
            .admit(&rejected, &["--format", format])
            .exits(4)
            .says("stored-count")
            .stdout;
        assert!(
            !output.contains(&figure) && (output.is_empty() || FORMATS[..4].contains(&format)),
            "{format}"
        );
    }
    sandbox.write("README.md", "mine\n");
    report(&sandbox, &[&passing, &rejected], &["--update", "README.md"])
        .exits(4)
        .says("stored-count");
    assert_eq!(sandbox.read("README.md"), "mine\n");
    report(&sandbox, &[&rejected], &["--html", "page.html"]).exits(4);
    assert!(
        sandbox.read("page.html").contains("stored-count")
            && !sandbox.read("page.html").contains("<svg")
    );
    report(&sandbox, &[&passing, &abstaining], &["--html", "page.html"]).exits(3);
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\ncommand = ['false']\n{}",
        gate("succeeds", "a", "")
    ));
    let bundle = sandbox.bundle();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for format in &FORMATS[..10] {
        finish(
            sandbox
                .command(admitter())
                .arg(&bundle.0)
                .args(["--format", format])
                .stdout(closed())
                .stderr(closed()),
        )
        .exits(1);
    }
    finish(sandbox.run_command(&[]).stdout(closed()).stderr(closed())).exits(0);
}

/// `script` gives the commands a terminal.
#[test]
fn a_terminal_gets_colour_unless_no_color_is_set_and_a_bar_with_an_estimate() {
    let sandbox = Sandbox::with_spec(&format!(
        "[subject.a]\ncommand = ['sleep', '0.05']\n{}",
        gate("succeeds", "a", "")
    ));
    let on_terminal = |line: String| {
        finish(
            sandbox
                .command("script")
                .env("TERM", "xterm")
                .env_remove("NO_COLOR")
                .args(["-qec", &line, "/dev/null"]),
        )
        .exits(0)
    };
    on_terminal(format!("stty cols 100; {RUNNER} spec.toml")).says("/11 runs, about ");
    let admit = format!("{} evidence/*-nogit", admitter().display());
    assert!(on_terminal(admit.clone()).stdout.contains("\x1b["));
    assert!(
        !on_terminal(format!("NO_COLOR=1 {admit}"))
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn update_rewrites_its_section_in_place_and_nothing_else() {
    let (sandbox, first) = timing();
    let example = "```\r\n<!-- bench-admit spec=example -->\r\n```";
    sandbox.write("README.md", format!("\u{feff}# Title\r\n{example}"));
    report(&sandbox, &[&first], &["--update", "README.md"]).exits(0);
    sandbox.write(
        "README.md",
        sandbox.read("README.md") + "After, with no line end",
    );
    let once = sandbox.read("README.md");
    report(&sandbox, &[&first], &["--update", "README.md"]).exits(0);
    assert_eq!(sandbox.read("README.md"), once);

    let (second, tagged) = (
        sandbox.bundle(),
        sandbox
            .run(&["--hardware-kind", "big --> iron"])
            .exits(0)
            .bundle(),
    );
    sandbox.shell("mv README.md real.md; ln -s real.md README.md");
    report(
        &sandbox,
        &[&tagged, &second, &first],
        &["--update", "README.md"],
    )
    .exits(0);
    let text = sandbox.read("real.md");
    let id = |bundle: &Bundle| bundle.run()["id"].as_str().unwrap().to_owned();
    assert!(
        text.starts_with(&format!("\u{feff}# Title\r\n{example}\r\n\r\n<!--"))
            && !text.replace("\r\n", "").contains('\n'),
        "{text}"
    );
    let (before, after) = text.split_once("After, with no line end").unwrap();
    assert!(
        before.contains(&format!("| unknown | {} |", id(&second))) && !text.contains(&id(&first)),
        "{text}"
    );
    assert!(
        after.contains(&format!("| big --\\> iron | {} |", id(&tagged))),
        "{text}"
    );
}

#[test]
fn a_run_of_some_gates_leaves_the_other_figures() {
    let sandbox = three_gates(false);
    let whole = sandbox.bundle();
    report(&sandbox, &[&whole], &["--update", "new.md"]).exits(0);
    let before = sandbox.read("new.md");
    let some = sandbox
        .run(&["--gates", "reconstruction"])
        .exits(0)
        .bundle();
    report(
        &sandbox,
        &[&some],
        &["--update", "new.md", "--gates", "reconstruction"],
    )
    .exits(0);
    let after = sandbox.read("new.md");
    let changed: Vec<_> = before
        .lines()
        .zip(after.lines())
        .filter(|(old, new)| old != new)
        .collect();
    assert!(
        matches!(changed[..], [(_, new)] if new.starts_with("| reconstruction |")),
        "{after}"
    );
    report(&sandbox, &[&whole, &some], &["--check", "new.md"]).exits(0);
    report(&sandbox, &[&some], &["--check", "new.md"])
        .exits(1)
        .says("does not give | compression");
}

#[test]
fn check_finds_each_drift() {
    let (sandbox, bundle) = timing();
    sandbox.write("README.md", "No figures.\n");
    report(&sandbox, &[&bundle], &["--check", "README.md"])
        .exits(1)
        .says("no section");
    report(&sandbox, &[&bundle], &["--update", "README.md"]).exits(0);
    report(&sandbox, &[&bundle], &["--check", "README.md"]).exits(0);
    let published = sandbox.read("README.md");
    let row = published
        .lines()
        .find(|line| line.starts_with("| ratio"))
        .unwrap();
    let figure = format!("| {} |", row.split(" | ").nth(3).unwrap());
    for (old, new, code, cause) in [
        (figure.as_str(), "| 0.001 |", 1, "does not give"),
        (row, "", 1, "lacks | ratio"),
        (
            "hardware=unknown",
            "hardware=other",
            1,
            "none of these bundles",
        ),
        ("<!-- /bench-admit -->", "", 2, "line 3"),
    ] {
        sandbox.write("README.md", published.replace(old, new));
        report(&sandbox, &[&bundle], &["--check", "README.md"])
            .exits(code)
            .says(cause);
    }
    report(&sandbox, &[&bundle], &["--update", "README.md"]).exits(2);
}

#[test]
fn a_gate_met_in_a_run_that_cannot_pass_is_published_as_no_pass() {
    let sandbox = three_gates(false);
    sandbox.write(
        "spec.toml",
        sandbox.read("spec.toml") + "[claim]\nhardware_kind = 'rig'\n",
    );
    let bundle = sandbox.bundle();
    report(&sandbox, &[&bundle], &["--update", "README.md"]).exits(3);
    assert!(!sandbox.read("README.md").contains("| pass |"));
    assert_eq!(
        sandbox.admit(&bundle, &["--format", "results-v1"]).json()["a1"]["pass"],
        false
    );
    assert_eq!(
        sandbox.admit(&bundle, &["--format", "in-toto"]).json()["predicate"]["result"],
        "FAILED"
    );
}

/// The keys and the kinds of value, with each array as its first item.
fn shape(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), shape(value)))
            .collect(),
        Value::Array(items) => items.iter().take(1).map(shape).collect(),
        Value::Number(number) => if number.is_f64() { "float" } else { "integer" }.into(),
        Value::String(_) => "string".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Null => Value::Null,
    }
}

#[test]
fn results_v1_has_the_shape_of_the_example_and_nulls_for_what_was_not_judged() {
    let sandbox = three_gates(false);
    let bundle = sandbox.bundle();
    let results = sandbox
        .admit(&bundle, &["--format", "results-v1"])
        .exits(0)
        .json();
    let sizes = ["data", "audit", "total"].map(|part| {
        results["ourios"][format!("{part}_parquet_bytes")]
            .as_u64()
            .unwrap()
    });
    assert_eq!(
        (
            sizes[0] + sizes[1],
            &bundle.run()["stores"][0]["stored_bytes"]
        ),
        (sizes[2], &sizes[2].into())
    );

    let short = sandbox.forge(&bundle, |bundle| {
        bundle.replace("spec.toml", "by_line = 1000", "by_line = 7000")
    });
    let narrow = sandbox
        .admit(
            &short,
            &["--format", "results-v1", "--gates", "convergence"],
        )
        .exits(3)
        .json();
    let c2 = &narrow["c2"];
    assert!(
        [
            &narrow["a1"],
            &narrow["c1"],
            &c2["pass"],
            &c2["template_count_at_1m_lines"],
            &c2["convergence_ratio"]
        ]
        .iter()
        .all(|value| value.is_null())
    );
    assert_eq!(c2["template_count_at_end"], 7);
    let (timed, bundle) = timing();
    timed
        .admit(&bundle, &["--format", "results-v1"])
        .exits(2)
        .says("one store on one corpus");

    let Some(example) = shared("results-v1.json") else {
        return;
    };
    assert_eq!(
        shape(&results),
        shape(&serde_json::from_slice(&std::fs::read(example).unwrap()).unwrap())
    );
}

#[test]
fn both_commands_complete_in_bash() {
    let sandbox = Sandbox::new();
    for (program, name, typed, completed) in [
        (RUNNER.into(), "bench-run", "--keep", "--keep-work"),
        (admitter(), "bench-admit", "aud", "audit"),
    ] {
        let function = format!("$(complete -p {name} | sed 's/.*-F //; s/ .*//')");
        let script = format!(
            "set +u; source <({} completions bash); COMP_WORDS=({name} {typed}); COMP_CWORD=1; {function} {name} {typed} {name}; echo $COMPREPLY",
            program.display()
        );
        assert_eq!(sandbox.shell(&script).trim(), completed);
    }
}
