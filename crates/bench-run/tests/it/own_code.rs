//! Each side must be seen to run its own code, and to do the same work.

use serde_json::json;

use crate::project::{Project, costing};

/// The candidate is slower, and a copy of the base's `tool` is installed.
fn with_installed_copy() -> Project {
    let project = Project::with_tool();
    project.shell("mkdir ../bin; cp tool ../bin");
    project.write_script("wrapper", "#!/bin/sh\n\"$@\"\n");
    project.commit();
    project.write("tool", &costing("500"));
    project
}

#[test]
fn code_from_anywhere_else_abstains_and_is_named() {
    let project = with_installed_copy();
    let cases = [
        ("-- tool", "…/bin/tool"),
        ("-- $OUTSIDE/bin/tool", "…/bin/tool"),
        (
            "-- './wrapper tool'",
            "another copy of what its checkout has",
        ),
        ("-- $PWD/tool", "it ran tool from your checkout"),
        (
            "-- \"./wrapper sh $PWD/tool\"",
            "it ran tool from your checkout",
        ),
        (
            "-- \"./wrapper sh -c '. $PWD/tool'\"",
            "it ran tool from your checkout",
        ),
        (
            "--build 'cp tool $OUTSIDE/shared' -- \"./wrapper $OUTSIDE/shared\"",
            "was written while a side was built",
        ),
        (
            "--build 'cp tool $OUTSIDE/shared' -- \"./wrapper $OUTSIDE/shared\"",
            "was written while a side was built",
        ),
        (
            "--build 'ln -sf $PWD/tool $OUTSIDE/link' -- \"./wrapper $OUTSIDE/link\"",
            "of another side",
        ),
    ];
    for (arguments, cause) in cases {
        project
            .bench_after("PATH=$PATH:$OUTSIDE/bin", &format!("diff {arguments}"))
            .exits(3)
            .says(cause);
    }
    for arguments in ["./tool", "sh tool", "'./wrapper ./tool'", "tool"] {
        project
            .bench_after("PATH=$PWD:$PATH", &format!("diff -- {arguments}"))
            .exits(1);
    }
}

#[test]
fn a_source_file_that_is_only_read_is_not_its_code() {
    let project = with_installed_copy();
    project.shell("cp ../bin/tool ../bin/search; echo 'grep -c a tool x.py > /dev/null || :' >> ../bin/search; echo a > x.py");
    project
        .bench("diff -- $OUTSIDE/bin/search")
        .exits(3)
        .says("it ran no code from its own checkout");
}

#[test]
fn changed_sources_that_nothing_compiles_abstain() {
    let project = Project::with_tool();
    project.write("core.c", "int slow;");
    project
        .bench("diff -- ./tool")
        .exits(3)
        .says("core.c differs between the sides");
    project.bench("diff --build true -- ./tool").exits(0);
}

#[test]
fn data_may_come_from_the_users_checkout() {
    let project = Project::new();
    project.write_script("tool", &costing("$(cat \"$1\")"));
    project.commit();
    project.write("input", "100");
    project.bench("diff -- ./tool $PWD/input").exits(0);
    project
        .bench("diff -- ./tool input")
        .exits(3)
        .says("give its absolute path");
}

#[test]
fn other_output_abstains_unless_it_is_intended() {
    let project = Project::with_tool();
    project.write("tool", &(costing("10") + "echo wrong\n"));
    project
        .bench("diff -- ./tool")
        .exits(3)
        .says(r#"line 2 is "wrong\n", not """#);
    project.bench("diff --different-output -- ./tool").exits(0);
    project.write("tool", &(costing("100") + "echo $$\n"));
    project.commit();
    project.write("README", "two");
    project
        .bench("diff -- ./tool")
        .exits(0)
        .says("were not held to the same output");
    project.write("tool", &costing("10").replace("echo done", ""));
    project
        .bench("diff -- ./tool")
        .exits(3)
        .says("printed nothing");
}

#[test]
fn the_admitter_demands_the_observation() {
    let project = Project::with_tool();
    project.write("README", "two");
    let (sandbox, bundle) = (
        &project.0,
        project.bench("diff -- ./tool").exits(0).evidence(),
    );
    let forged = |pointer: &str, value| {
        sandbox.forge(&bundle, |copy| {
            copy.edit_run(|run| *run.pointer_mut(pointer).unwrap() = value)
        })
    };
    for side in 0..2 {
        sandbox.verdict(
            &forged(&format!("/revisions/{side}/code"), json!(null)),
            "abstain",
        );
        sandbox.verdict(
            &forged(&format!("/revisions/{side}/code/own"), json!([])),
            "abstain",
        );
    }
    sandbox.rejects(
        &forged("/revisions", json!([])),
        "record-mismatch",
        &["revision"],
    );
    sandbox.rejects(
        &forged("/revisions/1/commit", json!("0".repeat(40))),
        "record-mismatch",
        &["base"],
    );
    sandbox.rejects(
        &forged("/revisions/1/uncommitted", json!(true)),
        "record-mismatch",
        &["base"],
    );
}
