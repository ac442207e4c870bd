//! The files that a command names and writes, as in `tool > out.txt`. They are output as much as stdout is.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::ids::CellId;

use crate::base::files::Stamp;
use crate::measure::launch::{Launcher, Paths};

/// By the name that a bundle may hold.
pub(super) type Written = BTreeMap<String, Digest>;

/// The paths among a command's words, before a run.
pub(super) struct Named(Vec<(String, PathBuf, Option<Stamp>)>);

impl Named {
    pub fn of(launcher: Launcher, cell: CellId) -> Self {
        let Some(line) = launcher.plan.command_line(cell) else {
            return Self(Vec::new());
        };
        let (folder, redact) = (
            launcher.timed(cell, line, Paths::default()).folder,
            launcher.redactor(),
        );
        let work = launcher.work_folder(cell).to_string_lossy().into_owned();
        let named = |word: String| {
            (
                redact(&word.replace(&work, "{work}")),
                folder.join(&word),
                Stamp::of(&folder.join(&word)),
            )
        };
        Self(launcher.words(cell).into_iter().map(named).collect())
    }

    pub fn written_since(self) -> Written {
        let changed = self.0.into_iter().filter(|(_, path, before)| {
            path.is_file() && !path.starts_with("/dev") && Stamp::of(path) != *before
        });
        changed
            .filter_map(|(name, path, _)| {
                Some((name, File::open(path).and_then(Digest::of_reader).ok()?.0))
            })
            .collect()
    }
}
