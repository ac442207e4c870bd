//! Judges each launch as it happens, while the process that asked for it waits.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bench_format::plan::program_name;

use super::executed;
use super::program::Program;
use crate::base::files::Digests;
use crate::base::work::Work;
use crate::linux::launches::{Launch, Watcher};

/// The launches of one run that are described.
const LINES_KEPT: usize = 20;

pub(super) struct Lookout {
    state: Mutex<State>,
    stand_ins: PathBuf,
}

pub(super) struct State {
    /// By place in `forbid`.
    pub programs: Vec<Program>,
    pub digests: Digests,
    pub run: Sightings,
}

/// What was seen of the run in hand. Between runs, nothing is forbidden.
#[derive(Default)]
pub(super) struct Sightings {
    /// Each forbidden program's place in `forbid`, and its launches.
    pub launches: Vec<(usize, u64)>,
    pub lines: Vec<String>,
    /// Some launch could not be read.
    pub has_gap: bool,
}

impl Lookout {
    pub fn new(forbid: &[String], work: &Work) -> Self {
        let programs = forbid
            .iter()
            .map(|program| Program::new(program_name(program)))
            .collect();
        let state = State {
            programs,
            digests: Digests::default(),
            run: Sightings::default(),
        };
        Self {
            state: Mutex::new(state),
            stand_ins: work.stand_ins(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(launch: &Launch, forbidden: &str, file: &Path) -> String {
    let asked = launch.file.file_name().unwrap_or_default().display();
    let arguments = launch.arguments.join(" ".as_ref());
    let file = file
        .canonicalize()
        .map_or(String::new(), |file| format!(": {}", file.display()));
    format!(
        "guard: {asked} {} (this launches `{forbidden}`{file})",
        arguments.display()
    )
}

impl Watcher for Lookout {
    fn allows(&self, launch: Option<&Launch>) -> bool {
        let State {
            programs,
            digests,
            run,
        } = &mut *self.state();
        let Some(launch) = launch else {
            run.has_gap = true;
            return true;
        };
        let (files, mut is_allowed) = (executed::files(launch), true);
        for (place, program) in programs.iter_mut().enumerate() {
            let named = files.iter().find(|file| program.has_the_name_of(file));
            if let Some(file) = named.and_then(|file| file.canonicalize().ok())
                && !file.starts_with(&self.stand_ins)
            {
                program.add_file(&file);
            }
            let Some((_, count)) = run
                .launches
                .iter_mut()
                .find(|(forbidden, _)| *forbidden == place)
            else {
                continue;
            };
            let Some(file) = named.or_else(|| {
                files
                    .iter()
                    .find(|file| program.has_the_content_of(file, digests))
            }) else {
                continue;
            };
            *count += 1;
            is_allowed = false;
            if run.lines.len() < LINES_KEPT {
                run.lines.push(describe(launch, &program.name, file));
            }
        }
        is_allowed
    }
}
