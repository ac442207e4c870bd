//! What a data format's runs add to a codec's: what it decoded, its tokens, and its iterations.

use std::fs;
use std::path::Path;

use bench_format::digest::ListedFile;
use bench_format::plan::Operation;
use bench_format::sample::Incident;
use bench_format::{layout, limits};

use super::{Measurer, Seen};
use crate::error::{AtPath, Error};
use crate::files;
use crate::launch::{ITERATIONS_VARIABLE, Paths};

pub(super) fn iterations_variable(count: u32) -> (String, String) {
    (ITERATIONS_VARIABLE.into(), count.to_string())
}

/// Summed over the files. `None` unless all are text.
pub(super) fn tokens(folder: &Path, files: &[ListedFile]) -> Option<[u64; 2]> {
    bench_data::count_tokens_of_all(
        files.iter().map(|file| {
            (file.bytes <= limits::DATA_BYTES).then(|| fs::read(folder.join(&file.name)).ok())?
        }),
    )
}

impl Measurer<'_> {
    /// A codec's run that is no sample. It gets what a sample's does.
    pub(super) fn convert_aside(
        &mut self,
        cell: usize,
        from: &Path,
        to: &Path,
        seen: &mut Seen,
    ) -> Result<Option<Vec<ListedFile>>, Error> {
        let decodes = self.launcher.plan().cells[cell].operation == Some(Operation::Decode);
        let work = decodes.then(|| self.fresh("decode-work")).transpose()?;
        if self.prepare(cell, seen)? { self.convert(cell, from, to, work.as_deref(), seen) } else { Ok(None) }
    }

    /// Keeps what the first `decode` wrote, where it is not the corpus, and encodes that again.
    pub(super) fn keep_decoded(
        &mut self,
        cell: usize,
        folder: &Path,
        files: Vec<ListedFile>,
    ) -> Result<(), Error> {
        if self.has_succeeded[cell] {
            return Ok(());
        }
        let (corpus, mut again) = (&self.corpus(cell).record.files, Seen::default());
        if files != *corpus && files.iter().map(|file| &file.name).eq(corpus.iter().map(|file| &file.name)) {
            for (file, _) in files
                .iter()
                .zip(corpus)
                .filter(|(file, original)| file != original && file.bytes <= limits::DATA_BYTES)
            {
                self.bundle.pack_in(&layout::decoded(&file.sha256), &folder.join(&file.name))?;
            }
            let store = self.fresh("store-again")?;
            self.convert_aside(cell - 1, folder, &store, &mut again)?;
        }
        let record = &mut self.stores.get_mut(&(cell - 1)).expect("`decode` runs after `encode`").record;
        (record.decoded, record.reencoded_sha256) = (Some(files), again.files_sha256);
        Ok(())
    }

    /// The iterations have a process of their own, so that the run's wall time is of one operation,
    /// as that of any other subject is.
    pub(super) fn iterate(&mut self, cell: usize, seen: &mut Seen) -> Result<(), Error> {
        let plan = self.launcher.plan();
        let wanted = Some(plan.cells[cell].expect.exit_code.unwrap_or(0).into());
        let is_ok = |seen: &Seen| {
            seen.observation.incident.is_none()
                && seen.observation.exit_code == wanted
                && seen.report.unsupported.is_none()
        };
        let Some(count) = plan.subject_of(cell).iterations.filter(|_| is_ok(seen)) else { return Ok(()) };
        let (mut again, output) =
            (Seen { iterations: Some(count), ..Seen::default() }, self.fresh("iterated")?);
        match (plan.cells[cell].operation, plan.command_of(cell)) {
            (Some(Operation::Encode), _) => {
                drop(self.convert_aside(cell, &self.corpus(cell).folder, &output, &mut again)?)
            }
            (None, _) if !self.prepare(cell, &mut again)? => {}
            (None, Some(command)) => {
                let mut job = self.launcher.timed(cell, command, Paths::default());
                job.env.push(iterations_variable(count));
                again.observation = self.supervisor.run(&job)?;
                self.read_report(None, &mut again);
            }
            _ => {
                let (store, copy) = (&self.stores[&(cell - 1)], self.fresh("store-copy")?);
                files::copy(&store.files, &store.folder, &copy).doing("copy the store to", &copy)?;
                self.convert_aside(cell, &copy, &output, &mut again)?;
            }
        }
        let (planned, stdout) = (&plan.cells[cell], |seen: &Seen| seen.observation.stdout_sha256);
        let is_checked = planned.keeps_output
            || planned.expect.stdout_sha256.is_some()
            || planned.expect.stdout_bytes.is_some();
        match is_ok(&again) {
            true if again.files_sha256 != seen.files_sha256
                || (is_checked && stdout(&again) != stdout(seen)) =>
            {
                seen.fault(
                    Incident::BadReport,
                    "its run for iterations gave other output than the run that was checked",
                )
            }
            true => seen.report.metrics = again.report.metrics,
            false => seen.fault(
                Incident::BadReport,
                format_args!("its run for iterations failed: {}", again.observation.stderr_tail),
            ),
        }
        Ok(())
    }
}
