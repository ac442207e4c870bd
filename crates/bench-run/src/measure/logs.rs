//! Each cell's log, beside the bundle: the end of each run's stderr, or all that a phase printed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use bench_format::ids::CellId;
use bench_format::plan::Plan;
use bench_format::schedule::Turn;
use bench_format::text::printable;

use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::base::progress::Progress;

/// A cell's log takes the stderr of successful runs up to this size.
const LOG_BYTES: u64 = 1 << 20;

pub struct CellLogs<'a> {
    pub plan: &'a Plan,
    pub progress: &'a Progress,
    pub folder: PathBuf,
}

impl CellLogs<'_> {
    fn file(&self, cell: CellId) -> PathBuf {
        self.folder.join(format!("cell-{cell}.log"))
    }

    /// The log that the supervisor copies both streams to, if the cell is a phase's command.
    pub fn of_phase(&self, cell: CellId) -> Option<PathBuf> {
        if !self.plan.has_phases() || self.plan.subject_of(cell).workload.command().is_none() {
            return None;
        }
        std::path::absolute(self.file(cell)).ok()
    }

    /// Appends `text` if the log is shorter than `room`, and returns its length then.
    fn append(&self, cell: CellId, text: &str, room: u64) -> Result<u64, Error> {
        let path = self.file(cell);
        let append = || {
            fs::create_dir_all(&self.folder)?;
            let mut log = File::options().create(true).append(true).open(&path)?;
            if log.metadata()?.len() < room {
                log.write_all(text.as_bytes())?;
            }
            io::Result::Ok(log.metadata()?.len())
        };
        append().doing("write", &path)
    }

    /// Where in its log the output of a phase's run will start.
    pub fn begin(&self, turn: Turn) -> Result<Option<u64>, Error> {
        if self.of_phase(turn.cell).is_none() {
            return Ok(None);
        }
        let heading = format!("== {}\n", turn.describe(self.plan));
        self.append(turn.cell, &heading, u64::MAX).map(Some)
    }

    /// `remarks` is the end of stderr, unless that is in the log already, and what the runner adds.
    pub fn end(
        &self,
        turn: Turn,
        start: Option<u64>,
        remarks: &str,
        failure: Option<&str>,
    ) -> Result<(), Error> {
        if remarks.is_empty() && failure.is_none() {
            return Ok(());
        }
        let (run, remarks) = (turn.describe(self.plan), remarks.trim_matches('\n'));
        let path = self.file(turn.cell);
        let room = if failure.is_some() {
            u64::MAX
        } else {
            LOG_BYTES
        };
        let output = start
            .map(|start| files::tail(&path, start))
            .transpose()
            .doing("read", &path)?;
        self.append(
            turn.cell,
            &format!("== {run}: {}\n{remarks}\n", failure.unwrap_or("ok")),
            room,
        )?;

        let Some(cause) = failure else { return Ok(()) };
        let ending = match output {
            Some(output) => format!("; its log, {}, ends:\n{output}{remarks}", path.display()),
            None if remarks.is_empty() => String::new(),
            None => format!("; its stderr ends:\n{remarks}"),
        };
        self.progress
            .say(&format!("{} failed: {cause}{ending}", printable(&run)));
        Ok(())
    }
}
