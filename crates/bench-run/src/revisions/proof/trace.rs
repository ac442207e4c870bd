//! The files that a process tree executes and opens.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bench_format::IndexMap;
use bench_format::fixed_time::FixedTime;

use crate::linux::launches::{Access, Launch, Watcher};
use crate::revisions::languages;

/// The strongest use that was made of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    Read,
    Interpreted,
    /// As a library of machine code.
    Mapped,
    Launched,
}

#[derive(Default)]
pub(super) struct Trace {
    /// By real path, in the order of their first use.
    pub files: IndexMap<PathBuf, Use>,
    pub has_gap: bool,
    pub fixed_time: Option<FixedTime>,
}

#[derive(Default)]
pub(super) struct Tracer(Mutex<Trace>);

impl Tracer {
    pub fn trace(&self) -> MutexGuard<'_, Trace> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, file: PathBuf, how: Use) {
        let mut trace = self.trace();
        let known = trace.files.entry(file).or_insert(how);
        *known = how.max(*known);
    }
}

fn real_file(path: &Path) -> Option<PathBuf> {
    path.is_file().then(|| path.canonicalize().ok()).flatten()
}

impl Watcher for Tracer {
    fn allows(&self, launch: Option<&Launch>) -> bool {
        let Some(launch) = launch else {
            self.trace().has_gap = true;
            return true;
        };
        let can_run = |file: &PathBuf| {
            file.metadata()
                .is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
        };
        if let Some(program) = real_file(&launch.file).filter(can_run) {
            let script = [&launch.file, &program]
                .into_iter()
                .find_map(|name| languages::script_among(name, &launch.arguments));
            self.note(program.clone(), Use::Launched);
            let words = [launch.file.as_os_str()]
                .into_iter()
                .chain(launch.arguments.iter().map(AsRef::as_ref));
            if let Some(fixed_time) = FixedTime::of_words(words.filter_map(|word| word.to_str())) {
                self.trace().fixed_time = Some(fixed_time);
            }
            if let Some(script) = script.and_then(|script| real_file(&launch.resolve(script))) {
                self.note(script, Use::Interpreted);
            }
        }
        true
    }

    fn follows_files(&self) -> bool {
        true
    }

    fn sees(&self, access: &Access) {
        let Some(file) = real_file(&access.file) else {
            return;
        };
        let how = if access.is_executable {
            Use::Mapped
        } else if access
            .program()
            .is_some_and(|program| languages::loads(&program, &file))
        {
            Use::Interpreted
        } else {
            Use::Read
        };
        self.note(file, how);
    }
}
