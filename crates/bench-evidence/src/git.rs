//! What `bench` asks of the repository around the present folder. It changes nothing there.

use std::process::Command;

use bench_format::plan::WORKTREE;

use crate::error::Error;

/// In the order in which they are taken for the default branch.
const DEFAULT_BRANCHES: [&str; 9] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
    "origin/trunk",
    "trunk",
    "origin/develop",
    "develop",
];

/// `None` if git says no.
fn ask(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .output()
        .ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}

fn find(name: &str) -> Option<String> {
    ask(&[
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        &format!("{name}^{{commit}}"),
    ])
}

/// `cause`, or what lies behind it.
fn missing(cause: &str) -> Error {
    Error::Usage(
        match ask(&["rev-parse", "--is-shallow-repository"]).as_deref() {
            None => "this needs git, and a folder in a git checkout".into(),
            Some("true") => format!(
                "{cause}\nThis clone is shallow. Fetch more history:\n    git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
            ),
            Some(_) => cause.into(),
        },
    )
}

pub fn commit(name: &str) -> Result<String, Error> {
    find(name).ok_or_else(|| missing(&format!("git knows no commit `{name}`")))
}

/// Where HEAD left the default branch.
pub fn default_base() -> Result<String, Error> {
    let Some(branch) = DEFAULT_BRANCHES
        .into_iter()
        .find(|branch| find(branch).is_some())
    else {
        return Err(missing(
            "there is no default branch, such as `main`; name a base, as in `bench diff HEAD~1`",
        ));
    };
    ask(&["merge-base", "HEAD", branch]).ok_or_else(|| {
        missing(&format!(
            "HEAD and `{branch}` have no commit in common; name a base"
        ))
    })
}

pub fn is_ancestor(earlier: &str, later: &str) -> bool {
    ask(&["merge-base", "--is-ancestor", earlier, later]).is_some()
}

pub fn require_ancestor(earlier: &str, later: &str) -> Result<(), Error> {
    if earlier != later && is_ancestor(earlier, later) {
        return Ok(());
    }
    Err(missing(
        "GOOD must be an earlier commit in the history of BAD",
    ))
}

/// `last` and its first parents, back to the history of `since`, with the oldest first.
pub fn first_parents(since: &str, last: &str) -> Vec<String> {
    let commits = ask(&[
        "rev-list",
        "--first-parent",
        "--reverse",
        &format!("{since}..{last}"),
        "--",
    ]);
    commits
        .iter()
        .flat_map(|commits| commits.lines())
        .map(Into::into)
        .collect()
}

pub fn parents(commit: &str) -> Vec<String> {
    let parents = ask(&["rev-parse", &format!("{commit}^@")]);
    parents
        .iter()
        .flat_map(|parents| parents.lines())
        .map(Into::into)
        .collect()
}

/// The first of `files`, in or under the present folder, that matches all the patterns.
pub fn file_with(revision: &str, patterns: &[&str], files: &[&str]) -> Option<String> {
    let mut arguments = vec![
        "grep",
        "--no-color",
        "--no-recurse-submodules",
        "--files-with-matches",
        "--extended-regexp",
        "--all-match",
    ];
    arguments.extend(patterns.iter().flat_map(|pattern| ["-e", pattern]));
    arguments.extend([
        if revision == WORKTREE {
            "--untracked"
        } else {
            revision
        },
        "--",
    ]);
    arguments.extend(files);
    arguments.extend([
        ":(exclude,glob)**/vendor/**",
        ":(exclude,glob)**/testdata/**",
        ":(exclude,glob)**/third_party/**",
    ]);
    let found = ask(&arguments)?;
    Some(
        found
            .lines()
            .next()?
            .trim_start_matches(&format!("{revision}:"))
            .into(),
    )
}

/// Its short hash and its title.
pub fn describe(commit: &str) -> String {
    let line = ask(&[
        "log",
        "-1",
        "--no-show-signature",
        "--format=%h %s",
        commit,
        "--",
    ]);
    bench_format::text::printable(line.as_deref().unwrap_or(commit)).into()
}
