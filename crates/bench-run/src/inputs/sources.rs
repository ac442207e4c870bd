//! The files around the spec of a shard that has no clean checkout, so that the admitter can tell
//! whether all the shards had the same.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bench_format::digest::Digest;
use bench_format::limits;
use bench_format::run::{Sources, WRITTEN};
use globset::Glob;
use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;

use super::checkout;
use crate::base::files::Stamp;
use crate::base::work;

/// A file of another kind that only some shards have is taken for a result that was saved between them.
const CODE: [&str; 22] = [
    "bash", "c", "cc", "cpp", "cs", "go", "h", "hpp", "java", "js", "kt", "lua", "mk", "php", "pl",
    "py", "rb", "rs", "sh", "sql", "ts", "zig",
];
/// What tools keep beside the sources. Many also mark a folder with `CACHEDIR.TAG`.
const NOT_SOURCES: [&str; 4] = [".git", "__pycache__", "node_modules", ".venv"];

pub struct Snapshot {
    root: PathBuf,
    is_checkout: bool,
    before: BTreeMap<PathBuf, Found>,
}

#[derive(Clone, Copy, PartialEq)]
struct Found {
    stamp: Stamp,
    is_code: bool,
}

impl Snapshot {
    /// Of the checkout that holds `folder`, or else of the folder. `None` past the limits.
    pub fn take(folder: &Path) -> Option<Self> {
        let checkout = checkout::root(folder);
        let mut snapshot = Self {
            root: checkout.unwrap_or(folder).into(),
            is_checkout: checkout.is_some(),
            before: BTreeMap::new(),
        };
        snapshot.before = snapshot.list()?;
        let bytes: u64 = snapshot.before.values().map(|file| file.stamp.size).sum();
        (bytes <= limits::SOURCE_BYTES).then_some(snapshot)
    }

    /// After the run, which shows the files that it wrote.
    pub fn finish(self) -> Option<Sources> {
        let after = self.list()?;
        let all: BTreeMap<_, _> = self.before.iter().chain(&after).collect();
        let entries = all.into_par_iter().map(|(path, file)| {
            let is_untouched = self.before.get(path) == after.get(path);
            let content = is_untouched
                .then(|| File::open(path).and_then(Digest::of_reader).ok())
                .flatten();
            let name = path
                .strip_prefix(&self.root)
                .unwrap_or(path)
                .as_os_str()
                .as_encoded_bytes();
            (
                file.is_code,
                Digest::of(name).short(),
                content.map_or(WRITTEN.into(), |(digest, _)| digest.short()),
            )
        });
        let mut sources = Sources::default();
        for (is_code, name, content) in entries.collect::<Vec<_>>() {
            let files = if is_code {
                &mut sources.code
            } else {
                &mut sources.other
            };
            files.insert(name, content);
        }
        sources.count = (sources.code.len() + sources.other.len()) as u64;
        Some(sources)
    }

    fn list(&self) -> Option<BTreeMap<PathBuf, Found>> {
        let evidence = Glob::new(checkout::EVIDENCE_NAME)
            .expect("it is a valid glob")
            .compile_matcher();
        let is_source = move |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_cache = entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.path().join("CACHEDIR.TAG").exists();
            !(is_cache
                || NOT_SOURCES.contains(&&*name)
                || name.starts_with(work::PREFIX)
                || evidence.is_match(&*name))
        };
        let mut walk = WalkBuilder::new(&self.root);
        walk.hidden(!self.is_checkout)
            .parents(false)
            .git_global(false)
            .require_git(false)
            .filter_entry(is_source);
        // The runner's own output may be going to a file here.
        let inode_of = |stream: &dyn AsFd| {
            Some(
                Stamp::from(
                    &File::from(stream.as_fd().try_clone_to_owned().ok()?)
                        .metadata()
                        .ok()?,
                )
                .inode,
            )
        };
        let streams = [inode_of(&io::stdout()), inode_of(&io::stderr())];
        let files = walk.build().flatten().filter_map(|entry| {
            let metadata = entry.path().metadata().ok().filter(|file| file.is_file())?;
            let has_code_name = entry
                .path()
                .extension()
                .is_some_and(|extension| CODE.iter().any(|code| extension == *code));
            let file = Found {
                stamp: Stamp::from(&metadata),
                is_code: has_code_name || metadata.permissions().mode() & 0o111 != 0,
            };
            (!streams.contains(&Some(file.stamp.inode))).then(|| (entry.into_path(), file))
        });
        let files: BTreeMap<_, _> = files.take(limits::SOURCE_FILES + 1).collect();
        (files.len() <= limits::SOURCE_FILES).then_some(files)
    }
}
