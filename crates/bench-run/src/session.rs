//! The middle of a run: set-up, measuring and clean-up.

use std::collections::HashSet;
use std::fs;

use bench_format::phases::SharedWork;
use bench_format::run::{Run, Version};
use bench_format::spec::{Command, Order, Subject};

use crate::bundle::Bundle;
use crate::error::{AtPath, Error};
use crate::executables::Executables;
use crate::guard::Guard;
use crate::hooks::Hooks;
use crate::launch::Launcher;
use crate::measure::Measurer;
use crate::progress::Progress;
use crate::suite::{Lister, Slices};
use crate::supervisor::Job;
use crate::weights::Durations;
use crate::{identity, interrupt, reference, storage};

pub struct Session<'a> {
    pub hooks: Hooks,
    pub bundle: &'a mut Bundle,
    pub run: &'a mut Run,
    pub progress: &'a Progress,
    pub confirm_spend: bool,
}

/// What set-up leaves for measuring.
pub struct Ready {
    executables: Executables,
    guard: Option<Guard>,
    slices: Slices,
}

/// A hook, ready to run.
pub struct Hook {
    subject: String,
    key: &'static str,
    log: String,
    job: Job,
}

/// One for each cell that has it. Cells that would run the very same job share one.
pub fn hooks(launcher: Launcher, key: &'static str, hook: fn(&Subject) -> &Option<Command>) -> Vec<Hook> {
    let (plan, mut seen) = (launcher.plan(), HashSet::new());
    let hooks = plan.cells_run().filter_map(|cell| {
        let job = launcher.hook(cell, hook(plan.subject_of(cell)).as_ref()?);
        let log = format!("subject-{}-{key}", plan.cells[cell].subject);
        Some(Hook { subject: plan.subject_name(cell).into(), key, log, job })
    });
    hooks.filter(|hook| seen.insert((hook.log.clone(), hook.job.argv.clone()))).collect()
}

impl Session<'_> {
    fn run_hook(&mut self, hook: &Hook) -> Result<String, Error> {
        self.hooks.run(&format!("`{}` of subject `{}`", hook.key, hook.subject), &hook.log, hook.job.clone())
    }

    pub fn set_up(&mut self, launcher: Launcher, durations: Option<&Durations>) -> Result<Ready, Error> {
        let plan = launcher.plan();
        for folder in plan.subject_cells.iter().map(|cells| launcher.work_folder(cells.start)) {
            fs::create_dir_all(&folder).doing("create", &folder)?;
        }
        let shared = launcher.work_folder(0);
        let entries = || fs::read_dir(&shared).map(|entries| entries.count() as u64).doing("list", &shared);
        let entries_at_start = entries()?;
        for hook in hooks(launcher, "setup", |subject| &subject.setup) {
            self.progress.step(&format!("setting up `{}`", hook.subject));
            self.run_hook(&hook).map(|output| self.hooks.show(&output))?;
            self.run.servers.extend(self.hooks.started_server.then_some(hook.subject));
            self.run.servers.dedup();
        }
        let lister = Lister { launcher, globs: &self.run.cases, durations };
        let slices = lister.list(&mut self.hooks, self.bundle, &mut self.run.inventories)?;
        let guard = Guard::arm(launcher, &mut self.run.probes, self.progress)?;
        let executables = Executables::find(launcher)?;
        for hook in hooks(launcher, "version", |subject| &subject.version) {
            let output = launcher.fit_for_bundle(&self.run_hook(&hook)?);
            self.run.versions.push(Version { subject: hook.subject, output });
        }
        self.run.identity = identity::observe(launcher, &mut self.hooks, self.progress)?;
        self.run.storage_before = storage::before(launcher);
        if plan.spec.protocol.order == Order::Sequential {
            self.run.shared_work = Some(SharedWork { entries_at_start, entries_after_setup: entries()? });
        }
        Ok(Ready { executables, guard, slices })
    }

    pub fn measure(&mut self, launcher: Launcher, ready: Ready, epoch_ns: u64) -> Result<(), Error> {
        let plan = launcher.plan();
        let Ready { executables, guard, slices } = ready;
        let measure = || {
            executables.attach(self.bundle)?;
            plan.corpora_on_trial()
                .into_iter()
                .try_for_each(|corpus| reference::retain(&launcher.corpora[corpus], self.bundle))?;
            let mut measurer =
                Measurer::new(launcher, self.progress, self.bundle, &mut self.hooks, guard, slices)?;
            self.run.drops_cache = measurer.drops_cache();
            let prompts = measurer.prepare_prompts(self.confirm_spend)?;
            let measured = measurer
                .measure(self.run.seed, epoch_ns)
                .and_then(|()| measurer.take_records(&mut self.run.records))
                .and_then(|()| {
                    prompts.map_or(Ok(()), |prompts| measurer.ask(prompts, &mut self.run.quizzes))
                });
            self.run.stores = measurer.into_stores();
            self.run.footprints = measured.and_then(|()| storage::footprints(launcher, self.progress))?;
            Ok(())
        };
        let measured = measure();
        self.run.executables = executables.finish();
        measured
    }

    /// Runs every `cleanup`, the last first, and then ends whatever the hooks left running.
    pub fn clean_up(mut self, cleanups: Vec<Hook>) -> Result<(), Error> {
        let mut result = if interrupt::take() { Err(Error::Interrupted) } else { Ok(()) };
        for hook in cleanups.iter().rev() {
            self.progress.step(&format!("cleaning up `{}`", hook.subject));
            match self.run_hook(hook) {
                Ok(output) => self.hooks.show(&output),
                Err(Error::Interrupted) => result = Err(Error::Interrupted),
                Err(error) => self.progress.warn(&error.to_string()),
            }
        }
        result
    }
}
