//! A snapshot of the user's files as they are. Every file is read, so an edit that keeps a file's size
//! and time is seen. Git gets an index and an object folder of its own for this, and writes nowhere else.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::Glob;

use super::git::{Entries, Entry, Git, git, path_of, terminated};
use super::snapshot::{Repository, Snapshot};
use crate::base::error::{AtPath, Error};
use crate::inputs::checkout::EVIDENCE_NAME;

/// A folder that holds one of these is a cache or an environment, with stale builds and paths in it.
const NOT_SOURCE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// `left_out` are paths that are no change to the code while git does not track them.
pub(super) fn snapshot(
    repository: &Repository,
    scratch: &Path,
    left_out: &[PathBuf],
) -> Result<Snapshot, Error> {
    let (root, head) = (&repository.root, repository.snapshot("HEAD")?);
    let mut entries = git(root).entries(&["ls-files", "-s", "-z"])?;
    let (untracked, nested) = untracked(root, left_out)?;
    entries.extend(nested.into_iter().map(|path| (path, Entry::submodule(""))));

    let mut submodules = Vec::new();
    for (path, entry) in entries.iter_mut().filter(|(_, entry)| entry.is_submodule()) {
        let mut inner = None;
        if root.join(path).join(".git").exists() {
            let scratch = scratch.join(format!("submodule-{}", submodules.len()));
            let found = inner.insert(snapshot(
                &Repository::at(&root.join(path))?,
                &scratch,
                left_out,
            )?);
            entry.id.clone_from(if found.is_uncommitted() {
                &found.tree
            } else {
                &found.commit
            });
        }
        submodules.push((path.clone(), inner));
    }

    let (entries, tree) = hash(root, scratch, &entries, untracked)?;
    let is_new = |(path, entry): &(&PathBuf, &Entry)| {
        !entry.is_submodule() && head.entries.get(*path) != Some(entry)
    };
    let new = entries
        .iter()
        .filter(is_new)
        .map(|(path, _)| path)
        .filter(|path| root.join(path).symlink_metadata().is_ok());
    in_scratch(root, scratch, "new")?
        .input(terminated(new))
        .run(&["update-index", "--add", "-z", "--stdin"])?;
    Ok(Snapshot {
        new_objects: (tree != head.tree).then(|| scratch.into()),
        tree,
        entries,
        submodules,
        ..head
    })
}

/// With the index `name`. A side gets the LFS files of `new` alone.
fn in_scratch(root: &Path, scratch: &Path, name: &str) -> Result<Git, Error> {
    let objects = scratch.join("objects");
    fs::create_dir_all(&objects).doing("create", &objects)?;
    Ok(git(root)
        .env("GIT_INDEX_FILE", scratch.join(format!("{name}.index")))
        .env("GIT_OBJECT_DIRECTORY", objects)
        .setting("core.sparseCheckout", "false")
        .setting("index.sparse", "false")
        .setting("core.hooksPath", scratch.join("hooks"))
        .setting(
            "lfs.storage",
            scratch.join(if name == "new" { "lfs" } else { "unused-lfs" }),
        ))
}

/// The entries as the files are now, and their tree.
fn hash(
    root: &Path,
    scratch: &Path,
    indexed: &Entries,
    untracked: Vec<PathBuf>,
) -> Result<(Entries, String), Error> {
    // A sparse checkout leaves these out, and that deletes nothing.
    let tags = git(root).records(&["ls-files", "-t", "-z"])?;
    let sparse = tags
        .iter()
        .filter_map(|record| record.strip_prefix(b"S "))
        .map(path_of);
    let absent: BTreeSet<_> = sparse.filter(|path| !root.join(path).exists()).collect();

    let files = indexed
        .iter()
        .filter(|(path, entry)| !entry.is_submodule() && !absent.contains(*path));
    let (present, gone): (Vec<_>, Vec<_>) = files.map(|(path, _)| path).partition(|path| {
        root.join(path)
            .symlink_metadata()
            .is_ok_and(|file| !file.is_dir())
    });
    let mut kept = indexed.clone();
    for path in gone {
        kept.remove(path);
    }
    let all = || in_scratch(root, scratch, "all");
    all()?.add_entries(&kept)?;
    all()?
        .input(terminated(present.into_iter().chain(&untracked)))
        .run(&[
            "update-index",
            "--add",
            "--replace",
            "--info-only",
            "-z",
            "--stdin",
        ])?;
    Ok((
        all()?.entries(&["ls-files", "-s", "-z"])?,
        all()?.line(&["write-tree", "--missing-ok"])?,
    ))
}

/// The files, and the repositories, that git neither tracks nor ignores.
fn untracked(root: &Path, left_out: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let evidence = Glob::new(EVIDENCE_NAME)
        .expect("it is a valid glob")
        .compile_matcher();
    let is_left_out = |path: &Path| {
        path.iter()
            .any(|name| name == "__pycache__" || evidence.is_match(name))
            || left_out
                .iter()
                .any(|other| root.join(path).starts_with(other))
            || path.ancestors().skip(1).any(|folder| {
                folder != Path::new("")
                    && NOT_SOURCE_MARKS
                        .iter()
                        .any(|mark| root.join(folder).join(mark).exists())
            })
    };
    let (mut files, mut repositories) = (Vec::new(), Vec::new());
    for record in git(root).records(&["ls-files", "--others", "--exclude-standard", "-z"])? {
        let (path, is_repository) = (
            path_of(record.strip_suffix(b"/").unwrap_or(&record)),
            record.ends_with(b"/"),
        );
        if is_left_out(&path) {
            continue;
        }
        if !is_repository {
            files.push(path);
        } else if Repository::at(&root.join(&path))?
            .commit_named("HEAD")
            .is_some()
        {
            repositories.push(path);
        }
    }
    Ok((files, repositories))
}
