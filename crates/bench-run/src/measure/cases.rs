//! A suite's results: said as they become known, and kept in the bundle.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use bench_format::cases::{CaseLine, CaseResult};
use bench_format::number::{Rounding, Unit, exact, with_unit};
use bench_format::sample::Incident;
use bench_format::schedule::Turn;
use bench_format::text::printable;
use bench_format::{layout, limits};

use super::{Measurer, Seen, report};
use crate::error::{AtPath, Error};
use crate::progress::Progress;
use crate::suite::junit::{self, Reported};
use crate::supervisor::Job;

impl Measurer<'_> {
    /// Runs a subject that has a `list`.
    pub(super) fn run_suite(&mut self, cell: usize, job: &Job, seen: &mut Seen) -> Result<(), Error> {
        let (xml, channel_file) = (self.launcher.junit_file(), self.launcher.report_file());
        // An earlier run's results must not stand in for this one's.
        fs::remove_file(&xml).ok();
        let (progress, (running, ended)) = (self.progress, channel::<()>());
        seen.observation = thread::scope(|scope| {
            let is_over =
                move || ended.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout);
            scope.spawn(move || follow(&channel_file, is_over, progress));
            let observation = self.supervisor.run(job);
            drop(running);
            observation
        })?;
        if xml.exists() {
            match junit::read(&xml, &self.slices[&cell]) {
                Ok(cases) => seen.report.cases = cases,
                Err(error) => seen.fault(Incident::BadReport, format_args!("its JUnit XML: {error}")),
            }
            seen.report.cases.iter().for_each(|case| say(case, progress));
        }
        Ok(())
    }

    pub(super) fn keep_cases(&self, turn: Turn, cases: &[Reported]) -> Result<(), Error> {
        if !self.slices.contains_key(&turn.cell) {
            return Ok(());
        }
        let run = u64::from(turn.round)
            + if turn.warmup { 0 } else { self.launcher.plan().cells[turn.cell].warmups.into() };
        let path = self.bundle.path.join(layout::case_results(turn.cell));
        let redact = self.launcher.redactor();
        let append = || {
            let mut file = BufWriter::new(File::options().create(true).append(true).open(&path)?);
            for case in cases {
                let line = CaseLine {
                    run,
                    case: redact(&case.case).into(),
                    result: case.result,
                    duration_ns: duration(case),
                };
                serde_json::to_writer(&mut file, &line)?;
                file.write_all(b"\n")?;
            }
            file.flush()
        };
        append().doing("write", &path)
    }
}

fn duration(case: &Reported) -> Option<u64> {
    case.duration_ns.filter(|_| case.result != CaseResult::Ignored)
}

fn say(case: &Reported, progress: &Progress) {
    let time = duration(case).map(|time| with_unit(&exact(time), Unit::Nanoseconds, Rounding::Nearest));
    let time = time.map_or(String::new(), |time| format!(" ({time})"));
    progress.say(&format!("{:<7} {}{time}", case.result.to_string(), printable(&case.case)));
}

/// Says each case that appears on the report channel. What counts is read after the run.
fn follow(path: &Path, is_over: impl Fn() -> bool, progress: &Progress) {
    let (mut reader, mut line) = (None, Vec::new());
    loop {
        let was_over = is_over();
        if reader.is_none() && path.is_file() {
            reader = File::open(path).ok().map(|file| BufReader::new(file.take(limits::REPORT_BYTES)));
        }
        while reader.as_mut().is_some_and(|reader| reader.read_until(b'\n', &mut line).is_ok())
            && (line.ends_with(b"\n") || (was_over && !line.is_empty()))
        {
            report::case_of(&line).iter().for_each(|case| say(case, progress));
            line.clear();
        }
        if was_over {
            return;
        }
    }
}
