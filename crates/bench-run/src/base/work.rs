//! The scratch folder of one run.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use super::error::{AtPath, Error};
use super::files;

pub const PREFIX: &str = "bench-run-";

pub struct Work(TempDir);

impl Work {
    /// A new folder inside `parent`, so that nothing that is there already is used or removed.
    pub fn create(parent: Option<&Path>, keep: bool) -> Result<Self, Error> {
        let parent = parent.map_or_else(env::temp_dir, Path::to_owned);
        let create = || {
            fs::create_dir_all(&parent)?;
            let parent = parent.canonicalize()?;
            parent
                .to_str()
                .ok_or_else(|| std::io::Error::other("its path is not UTF-8"))?;
            // It holds a copy of each corpus, which other users may have no right to read.
            let private = fs::Permissions::from_mode(0o700);
            tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(private)
                .disable_cleanup(keep)
                .tempdir_in(parent)
        };
        create()
            .map(Self)
            .or_refuse("make a work folder in", &parent)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Names from a spec may hold anything, so folders are numbered. A longer path would cost instructions.
    pub fn numbered(&self, kind: &str, number: impl Into<usize>) -> PathBuf {
        self.root().join(format!("{kind}-{:03}", number.into()))
    }

    /// The folder of each forbidden program's stand-in lies here, under its place in `forbid`.
    pub fn stand_ins(&self) -> PathBuf {
        self.root().join("guard")
    }

    /// An empty folder of that name.
    pub fn fresh(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.root().join(name);
        files::reset(&folder).doing("empty", &folder)?;
        Ok(folder)
    }
}
