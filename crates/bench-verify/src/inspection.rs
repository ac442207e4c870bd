//! Stage 4's hold on a bundle's artifacts: each is read through here, so that any file that nothing
//! accounts for is noticed.

use std::collections::BTreeSet;

use bench_format::digest::Digest;
use bench_format::layout::{self, RUN, SAMPLES, SPEC};
use bench_format::limits;
use bench_format::verdict::ProblemCode as Code;

use crate::bundle::Bundle;
use crate::problems::Problems;

pub(crate) struct Inspection<'a> {
    pub bundle: &'a Bundle,
    pub problems: Problems,
    accounted_for: BTreeSet<String>,
}

impl<'a> Inspection<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        Self {
            bundle,
            problems: Problems::default(),
            accounted_for: [SPEC, RUN, SAMPLES].map(Into::into).into(),
        }
    }

    /// The bundle may hold these files.
    pub fn allow(&mut self, names: impl IntoIterator<Item = String>) {
        self.accounted_for.extend(names);
    }

    /// A file that the other documents call for.
    pub fn read(&mut self, name: &str, most_bytes: u64) -> Option<Vec<u8>> {
        self.allow([name.into()]);
        match self.bundle.sealed.files.get(name) {
            Some(file) if file.bytes <= most_bytes => {
                return self.bundle.sealed.read(name, &mut self.problems);
            }
            Some(_) => self.problems.add(
                Code::OverLimit,
                format!("{name} has over {most_bytes} bytes"),
            ),
            None => self
                .problems
                .add(Code::ArtifactMissing, format!("{name} is missing")),
        }
        None
    }

    /// The output that has this digest.
    pub fn read_output(&mut self, digest: Digest) -> Option<Vec<u8>> {
        let name = layout::output(&digest);
        let bytes = self.read(&name, limits::OUTPUT_BYTES)?;
        let is_it = self.bundle.sealed.files[&name].sha256 == digest;
        self.problems
            .require(is_it, Code::ArtifactMismatch, || {
                format!("{name} does not have that digest")
            })
            .then_some(bytes)
    }

    pub fn check_attachments(&mut self) {
        let Bundle {
            sealed, plan, run, ..
        } = self.bundle;
        let mut recorded = BTreeSet::new();
        for file in run.executables.iter().filter(|file| file.attached) {
            let name = layout::attachment(&file.sha256, &file.name);
            match sealed.files.get(&name) {
                Some(kept) if kept.sha256 == file.sha256 => {}
                Some(_) => self.problems.add(
                    Code::ArtifactMismatch,
                    format!("{name} is not the file that {RUN} lists"),
                ),
                None => self.problems.add(
                    Code::ArtifactMissing,
                    format!("{name} is missing, and {RUN} lists it as attached"),
                ),
            }
            self.allow([name]);
            recorded.insert((&file.subject, &file.name));
        }
        let subjects: BTreeSet<_> = self
            .bundle
            .cells_that_ran()
            .map(|cell| plan.cells[cell].subject)
            .collect();
        for subject in subjects.into_iter().map(|subject| &plan.subjects[subject]) {
            for file in subject
                .attach
                .iter()
                .filter(|&file| !recorded.contains(&(&subject.name, file)))
            {
                let message = format!(
                    "{RUN} lacks `{file}`, which subject `{}` attaches",
                    subject.name
                );
                self.problems.add(Code::ArtifactMissing, message);
            }
        }
    }

    pub fn reject_other_files(&mut self) {
        for name in self
            .bundle
            .sealed
            .files
            .keys()
            .filter(|&name| !self.accounted_for.contains(name))
        {
            let message =
                format!("{name} is sealed, but nothing in {RUN} or {SPEC} accounts for it");
            self.problems.add(Code::ArtifactUnexpected, message);
        }
    }
}
