//! Puts the guard on each run, and tries it before the first.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, io};

use bench_format::ids::CellId;
use bench_format::plan::{Plan, program_name};
use bench_format::run::{Probe, Run, Sample};

use super::sightings::{Lookout, Sightings, State};
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::base::progress::Progress;
use crate::base::work::Work;
use crate::linux::launches::{self, Watcher};
use crate::measure::launch::Launcher;

pub struct Guard {
    /// `None` if nothing is forbidden, or nothing can be watched.
    lookout: Option<Arc<Lookout>>,
    /// By place in `forbid`: where the program is, or may be put by a phase.
    places: Vec<BTreeSet<PathBuf>>,
}

impl Guard {
    pub fn new(plan: &Plan, work: &Work, progress: &Progress) -> Result<Self, Error> {
        let mut guard = Self {
            lookout: None,
            places: Vec::new(),
        };
        for (place, program) in plan.guarded.iter().enumerate() {
            let stand_in = work
                .stand_ins()
                .join(place.to_string())
                .join(program_name(program));
            write_stand_in(&stand_in).doing("write", &stand_in)?;
            if let Err(error) = probe(program, &stand_in, work) {
                progress.warn(&format!("this system will not show the guard what a run launches, so the verdict will abstain: {error}"));
                return Ok(guard);
            }
        }
        if !plan.guarded.is_empty() {
            guard.lookout = Some(Arc::new(Lookout::new(&plan.guarded, work)));
        }
        Ok(guard)
    }

    /// For each supervisor whose processes could act for a run.
    pub fn watcher(&self) -> Option<Arc<dyn Watcher>> {
        Some(self.lookout.clone()?)
    }

    /// Looks for each program on every `PATH` of the run, and at the path that `forbid` gives.
    pub fn find_programs(&mut self, launcher: Launcher) {
        let (plan, folder) = (launcher.plan, launcher.spec.folder());
        let own_path = |cell| {
            Some(launcher.fill(
                cell,
                plan.subject_of(cell).environment.variables.get("PATH")?,
            ))
        };
        let places_of = |program: &String| {
            let paths: BTreeSet<_> = plan
                .cells_run()
                .filter_map(own_path)
                .chain(env::var("PATH"))
                .collect();
            let on_paths = paths
                .iter()
                .flat_map(env::split_paths)
                .map(|place| folder.join(place).join(program_name(program)));
            let mut places: BTreeSet<_> = on_paths.collect();
            if program.contains('/') {
                places.extend(plan.cells_run().map(|cell| launcher.path(cell, program)));
            }
            places
        };
        self.places = plan.guarded.iter().map(places_of).collect();
        self.learn_programs();
    }

    fn learn_programs(&self) {
        let Some(lookout) = &self.lookout else { return };
        let State {
            programs, digests, ..
        } = &mut *lookout.state();
        for (program, places) in programs.iter_mut().zip(&self.places) {
            places.iter().for_each(|place| program.add_file(place));
            program.learn_contents(digests);
        }
    }

    pub fn warn_of_missing_programs(&self, progress: &Progress) {
        let Some(lookout) = &self.lookout else { return };
        self.learn_programs();
        for program in lookout
            .state()
            .programs
            .iter()
            .filter(|program| program.files.is_empty())
        {
            progress.warn(&format!("[guard] forbids `{}`, which is not found; unless a phase installs it, the verdict will abstain", program.name));
        }
    }

    /// Before the cell's `prepare`, which belongs to its run.
    pub fn begin_run(&self, plan: &Plan, cell: CellId) {
        let Some(lookout) = &self.lookout else { return };
        self.learn_programs();
        let forbidden = (0..plan.guarded.len()).filter(|&place| {
            plan.subject_of(cell)
                .forbidden
                .contains(&plan.guarded[place])
        });
        lookout.state().run = Sightings {
            launches: forbidden.map(|place| (place, 0)).collect(),
            ..Sightings::default()
        };
    }

    /// Returns a description of the launches. That names arguments and paths, so it stays out of the bundle.
    pub fn end_run(&self, plan: &Plan, cell: CellId, sample: &mut Sample) -> String {
        let seen = match &self.lookout {
            Some(lookout) => std::mem::take(&mut lookout.state().run),
            None => Sightings {
                has_gap: true,
                ..Sightings::default()
            },
        };
        sample.unwatched = seen.has_gap && !plan.subject_of(cell).forbidden.is_empty();
        // After a gap, a count of none would be a guess.
        let known = seen
            .launches
            .into_iter()
            .filter(|&(_, count)| count > 0 || !seen.has_gap);
        sample.launches = known
            .map(|(place, count)| (plan.guarded[place].clone(), count))
            .collect();
        seen.lines.iter().flat_map(|line| ["\n", line]).collect()
    }

    pub fn record(&self, plan: &Plan, run: &mut Run) {
        self.learn_programs();
        let Some(lookout) = &self.lookout else {
            run.guard_refused = !plan.guarded.is_empty();
            return;
        };
        for (name, program) in plan.guarded.iter().zip(&lookout.state().programs) {
            run.probes.push(Probe {
                program: name.clone(),
                recorded: true,
                real_files: program.files.len() as u64,
                ..Probe::default()
            });
        }
    }
}

fn write_stand_in(path: &Path) -> io::Result<()> {
    files::create_parent(path)?;
    fs::write(path, "#!/bin/sh\nexit 127\n")?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// A launch under the program's name must be seen and refused, and another let through.
fn probe(program: &String, stand_in: &Path, work: &Work) -> io::Result<()> {
    let lookout = Arc::new(Lookout::new(std::slice::from_ref(program), work));
    lookout.state().run.launches.push((0, 0));
    launches::watched(lookout.clone(), || {
        let refused = Command::new(stand_in).status().is_err();
        let missing = Command::new(stand_in.join("absent"))
            .status()
            .err()
            .map(|error| error.kind());
        if refused
            && missing == Some(io::ErrorKind::NotADirectory)
            && lookout.state().run.launches == [(0, 1)]
        {
            return Ok(());
        }
        Err(io::Error::other("a trial launch was not seen"))
    })
}
