//! Each cell's log, beside the bundle: the end of each run's stderr, or all that a phase printed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use bench_format::schedule::Turn;
use bench_format::spec::Order;
use bench_format::text::printable;

use super::Measurer;
use crate::error::{AtPath, Error};
use crate::files;

/// A cell's log takes the stderr of successful runs up to this size.
const LOG_BYTES: u64 = 1 << 20;

impl Measurer<'_> {
    fn log_file(&self, cell: usize) -> PathBuf {
        self.bundle.logs().join(format!("cell-{cell}.log"))
    }

    /// The log that the supervisor copies both streams to, if the cell is a phase's command.
    pub(super) fn phase_log(&self, cell: usize) -> Option<PathBuf> {
        let plan = self.launcher.plan();
        let is_phase = plan.spec.protocol.order == Order::Sequential && plan.cells[cell].operation.is_none();
        is_phase.then(|| std::path::absolute(self.log_file(cell)).ok()).flatten()
    }

    /// Appends `text` if the log is shorter than `room`, and returns its length then.
    fn append(&self, cell: usize, text: &str, room: u64) -> Result<u64, Error> {
        let path = self.log_file(cell);
        let append = || {
            fs::create_dir_all(self.bundle.logs())?;
            let mut log = File::options().create(true).append(true).open(&path)?;
            if log.metadata()?.len() < room {
                log.write_all(text.as_bytes())?;
            }
            io::Result::Ok(log.metadata()?.len())
        };
        append().doing("write", &path)
    }

    /// Where in its log the output of a phase's run will start.
    pub(super) fn begin_log(&self, turn: Turn) -> Result<Option<u64>, Error> {
        let heading =
            || self.append(turn.cell, &format!("== {}\n", turn.describe(self.launcher.plan())), u64::MAX);
        self.phase_log(turn.cell).map(|_| heading()).transpose()
    }

    /// `remarks` is the end of stderr, unless that is in the log already, and what the runner adds.
    pub(super) fn end_log(
        &self,
        turn: Turn,
        start: Option<u64>,
        remarks: &str,
        failure: Option<String>,
    ) -> Result<(), Error> {
        if remarks.is_empty() && failure.is_none() {
            return Ok(());
        }
        let (run, remarks) = (turn.describe(self.launcher.plan()), remarks.trim_matches('\n'));
        let (path, room) = (self.log_file(turn.cell), if failure.is_some() { u64::MAX } else { LOG_BYTES });
        let output = start.map(|start| files::tail(&path, start)).transpose().doing("read", &path)?;
        self.append(
            turn.cell,
            &format!("== {run}: {}\n{remarks}\n", failure.as_deref().unwrap_or("ok")),
            room,
        )?;
        let Some(cause) = failure else { return Ok(()) };
        let ending = match output {
            Some(output) => format!("; its log, {}, ends:\n{output}{remarks}", path.display()),
            None if remarks.is_empty() => String::new(),
            None => format!("; its stderr ends:\n{remarks}"),
        };
        self.progress.say(&format!("{} failed: {cause}{ending}", printable(&run)));
        Ok(())
    }
}
