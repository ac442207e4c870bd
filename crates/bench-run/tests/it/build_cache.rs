//! A build is reused only while nothing that it depends on has changed.

use std::fs;

use crate::project::{Project, costing, sides};

const DIFF: &str = "diff --build 'echo >> $OUTSIDE/builds; make -s' -- ./tool";

/// Its makefile does not know that `tool` depends on `cost`.
fn with_makefile() -> Project {
    let project = Project::new();
    project.write("tool.in", &costing("COST"));
    project.write("cost", "100");
    project.write("Makefile", "tool: tool.in\n\tsed s/COST/$$(($$(cat cost) + 0$$EXTRA))/ tool.in > tool; chmod +x tool\n");
    project.write(".gitignore", "tool\n");
    project.commit();
    project.write("README", "two");
    project
}

fn builds(project: &Project) -> usize {
    project.0.read("builds").len()
}

#[test]
fn an_edit_that_keeps_size_and_time_is_built() {
    let project = with_makefile();
    project.bench(DIFF).exits(0);
    assert_eq!(
        sides(&project.bench_after("export TERM_SESSION=2", DIFF).exits(0))
            .map(|side| side["cached"] == true),
        [true, true]
    );
    assert_eq!(builds(&project), 2);
    project.shell("git config core.trustctime false; git update-index --assume-unchanged cost");
    for (cost, code) in [(115, 1), (100, 0), (130, 1)] {
        project.shell(&format!(
            "cp -p cost ../before; printf {cost} > cost; touch -r ../before cost"
        ));
        project
            .bench(DIFF)
            .exits(code)
            .says(&format!("{cost} against 100"));
    }
    assert_eq!(builds(&project), 5);
}

#[test]
fn another_variable_or_tool_builds_both_sides_again() {
    let project = with_makefile();
    project.bench(DIFF).exits(0);
    project
        .bench_after("export EXTRA=1", DIFF)
        .exits(0)
        .says("101 against 101");
    let with_make = |script: &str| {
        project.shell(&format!(
            "mkdir -p ../bin; echo '{script} exec {} \"$@\"' > ../bin/make; chmod +x ../bin/make",
            project.shell("command -v make")
        ));
        project
            .bench_after("PATH=$OUTSIDE/bin:$PATH", DIFF)
            .exits(0)
    };
    with_make("EXTRA=2").says("102 against 102");
    with_make("EXTRA=3").says("103 against 103");
}

#[test]
fn a_product_that_git_does_not_ignore_is_made_again() {
    let project = with_makefile();
    project.shell("rm .gitignore; make -s; sed -i s/COST/115/ tool.in");
    project.bench(DIFF).exits(1);
}

#[test]
fn what_a_run_left_in_its_checkout_is_gone_by_the_next() {
    let project = Project::new();
    project.write("log", "");
    project.write_script(
        "tool",
        &(costing("$((1 + $(cat log new 2>/dev/null | wc -l) / 70))") + "echo >> $1\n"),
    );
    project.commit();
    project.write("README", "two");
    for file in ["new", "new", "log", "log"] {
        let diff = project.bench(&format!("diff -- ./tool {file}")).exits(0);
        assert!(
            diff.evidence()
                .samples()
                .iter()
                .all(|sample| sample["reported"]["cost"][0] == 1)
        );
    }
}

#[test]
fn the_cache_stays_bounded() {
    let project = with_makefile();
    for number in 0..10 {
        project
            .bench_after(
                &format!("cp -r . ../copy{number}; cd ../copy{number}"),
                DIFF,
            )
            .exits(0);
    }
    let slots = fs::read_dir(project.0.path("cache/bench-evidence/builds"))
        .unwrap()
        .flatten();
    assert_eq!(slots.filter(|slot| slot.path().is_dir()).count(), 16);
}
