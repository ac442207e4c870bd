//! Outputs that the bundle keeps, once for each digest: answers, and what `record` commands print.

use std::fs::File;
use std::path::{Path, PathBuf};

use bench_format::digest::Digest;
use bench_format::run::Recorded;
use bench_format::sample::Sample;
use bench_format::text::printable;
use bench_format::{layout, limits};

use super::Measurer;
use crate::error::{AtPath, Error, Refusal};
use crate::supervisor::Output;

impl Measurer<'_> {
    pub(super) fn output_file(&self) -> PathBuf {
        self.launcher.work.root().join("output")
    }

    /// `None` if it is too large to keep.
    pub(super) fn digest_of(path: &Path) -> Result<Option<Digest>, Error> {
        let fits = path.metadata().doing("read", path)?.len() <= limits::OUTPUT_BYTES;
        fits.then(|| Ok(File::open(path).and_then(Digest::of_reader).doing("read", path)?.0)).transpose()
    }

    pub(super) fn keep(&self, digest: Digest, path: &Path) -> Result<(), Error> {
        let name = layout::output(&digest);
        if self.bundle.path.join(&name).exists() { Ok(()) } else { self.bundle.copy_in(&name, path) }
    }

    /// The cell's pinned answer, and where its copy is.
    pub(super) fn answer(&self, cell: usize) -> Result<Option<(Digest, PathBuf)>, Error> {
        let (plan, corpora) = (self.launcher.plan(), self.launcher.corpora);
        let Some(file) = plan.answer_file(cell, self.launcher.params, |corpus| &corpora[corpus].record)
        else {
            return Ok(None);
        };
        let (corpus, file) = file.map_err(Refusal::Answer)?;
        if file.bytes > limits::OUTPUT_BYTES {
            return Err(Refusal::Answer(format!(
                "the answer {} is over {} MiB",
                file.name,
                limits::OUTPUT_BYTES >> 20
            ))
            .into());
        }
        Ok(Some((file.sha256, corpora[corpus].folder.join(&file.name))))
    }

    /// Keeps the output of a run that was `ok`, if it is an answer, and what it is to be held against.
    pub(super) fn keep_answers(&mut self, cell: usize, sample: &Sample) -> Result<(), Error> {
        let is_first = !std::mem::replace(&mut self.has_succeeded[cell], true);
        if !self.launcher.plan().cells[cell].keeps_output {
            return Ok(());
        }
        let pinned = if is_first { self.answer(cell)? } else { None };
        let own = sample.stdout_sha256.map(|digest| (digest, self.output_file()));
        pinned.into_iter().chain(own).try_for_each(|(digest, path)| self.keep(digest, &path))
    }

    /// After the last run, so that no record warms a cache for one.
    pub fn take_records(&mut self, records: &mut Vec<Recorded>) -> Result<(), Error> {
        let (plan, path) = (self.launcher.plan(), self.output_file());
        for cell in plan.cells_run().filter(|&cell| self.has_succeeded[cell]).collect::<Vec<_>>() {
            let key = &plan.cells[cell].key;
            for (name, record) in &plan.subject_of(cell).record {
                self.progress.doing(&format!("recording `{name}` of {key}"));
                let mut job = self.launcher.hook(cell, &record.command);
                job.output = Output::Saved(path.clone());
                let seen = self.supervisor.run(&job)?;
                let is_ok = seen.incident.is_none() && seen.exit_code == Some(0);
                let sha256 = if is_ok { Self::digest_of(&path)? } else { None };
                match sha256 {
                    Some(digest) => self.keep(digest, &path)?,
                    None => self.progress.warn(&format!(
                        "{}\n{}",
                        printable(&format!("the record `{name}` of {key} failed, or is too large")),
                        seen.stderr_tail
                    )),
                }
                records.push(Recorded { cell: key.clone(), name: name.clone(), sha256 });
            }
        }
        Ok(())
    }
}
