//! What a build read. Its own checkout does not show all of that: a build can reach the user's, or a stale copy.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use bench_format::run::StrayKind;
use serde::{Deserialize, Serialize};

use super::cache::{INPUTS, SOURCES};
use super::isolation;
use super::languages::needs_compiling;
use super::snapshot::Snapshot;
use crate::base::error::{AtPath, Error};
use crate::base::files::Stamp;
use crate::linux::launches::{Access, Launch, Watcher};

/// Files that are code once they are linked or installed.
const PRODUCTS: [&str; 8] = ["a", "o", "so", "rlib", "jar", "class", "whl", "tgz"];
/// Folders in which tools keep what they know by its content, and keep notes of its use.
const CACHES: [&str; 8] = [
    ".cache",
    ".cargo",
    ".npm",
    ".git",
    ".ccache",
    ".gradle",
    "__pycache__",
    "telemetry",
];

#[derive(Default)]
pub(super) struct Reads(Mutex<HashSet<PathBuf>>);

impl Watcher for Reads {
    fn allows(&self, _: Option<&Launch>) -> bool {
        true
    }

    fn follows_files(&self) -> bool {
        true
    }

    fn sees(&self, access: &Access) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(access.lasting_path());
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// Files outside the slot. The build is stale once one of them changes.
    outside: BTreeMap<String, Option<Stamp>>,
    /// Files of its own checkout, from the top of that.
    sources: BTreeSet<String>,
    /// Files that took the place of its own.
    pub strays: Vec<(StrayKind, String)>,
}

impl Inputs {
    /// `since` is when the build began.
    pub fn of(reads: &Reads, slot: &Path, users_root: &Path, since: SystemTime) -> Self {
        let (mut inputs, checkout) = (Self::default(), slot.join(SOURCES));
        let reads = reads.0.lock().unwrap_or_else(PoisonError::into_inner);
        let files: BTreeSet<_> = reads
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .filter(|path| path.is_file())
            .collect();
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut own_libraries = None;
        for file in files {
            if let Ok(inner) = file.strip_prefix(&checkout) {
                inputs.sources.insert(text(inner));
            }
            let is_cached = file
                .iter()
                .any(|name| CACHES.iter().any(|cache| name == *cache));
            let in_users = isolation::inside(&file, users_root)
                .filter(|inner| !inner.iter().any(|name| name == ".git"));
            if file.starts_with(slot) || (is_cached && in_users.is_none()) {
                continue;
            }
            if let Some(inner) = in_users.filter(|inner| is_unlike(&file, &checkout.join(inner))) {
                inputs
                    .strays
                    .push((StrayKind::BuiltFromUsersCheckout, text(&inner)));
            } else if file.extension() == Some("a".as_ref())
                && own_libraries
                    .get_or_insert_with(|| libraries_in(&checkout))
                    .contains(file.file_name().unwrap_or_default())
            {
                inputs.strays.push((StrayKind::BuiltFromCopy, text(&file)));
            }
            // The kernel's files have no size, and what the build itself wrote is no input.
            if file.metadata().is_ok_and(|found| {
                found.len() > 0 && found.modified().is_ok_and(|time| time < since)
            }) {
                inputs.outside.insert(text(&file), Stamp::of(&file));
            }
        }
        inputs
    }

    pub fn read(slot: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(slot.join(INPUTS)).ok()?).ok()
    }

    pub fn write(&self, slot: &Path) -> Result<(), Error> {
        let path = slot.join(INPUTS);
        let write = || fs::write(&path, serde_json::to_vec(self)?);
        write().doing("write", &path)
    }

    pub fn are_unchanged(&self) -> bool {
        self.outside
            .iter()
            .all(|(path, stamp)| Stamp::of(path.as_ref()) == *stamp)
    }

    /// Cargo does not read again what it has compiled before. `with_sources` says that the checkout's own crates were kept too.
    pub fn inherit(&mut self, earlier: Self, with_sources: bool) {
        self.outside.extend(
            earlier
                .outside
                .into_keys()
                .map(|path| (path.clone(), Stamp::of(path.as_ref()))),
        );
        if with_sources {
            self.sources.extend(earlier.sources);
        }
    }

    pub fn has_any_source(&self) -> bool {
        !self.sources.is_empty()
    }

    pub fn has_source(&self, path: &Path) -> bool {
        self.sources.contains(&*path.to_string_lossy())
    }

    /// A file that the build read in place of one that `other` has otherwise, and that is still as `other` has it.
    pub fn stale_copy(&self, own: &Snapshot, other: &Snapshot) -> Option<PathBuf> {
        let own: HashMap<_, _> = own.files().into_iter().collect();
        let read: HashMap<_, _> = own
            .iter()
            .filter(|(path, _)| self.has_source(path))
            .map(|(path, &id)| ((path.file_name(), id), path))
            .collect();
        let mut changed = other.files().into_iter().filter(|(path, id)| {
            own.get(path).is_some_and(|own| own != id) && !self.has_source(path)
        });
        changed.find_map(|(path, id)| {
            let copy = read.get(&(path.file_name(), id))?;
            // Two files may also be the same by chance.
            let is_vendored = copy.iter().any(|name| {
                ["vendor", "third_party", "deps", "external"]
                    .iter()
                    .any(|folder| name == *folder)
            });
            (is_vendored || needs_compiling(copy)).then(|| copy.to_path_buf())
        })
    }
}

/// A file that only the user has is an input like any other, unless a build made it.
fn is_unlike(users: &Path, own: &Path) -> bool {
    let is_product = users
        .extension()
        .is_some_and(|extension| PRODUCTS.iter().any(|product| extension == *product));
    match fs::read(own) {
        Ok(content) => fs::read(users).is_ok_and(|theirs| theirs != content),
        Err(_) => is_product,
    }
}

fn libraries_in(checkout: &Path) -> HashSet<std::ffi::OsString> {
    let files = walkdir::WalkDir::new(checkout).into_iter().flatten();
    files
        .filter(|file| file.path().extension() == Some("a".as_ref()))
        .map(|file| file.file_name().into())
        .collect()
}
