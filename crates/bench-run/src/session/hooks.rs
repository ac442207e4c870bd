//! The `setup`, `version` or `cleanup` hooks of a run, ready to start.

use bench_format::IndexMap;
use bench_format::ids::CellId;
use bench_format::plan::{CommandLine, Hooks};

use crate::linux::supervisor::Job;
use crate::measure::launch::Launcher;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Setup,
    Version,
    Cleanup,
}

pub(super) struct Hook {
    pub subject: String,
    pub description: String,
    pub log: String,
    pub job: Job,
    pub cells: Vec<CellId>,
}

impl Kind {
    fn key_and_line(self, hooks: &Hooks) -> (&'static str, &Option<CommandLine>) {
        match self {
            Self::Setup => ("setup", &hooks.setup),
            Self::Version => ("version", &hooks.version),
            Self::Cleanup => ("cleanup", &hooks.cleanup),
        }
    }

    /// One for each cell that has it. Cells of a subject that would run the same command share one.
    pub fn hooks(self, launcher: Launcher) -> Vec<Hook> {
        let (plan, mut all) = (launcher.plan, IndexMap::new());
        for cell in launcher.runnable_cells() {
            let (id, subject) = (plan.cells[cell].subject, plan.subject_of(cell));
            let (key, Some(line)) = self.key_and_line(&subject.hooks) else {
                continue;
            };
            let job = launcher.hook(cell, line);
            let hook = all
                .entry((id, job.argv.clone(), job.folder.clone()))
                .or_insert_with(|| Hook {
                    subject: subject.name.clone(),
                    description: format!("`{key}` of subject `{}`", subject.name),
                    log: format!("subject-{id}-{key}"),
                    job,
                    cells: Vec::new(),
                });
            hook.cells.push(cell);
        }
        all.into_values().collect()
    }
}

impl Hook {
    /// It does what `other` does, so it replaces that one's work only with the like.
    pub fn is_like(&self, other: &Self) -> bool {
        self.job.argv == other.job.argv
            && self.job.env == other.job.env
            && self.job.folder == other.job.folder
    }
}
