//! The commit that the spec lies in, and whether the checkout is exactly that commit.

use std::path::Path;
use std::process::{Command, Stdio};

use bench_format::run::Checkout;

/// Bundles, their logs and their verdicts, wherever they lie: evidence is no change to the code.
const EVIDENCE: [&str; 2] = [
    ":(top,exclude,glob)**/????-??-??T??-??-??.???Z-*",
    ":(top,exclude,glob)**/????-??-??T??-??-??.???Z-*/**",
];

pub fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("--no-optional-locks")
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    git
}

fn is_tracked(folder: &Path, path: &Path) -> Command {
    let mut git = git(folder);
    git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"])
        .arg(path);
    git
}

/// From the present folder.
pub fn tracks(path: &Path) -> bool {
    is_tracked(".".as_ref(), path)
        .output()
        .is_ok_and(|output| output.status.success())
}

/// `None` outside a checkout, without git, or before the first commit.
pub fn detect(spec: &Path) -> Option<Checkout> {
    let folder = spec.parent()?;
    if !folder
        .ancestors()
        .any(|folder| folder.join(".git").exists())
    {
        return None;
    }
    // An ignored spec, or one that a temporary folder holds, leaves the status clean.
    let tracked = is_tracked(folder, spec.file_name()?.as_ref()).spawn();
    let status = git(folder)
        .args([
            "status",
            "--porcelain=v2",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=all",
            "--ignore-submodules=none",
            "--",
            ":/",
        ])
        .args(EVIDENCE)
        .output();
    let tracked = tracked
        .and_then(|mut git| git.wait())
        .is_ok_and(|status| status.success());
    let status = status.ok().filter(|output| output.status.success())?.stdout;
    let status = String::from_utf8_lossy(&status);
    let commit = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))
        .filter(|&commit| commit != "(initial)")?;
    Some(Checkout {
        commit: commit.into(),
        dirty: !tracked || status.lines().any(|line| !line.starts_with('#')),
    })
}
