//! What `[claim]` asks of the thing under test: its release archive, and the toolchain.

use std::collections::HashSet;
use std::fs::File;

use bench_format::digest::Digest;
use bench_format::run::{Run, Version};

use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::linux::supervisor::Job;
use crate::measure::hooks::Hooks;
use crate::measure::launch::{self, Launcher, Paths};

/// What cannot be found leaves the claim unmet, which the admitter says.
pub(super) fn observe(
    launcher: Launcher,
    hooks: &mut Hooks,
    run: &mut Run,
    progress: &Progress,
) -> Result<(), Error> {
    let plan = launcher.plan;
    if let Some(release) = &plan.claim.release {
        match File::open(launcher.spec.folder().join(&release.path)).and_then(Digest::of_reader) {
            Ok((digest, _)) => run.identity.release_sha256 = Some(digest),
            Err(error) => progress.warn(&format!("[claim] release, {}: {error}", release.path)),
        }
    }

    let Some(toolchain) = &plan.claim.toolchain else {
        return Ok(());
    };
    let argv = toolchain.command.argv(|_| None::<&str>);
    let mut ask = |job: Job| match hooks.run("the command of [claim] toolchain", "toolchain", job) {
        Ok(output) => Ok(Some(launcher.fit_for_bundle(&output))),
        Err(error @ Error::Hook { .. }) => {
            progress.warn(&error.to_string());
            Ok(None)
        }
        Err(error) => Err(error),
    };
    run.identity.toolchain = ask(launch::untimed(launcher.spec, argv.clone(), Vec::new()))?;
    let mut asked = HashSet::new();
    for cell in launcher
        .runnable_cells()
        .filter(|&cell| plan.subject_of(cell).has_own_surroundings())
    {
        let subject = &plan.subject_of(cell).name;
        let job = Job {
            stdin: None,
            ..launcher.timed_argv(cell, argv.clone(), Paths::default())
        };
        if asked.insert((subject, job.env.clone(), job.folder.clone())) {
            run.toolchains.push(Version {
                subject: subject.clone(),
                output: ask(job)?.unwrap_or_default(),
            });
        }
    }
    Ok(())
}
