//! `bench bisect`.

use crate::project::{Project, costing};
use crate::support::Finished;

/// A commit for each cost, after one of 100 that is tagged `good`. A cost of 0 does not build.
fn history(costs: &[u32]) -> (Project, Vec<String>) {
    let project = Project::new();
    project.write_script("tool", &costing("$(($(cat costs/* | paste -sd+)))"));
    let commit = |cost: &u32| {
        project.write("costs/main", &format!("{cost}\n"));
        project.commit()
    };
    commit(&100);
    project.shell("git tag good");
    let commits = costs.iter().map(commit).collect();
    (project, commits)
}

fn bisect(project: &Project) -> Finished {
    project.bench("bisect good --build '! grep -qx 0 costs/main' -- ./tool")
}

fn last_line(finished: &Finished) -> &str {
    finished.stdout.lines().last().unwrap()
}

#[test]
fn it_finds_the_commit_past_those_that_do_not_build() {
    let (project, commits) = history(&[100, 100, 0, 0, 101, 112, 112, 112]);
    let before = project.state();
    let found = bisect(&project).exits(0).says("its `build` failed");
    assert_eq!(last_line(&found), commits[5]);
    assert_eq!(project.state(), before);
    project
        .0
        .admitter(&["audit", "state/bench-evidence"])
        .exits(0);
}

#[test]
fn it_blames_no_one_commit_unless_that_is_slower_than_its_parent() {
    let (project, commits) = history(&[102, 104, 106, 108, 110]);
    assert!(
        last_line(
            &bisect(&project)
                .exits(3)
                .says("spread over several commits")
        )
        .ends_with(&commits[2])
    );

    let (project, commits) = history(&[100, 0, 120, 120]);
    assert_eq!(
        last_line(&bisect(&project).exits(3)),
        format!("{}..{}", commits[0], commits[2])
    );

    let (project, _) = history(&[100, 101]);
    bisect(&project)
        .exits(3)
        .says("BAD is not slower than GOOD");
    project
        .bench("bisect HEAD good -- ./tool")
        .exits(2)
        .says("an earlier commit");
}

#[test]
fn it_looks_inside_a_merge() {
    let (project, _) = history(&[100]);
    project.shell("git checkout -qb topic");
    let commit = |cost: &str| {
        project.write("costs/topic", cost);
        project.commit()
    };
    let culprit = ["1\n", "20\n", "21\n"].map(commit)[1].clone();
    project.shell("git checkout -q main; git commit -q --allow-empty -m a; git merge -q --no-ff topic -m merge; git commit -q --allow-empty -m b");
    assert_eq!(last_line(&bisect(&project).exits(0)), culprit);
}
