//! A build or a run that does not use what its side holds.

use crate::project::{Project, costing};

/// `tool` is made from `source`, whose cost is 100 in the commit and 200 in the working tree.
fn slower() -> Project {
    let project = Project::new();
    project.write_script("source", &costing("100"));
    project.commit();
    project.write_script("source", &costing("200"));
    project
}

#[test]
fn a_build_that_reads_the_users_checkout_abstains() {
    let project = slower();
    for build in [
        "\"cp $PWD/source tool\"",
        "'cp $OUTSIDE/repo/source tool'",
        "'cd $OUTSIDE/repo; cp source $OLDPWD/tool'",
    ] {
        for _ in ["built", "again"] {
            project
                .bench(&format!("diff --build {build} -- ./tool"))
                .exits(3)
                .says("its build read source in your checkout");
        }
    }
    project
        .bench("diff --build 'cp source tool' -- ./tool")
        .exits(1);
}

#[test]
fn a_build_may_read_what_both_sides_have_alike() {
    let project = slower();
    project
        .bench("diff --build 'cat $OUTSIDE/repo/README; cp source tool' -- ./tool")
        .exits(1)
        .says("200 against 100");
}

#[test]
fn a_change_to_a_file_outside_renews_a_cached_build() {
    let project = Project::with_tool();
    project.write("README", "two");
    project.0.write(
        "build.mk",
        "all:\n\tcp $(OUTSIDE)/driver driver; chmod +x driver\n",
    );
    let diff = "diff --build 'make -sf $OUTSIDE/build.mk' -- ./driver";
    project.0.write("driver", costing("300"));
    project.bench(diff).exits(0).says("300 against 300");
    project.0.write("driver", costing("100"));
    project.write("README", "three");
    project.bench(diff).exits(0).says("100 against 100");
}

#[test]
fn a_stale_vendored_copy_or_an_installed_library_abstains() {
    let project = Project::new();
    project.write_script("source", &costing("100"));
    project.shell("mkdir -p app/vendor; cp -p source app/vendor; echo old > ../libcost.a");
    project.commit();
    project.write_script("source", &costing("200"));
    project
        .bench("diff --build 'cp app/vendor/source tool' -- ./tool")
        .exits(3)
        .says("app/vendor/source, which is another copy");
    let build =
        "cp source libcost.a; cat $OUTSIDE/libcost.a; git show HEAD:source > tool; chmod +x tool";
    project
        .bench(&format!("diff --build '{build}' -- ./tool"))
        .exits(3)
        .says("libcost.a, which is another copy");
}

#[test]
fn an_empty_new_file_is_no_change() {
    let project = Project::with_tool();
    project
        .bench("diff -- ./tool > result.txt")
        .exits(2)
        .says("with no change between them");
    project.write("notes.txt", "to do");
    project
        .bench("diff -- ./tool")
        .exits(0)
        .says("but for new files (notes.txt, result.txt)");
}

#[test]
fn output_that_goes_to_a_named_file_is_compared() {
    let project = Project::with_tool();
    project.write("README", "two");
    for file in ["out.txt", &project.0.path("out.txt").to_string_lossy()] {
        let diff = format!("diff -- './tool > {file}'");
        project.write_script("tool", &costing("100"));
        project.bench(&diff).exits(0);
        project.write_script("tool", &costing("100").replace("done", "less"));
        project
            .bench(&diff)
            .exits(3)
            .says("does not give what base does");
        project
            .bench(&diff.replace("diff", "diff --different-output"))
            .exits(0);
    }
    project
        .bench("diff -- './tool > /dev/null; date +%N > out.txt'")
        .exits(0);
}
