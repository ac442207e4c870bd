//! A forbidden program: its name, and the content of each file that is known to be it.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bench_format::digest::Digest;

use super::executed;
use crate::base::files::{Digests, Stamp};

/// One file that is many programs, by the name that it is launched under.
const MULTI_CALL: [&str; 7] = [
    "rustup",
    "busybox",
    "toybox",
    "coreutils",
    "ccache",
    "mise",
    "snap",
];

pub(super) struct Program {
    pub name: String,
    /// Where it was found, or seen launched.
    pub files: BTreeSet<PathBuf>,
    sizes: HashSet<u64>,
    digests: HashSet<Digest>,
}

impl Program {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            files: BTreeSet::new(),
            sizes: HashSet::new(),
            digests: HashSet::new(),
        }
    }

    /// Takes `file` for the program, if it is a file.
    pub fn add_file(&mut self, file: &Path) {
        let Some(file) = file.canonicalize().ok().filter(|file| file.is_file()) else {
            return;
        };
        if self.files.insert(file.clone()) && self.name != "rustup" && is_same(&file, "rustup") {
            self.files
                .extend(toolchain_files(&file.with_file_name("rustup"), &self.name));
        }
    }

    /// Between runs, so that no run's time includes it.
    pub fn learn_contents(&mut self, digests: &mut Digests) {
        for file in self
            .files
            .iter()
            .filter(|file| !is_shared_with_others(file))
        {
            if let Some(stamp) = Stamp::of(file) {
                self.sizes.insert(stamp.size);
                self.digests.extend(digests.of(file, stamp));
            }
        }
    }

    pub fn has_the_name_of(&self, file: &Path) -> bool {
        let is_alias = || {
            is_same(file, &self.name)
                && file
                    .canonicalize()
                    .is_ok_and(|file| !is_shared_with_others(&file))
        };
        executed::names(file).any(|name| name == self.name) || is_alias()
    }

    /// A file of the right size that cannot be read is taken for the program.
    pub fn has_the_content_of(&self, file: &Path, digests: &mut Digests) -> bool {
        let Some(stamp) =
            Stamp::of(file).filter(|stamp| stamp.size > 0 && self.sizes.contains(&stamp.size))
        else {
            return false;
        };
        digests
            .of(file, stamp)
            .is_none_or(|digest| self.digests.contains(&digest))
    }
}

/// Whether `file` is the one of that name in its folder.
fn is_same(file: &Path, name: &str) -> bool {
    same_file::is_same_file(file, file.with_file_name(name)).unwrap_or(false)
}

/// Its content would also forbid programs that the spec does not. A version manager's shims are alike too.
fn is_shared_with_others(file: &Path) -> bool {
    MULTI_CALL.iter().any(|other| is_same(file, other))
        || file
            .parent()
            .is_some_and(|folder| folder.ends_with("shims"))
}

/// The files that rustup's proxy of `name` can start.
fn toolchain_files(rustup: &Path, name: &str) -> Vec<PathBuf> {
    let home = Command::new(rustup)
        .args(["show", "home"])
        .stdin(Stdio::null())
        .output();
    let home = home.map_or(String::new(), |home| {
        String::from_utf8_lossy(&home.stdout).trim().into()
    });
    let toolchains = fs::read_dir(Path::new(&home).join("toolchains"))
        .into_iter()
        .flatten()
        .flatten();
    toolchains
        .map(|toolchain| toolchain.path().join("bin").join(name))
        .filter(|file| file.is_file())
        .collect()
}
