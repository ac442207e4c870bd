//! Finds and hashes what the subjects start and attach, before the first run and after the last.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use bench_format::digest::Digest;
use bench_format::layout;
use bench_format::run::Executable;
use bench_format::spec::Command;

use crate::builtin;
use crate::bundle::Bundle;
use crate::error::{AtPath, Error, Refusal};
use crate::files::Stamp;
use crate::launch::{Launcher, Paths, find_program};

#[derive(Default)]
pub struct Executables {
    records: Vec<(Executable, PathBuf)>,
    /// Many subjects often share a program.
    hashed: HashMap<PathBuf, (Digest, Option<Stamp>)>,
}

impl Executables {
    pub fn find(launcher: Launcher, bundle: &Bundle) -> Result<Self, Error> {
        let plan = launcher.plan();
        let (mut found, mut seen) = (Self::default(), HashSet::new());
        for cell in plan.cells_run() {
            let (subject_name, subject) = (plan.subject_name(cell), plan.subject_of(cell));
            let name = plan.program_name(cell, launcher.params);
            let command = plan.command_of(cell);
            if matches!(command, Some(Command::Shell(_))) || seen.insert((subject_name, name.clone())) {
                let job = command.map(|command| launcher.timed(cell, command, Paths::default()));
                let path = match &job {
                    Some(job) => find_program(job, &job.argv[0]),
                    None => Some(builtin::PROGRAM.into()),
                };
                let (owner, program) = (subject_name.to_owned(), name.clone());
                let path = path
                    .ok_or_else(|| Refusal::NoProgram { subject: owner.clone(), program: program.clone() })?;
                let digest = found.add(subject_name, &name, false, path)?;
                if plan.executable_pin(cell).is_some_and(|pin| pin != digest) {
                    return Err(Refusal::WrongProgram { subject: owner, program, found: digest }.into());
                }
                // What a script starts first is likely the program under test.
                if let (Some(Command::Shell(script)), Some(job)) = (command, &job) {
                    let first = shlex::Shlex::new(script).next().unwrap_or_default();
                    if let Some(path) = find_program(job, &launcher.fill(cell, &first)) {
                        found.add(
                            subject_name,
                            &plan.fill_settings(cell, launcher.params, &first),
                            false,
                            path,
                        )?;
                    }
                }
            }
            if seen.insert((subject_name, String::new())) {
                for name in &subject.attach {
                    let path = launcher.spec.folder().join(name);
                    let digest = found.add(subject_name, name, true, path.clone())?;
                    bundle.copy_in(&layout::attachment(&digest, name), &path)?;
                }
            }
        }
        found.records.sort_by(|(a, _), (b, _)| {
            (&a.subject, &a.name, a.attached).cmp(&(&b.subject, &b.name, b.attached))
        });
        found.records.dedup_by(|(a, _), (b, _)| {
            (&a.subject, &a.name, a.sha256) == (&b.subject, &b.name, b.sha256) && a.attached == b.attached
        });
        Ok(found)
    }

    fn add(&mut self, subject: &str, name: &str, attached: bool, path: PathBuf) -> Result<Digest, Error> {
        if !self.hashed.contains_key(&path) {
            let stamp = Stamp::of(&path);
            self.hashed.insert(path.clone(), (hash(&path).or_refuse("read", &path)?, stamp));
        }
        let sha256 = self.hashed[&path].0;
        let record = Executable {
            subject: subject.into(),
            name: name.into(),
            attached,
            sha256,
            sha256_after: None,
            touched: false,
        };
        self.records.push((record, path));
        Ok(sha256)
    }

    /// Looks at each file again.
    pub fn finish(self) -> Vec<Executable> {
        let after: HashMap<_, _> = self
            .hashed
            .iter()
            .map(|(path, (_, stamp))| (path, (hash(path).ok(), Stamp::of(path) != *stamp)))
            .collect();
        let records = self.records.into_iter().map(|(record, path)| {
            let (sha256_after, touched) = after[&path];
            Executable { sha256_after, touched, ..record }
        });
        records.collect()
    }
}

fn hash(path: &Path) -> std::io::Result<Digest> {
    Ok(Digest::of_reader(File::open(path)?)?.0)
}
