//! What each side of `bench diff` is a checkout of.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::project::{Project, costing, sides};

#[test]
fn uncommitted_work_is_measured_and_the_repository_stays_as_it_was() {
    let project = Project::with_tool();
    project.write(".gitignore", "ignored\n");
    project.write("gone", "");
    let base = project.commit();
    project.write("tool", &costing("$(cat new ignored gone 2>/dev/null)"));
    project.shell("echo 115 > new; echo 9 > ignored; rm gone");
    let before = project.state();
    let diff = project
        .bench("diff -- ./tool")
        .exits(1)
        .says("+15.0%")
        .says("with uncommitted changes");
    assert_eq!(project.state(), before);

    let [candidate, recorded_base] = sides(&diff);
    assert_eq!(
        [&candidate["commit"], &recorded_base["commit"]],
        [&base, &base]
    );
    assert_eq!(
        [&candidate["uncommitted"], &recorded_base["uncommitted"]],
        [true, false]
    );
    project.commit();
    assert_eq!(
        candidate["tree"],
        project.shell("git rev-parse HEAD^{tree}")
    );
    assert!(
        !diff
            .evidence()
            .text("run.json")
            .contains(project.0.path("").to_str().unwrap())
    );
}

#[test]
fn each_side_is_a_whole_repository_at_a_path_of_the_same_length() {
    let project = Project::with_tool();
    project.write(".gitattributes", "README export-ignore\n");
    project.write_script(
        "sub/run",
        "#!/bin/sh\ncat ../README; git describe --tags --abbrev=0; pwd | wc -c; exec ../tool\n",
    );
    project.commit();
    project.shell("git tag v1; git checkout -qb topic; git commit -q --allow-empty -m next");
    project
        .bench_after(
            "cd sub; export GIT_DIR=$PWD/../.git GIT_WORK_TREE=$PWD/..",
            "diff --build 'git describe --tags' -- ./run",
        )
        .exits(0);
}

#[test]
fn the_base_is_where_the_branch_began_and_not_the_same_commit() {
    let project = Project::with_tool();
    project
        .bench("diff -- ./tool")
        .exits(2)
        .says("the same commit")
        .says("HEAD~1");
    project.bench_after("\"$BENCH\" diff --print-spec -- ./tool > $OUTSIDE/spec.toml; cp $OUTSIDE/spec.toml .; exec \"$BENCH\" run spec.toml", "diff x").exits(2).says("the same commit");
    project.shell("rm spec.toml");

    let fork = project.commit();
    project.write("tool", &costing("50"));
    project.commit();
    project.shell("git checkout -qb topic HEAD~1; echo two > README");
    assert_eq!(
        sides(&project.bench("diff -- ./tool").exits(0))[1]["commit"],
        fork
    );
    project.bench("diff main -- ./tool").exits(1);
    project
        .bench("diff nowhere -- ./tool")
        .exits(2)
        .says("no commit `nowhere`");
}

#[test]
fn a_shallow_clone_is_told_to_fetch() {
    let project = Project::with_tool();
    project.commit();
    project.shell("git clone -q --depth 1 file://$PWD ../shallow");
    for base in ["", "HEAD~1"] {
        project
            .bench_after("cd ../shallow", &format!("diff {base} -- ./tool"))
            .exits(2)
            .says("git fetch --unshallow");
    }
    project
        .bench_after(
            "cd ../shallow; echo two > README",
            "diff --build 'git log' -- ./tool",
        )
        .exits(0);
}

#[test]
fn submodules_are_there_whether_moved_edited_or_never_fetched() {
    let project = Project::new();
    project.write_script("tool", &costing("$(cat lib/cost)"));
    project.shell("git init -q ../lib; cd ../lib; echo 100 > cost; git add .; git commit -qm one; cd ../repo; git submodule -q add ../lib lib");
    project.commit();
    project.shell("echo 115 > lib/cost");
    let before = project.state();
    project.bench("diff -- ./tool").exits(1).says("+15.0%");
    assert_eq!(project.state(), before);
    project.shell("cd ../lib; echo 120 > cost; git commit -qam two; cd ../repo/lib; git checkout -q .; git pull -q");
    project.bench("diff -- ./tool").exits(1).says("+20.0%");
    project.commit();
    project.shell("git clone -q . ../clone");
    project
        .bench_after("cd ../clone", "diff HEAD~1 -- ./tool")
        .exits(1)
        .says("+20.0%");
}

#[test]
fn lfs_files_have_their_content() {
    let project = Project::new();
    project.write_script("tool", &costing("$(cat cost.bin)"));
    project
        .shell("git lfs install --local --skip-repo; git lfs track '*.bin'; echo 100 > cost.bin");
    project.commit();
    assert!(project.shell("git show HEAD:cost.bin").contains("git-lfs"));
    project.shell("echo 115 > cost.bin");
    let before = project.shell("find .git -type f | sort");
    project.bench("diff -- ./tool").exits(1).says("+15.0%");
    assert_eq!(project.shell("find .git -type f | sort"), before);
}

#[test]
fn a_candidate_that_does_not_build_fails_and_a_base_abstains() {
    let project = Project::new();
    project.write("tool.c", "int main() { return oops; }");
    project.commit();
    project.write("tool.c", "int main() {}");
    project
        .bench("diff --build 'make tool' -- ./tool")
        .exits(3)
        .says("the baseline has no figure")
        .says("its `build` failed");
    project.commit();
    project.write("tool.c", "int main() { return oops; }");
    project
        .bench("diff --build 'make tool' -- ./tool")
        .exits(1)
        .says("oops")
        .says("its `build` failed");
    project
        .bench("diff -- ./tool")
        .exits(2)
        .says("needs a `build`");
}

#[test]
fn ctrl_c_in_a_build_changes_nothing_and_leaves_no_build_to_trust() {
    let project = Project::with_tool();
    project.write("tool", &costing("$(cat built)"));
    let before = project.state();
    let arguments = "diff --build 'echo 100 > built; echo > $OUTSIDE/started; [ -e $OUTSIDE/go ] || sleep 60; echo 115 > built' -- ./tool";
    let mut bench = project
        .command("", arguments)
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    project.0.wait_for("started");
    project.shell(&format!("kill -INT -- -{}; touch ../go", bench.id()));
    assert_eq!(bench.wait().unwrap().code(), Some(130));
    assert_eq!(project.state(), before);
    project.bench(arguments).exits(1).says("+15.0%");
}

#[test]
fn commit_binds_the_side_that_is_judged() {
    let project = Project::with_tool();
    let (base, head) = (project.shell("git rev-parse HEAD"), project.commit());
    let admit = |commit: &str| {
        project.0.admit(
            &project.bench("diff HEAD~1 -- ./tool").exits(0).evidence(),
            &["--commit", commit],
        )
    };
    admit(&head).exits(0);
    admit(&base).exits(4).says("candidate ran on");
    project.write("README", "two");
    admit(&head).exits(4).says("uncommitted");
}
