//! The steps that every workload's run is made of.

use bench_format::ids::CellId;
use bench_format::run::Incident;

use super::guard::Guard;
use super::hooks::Hooks;
use super::launch::{ITERATIONS_VARIABLE, Launcher};
use super::logs::CellLogs;
use super::seen::Seen;
use crate::base::error::{AtPath, Error};
use crate::base::progress::Progress;
use crate::bundle::Bundle;
use crate::linux::page_cache::PageCache;
use crate::linux::supervisor::{Job, Supervisor};

pub struct Executor<'a> {
    pub launcher: Launcher<'a>,
    pub progress: &'a Progress,
    pub bundle: &'a mut Bundle,
    pub logs: CellLogs<'a>,
    pub supervisor: Supervisor,
    hooks: &'a mut Hooks,
    page_cache: Option<PageCache>,
}

impl<'a> Executor<'a> {
    pub fn new(
        launcher: Launcher<'a>,
        progress: &'a Progress,
        bundle: &'a mut Bundle,
        hooks: &'a mut Hooks,
        guard: &Guard,
    ) -> Result<Self, Error> {
        let plan = launcher.plan;
        let is_cold = plan.cells_run().any(|cell| plan.subject_of(cell).is_cold);
        let page_cache = is_cold.then(PageCache::open).flatten();
        if is_cold && page_cache.is_none() {
            progress
                .warn("this process may not drop the page cache, so the cold cells are skipped");
        }
        let logs = CellLogs {
            plan,
            progress,
            folder: bundle.logs(),
        };
        Ok(Self {
            launcher,
            progress,
            bundle,
            logs,
            supervisor: Supervisor::start(guard.watcher())?,
            hooks,
            page_cache,
        })
    }

    pub fn can_drop_cache(&self) -> bool {
        self.page_cache.is_some()
    }

    /// Runs the subject's `prepare`, if it has one. False if that failed.
    pub fn prepare(&mut self, cell: CellId, seen: &mut Seen) -> Result<bool, Error> {
        let plan = self.launcher.plan;
        let Some(prepare) = &plan.subject_of(cell).hooks.prepare else {
            return Ok(true);
        };
        let log = format!("subject-{}-prepare", plan.cells[cell].subject);
        let job = self
            .launcher
            .with_stand_ins(cell, self.launcher.hook(cell, prepare));
        match self.hooks.run("`prepare`", &log, job) {
            Ok(_) => Ok(true),
            Err(error @ Error::Hook { .. }) => {
                seen.fault(Incident::PrepareFailed, error);
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    pub fn has_server(&mut self) -> Result<bool, Error> {
        self.hooks.has_server()
    }

    /// If the cell is cold. This comes last before a run, since all else reads files.
    pub fn drop_page_cache(&mut self, cell: CellId) -> Result<(), Error> {
        match &mut self.page_cache {
            Some(cache) if self.launcher.plan.subject_of(cell).is_cold => {
                cache.drop_all().doing("drop", "the page cache".as_ref())
            }
            _ => Ok(()),
        }
    }

    /// Reads the report of a process whose input was the corpus's `file`, or all of it.
    pub fn read_report(&self, file: Option<usize>, seen: &mut Seen) {
        if let Err(error) = seen.report.take(&self.launcher.report_file(), file) {
            seen.fault(Incident::BadReport, error);
        }
    }
}

/// Asks the job's process to repeat its operation, and to report each time.
pub fn ask_for_iterations(job: &mut Job, count: u32) {
    job.env
        .push((ITERATIONS_VARIABLE.into(), count.to_string()));
}
