//! The middle of a run: set-up, measuring and clean-up.

use std::collections::HashSet;
use std::fs;

use bench_format::plan::codec::needs;
use bench_format::plan::{self, CommandLine};
use bench_format::run::{Run, SharedWork, Version};
use bench_format::schedule::Schedule;

use super::executables::Executables;
use super::identity;
use super::rounds::Rounds;
use crate::base::error::{AtPath, Error};
use crate::base::progress::Progress;
use crate::bundle::Bundle;
use crate::inputs::checkout;
use crate::inputs::weights::Durations;
use crate::linux::supervisor::Job;
use crate::linux::{disk, interrupt};
use crate::measure::executor::Executor;
use crate::measure::guard::Guard;
use crate::measure::hooks::Hooks;
use crate::measure::launch::Launcher;
use crate::measure::storage::Storage;
use crate::workload::Workloads;
use crate::workload::codec::comprehension::Prompts;
use crate::workload::codec::reference;
use crate::workload::command::pinned_answer;
use crate::workload::suite::{Lister, Slices};

pub struct Session<'a> {
    pub hooks: Hooks,
    pub guard: Guard,
    pub bundle: &'a mut Bundle,
    pub run: &'a mut Run,
    pub progress: &'a Progress,
    pub confirm_spend: bool,
}

/// What set-up leaves for measuring.
pub struct Ready {
    executables: Executables,
    storage: Storage,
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
fn hooks(
    launcher: Launcher,
    key: &'static str,
    hook: fn(&plan::Hooks) -> &Option<CommandLine>,
) -> Vec<Hook> {
    let (plan, mut seen) = (launcher.plan, HashSet::new());
    let hooks = plan.cells_run().filter_map(|cell| {
        let subject = plan.subject_of(cell);
        let job = launcher.hook(cell, hook(&subject.hooks).as_ref()?);
        let log = format!("subject-{}-{key}", plan.cells[cell].subject);
        Some(Hook {
            subject: subject.name.clone(),
            key,
            log,
            job,
        })
    });
    hooks
        .filter(|hook| seen.insert((hook.log.clone(), hook.job.argv.clone())))
        .collect()
}

pub fn cleanups(launcher: Launcher) -> Vec<Hook> {
    hooks(launcher, "cleanup", |hooks| &hooks.cleanup)
}

impl Session<'_> {
    fn run_hook(&mut self, hook: &Hook) -> Result<String, Error> {
        self.hooks.run(
            &format!("`{}` of subject `{}`", hook.key, hook.subject),
            &hook.log,
            hook.job.clone(),
        )
    }

    pub fn set_up(
        &mut self,
        launcher: Launcher,
        durations: Option<&Durations>,
    ) -> Result<Ready, Error> {
        let plan = launcher.plan;
        let shared = launcher.shared_work_folder();
        for folder in plan
            .cells
            .keys()
            .map(|cell| launcher.work_folder(cell))
            .collect::<HashSet<_>>()
        {
            fs::create_dir_all(&folder).doing("create", &folder)?;
        }
        let entries = || {
            fs::read_dir(&shared)
                .map(|entries| entries.count() as u64)
                .doing("list", &shared)
        };
        let entries_at_start = plan.has_phases().then(entries).transpose()?;

        // Before `setup`, which could move a program away.
        self.guard.find_programs(launcher);
        for hook in hooks(launcher, "setup", |hooks| &hooks.setup) {
            self.progress
                .step(&format!("setting up `{}`", hook.subject));
            self.run_hook(&hook)
                .map(|output| self.hooks.show(&output))?;
            self.run
                .servers
                .extend(self.hooks.started_server.then_some(hook.subject));
            self.run.servers.dedup();
        }
        let lister = Lister {
            launcher,
            globs: &self.run.cases,
            durations,
        };
        let slices = lister.list(&mut self.hooks, self.bundle, &mut self.run.inventories)?;

        self.guard.warn_of_missing_programs(self.progress);
        let executables = Executables::find(launcher)?;
        for hook in hooks(launcher, "version", |hooks| &hooks.version) {
            let output = launcher.fit_for_bundle(&self.run_hook(&hook)?);
            self.run.versions.push(Version {
                subject: hook.subject,
                output,
            });
        }
        identity::observe(launcher, &mut self.hooks, self.run, self.progress)?;
        let mut storage = Storage::default();
        self.run.storage_before = storage.before(launcher);
        if let Some(entries_at_start) = entries_at_start {
            self.run.shared_work = Some(SharedWork {
                entries_at_start,
                entries_after_setup: entries()?,
            });
        }
        Ok(Ready {
            executables,
            storage,
            slices,
        })
    }

    /// Whatever the result, `run` then says what was measured up to there.
    pub fn measure(
        &mut self,
        launcher: Launcher,
        ready: Ready,
        epoch_ns: u64,
    ) -> Result<(), Error> {
        let Ready {
            executables,
            mut storage,
            slices,
        } = ready;
        let mut workloads = Workloads::new(slices);
        let measured = executables
            .attach(self.bundle)
            .and_then(|()| self.run_workloads(launcher, &mut workloads, &mut storage, epoch_ns));
        self.guard.record(launcher.plan, self.run);
        self.run.stores = workloads.codecs.into_records();
        self.run.executables = executables.finish();
        // Before `cleanup`, which may put back what `setup` changed.
        if let Some(checkout) = &mut self.run.checkout {
            checkout.dirty = checkout.dirty || checkout::has_changed(&launcher.spec.path, checkout);
        }
        measured
    }

    fn run_workloads(
        &mut self,
        launcher: Launcher,
        workloads: &mut Workloads,
        storage: &mut Storage,
        epoch_ns: u64,
    ) -> Result<(), Error> {
        for corpus in needs::round_trip_corpora(launcher.plan) {
            reference::retain(&launcher.corpora[corpus], self.bundle)?;
        }
        let mut executor = Executor::new(
            launcher,
            self.progress,
            self.bundle,
            &mut self.hooks,
            &self.guard,
        )?;
        self.run.drops_cache = executor.can_drop_cache();
        if self.run.drops_cache {
            self.run.spec_file_system = disk::file_system(launcher.spec.folder());
        }
        let prompts = Prompts::prepare(&mut executor, self.confirm_spend)?;
        // An answer that is missing is a refusal, so it is looked for before any run.
        for cell in launcher.plan.cells_run() {
            pinned_answer(launcher, cell)?;
        }

        let schedule = Schedule::new(launcher.plan, self.run.seed, self.run.drops_cache);
        let rounds = Rounds {
            executor: &mut executor,
            workloads,
            guard: &self.guard,
            storage,
            schedule,
            epoch_ns,
        };
        let succeeded = rounds.run_all(&mut self.run.records)?;
        if let Some(prompts) = prompts {
            prompts.ask(&executor, &succeeded, &mut self.run.comprehension)?;
        }

        Ok(())
    }

    /// Runs every `cleanup`, the last first, and then ends whatever the hooks left running.
    pub fn clean_up(mut self, cleanups: Vec<Hook>) -> Result<(), Error> {
        let mut result = if interrupt::take() {
            Err(Error::Interrupted)
        } else {
            Ok(())
        };
        for hook in cleanups.iter().rev() {
            self.progress
                .step(&format!("cleaning up `{}`", hook.subject));
            match self.run_hook(hook) {
                Ok(output) => self.hooks.show(&output),
                Err(Error::Interrupted) => result = Err(Error::Interrupted),
                Err(error) => self.progress.warn(&error.to_string()),
            }
        }
        result
    }
}
