//! A suite's results: said as they become known, and kept in the bundle.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use bench_format::display::{Rounding, with_unit};
use bench_format::number::{Unit, exact};
use bench_format::plan::command::Command;
use bench_format::run::{CaseLine, CaseResult, Incident};
use bench_format::schedule::Turn;
use bench_format::text::printable;
use bench_format::{layout, limits};

use super::junit;
use crate::base::error::{AtPath, Error};
use crate::base::progress::Progress;
use crate::measure::executor::Executor;
use crate::measure::report::{self, Reported};
use crate::measure::seen::Seen;
use crate::workload::command::Commands;

/// `slice` holds the names of the cases that it is to run, sorted.
pub fn run(
    executor: &mut Executor,
    commands: &mut Commands,
    turn: Turn,
    command: &Command,
    slice: &[String],
    seen: &mut Seen,
) -> Result<(), Error> {
    let (xml, report_file) = (
        executor.launcher.junit_file(),
        executor.launcher.report_file(),
    );
    // An earlier run's results must not stand in for this one's.
    fs::remove_file(&xml).ok();
    let progress = executor.progress;
    let (running, ended) = channel::<()>();
    thread::scope(|scope| {
        let is_over = move || {
            ended.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout)
        };
        scope.spawn(move || follow(&report_file, is_over, progress));
        let result = commands.run_process(executor, turn, command, seen);
        drop(running);
        result
    })?;

    if xml.exists() {
        match junit::read(&xml, slice) {
            Ok(cases) => seen.report.cases = cases,
            Err(error) => seen.fault(Incident::BadReport, format_args!("its JUnit XML: {error}")),
        }
        seen.report
            .cases
            .iter()
            .for_each(|case| say(case, progress));
    }
    executor.read_report(None, seen);
    Ok(())
}

pub fn keep_results(executor: &Executor, turn: Turn, cases: &[Reported]) -> Result<(), Error> {
    let path = executor.bundle.path.join(layout::case_results(turn.cell));
    let redact = executor.launcher.redactor();
    let append = || {
        let mut file = BufWriter::new(File::options().create(true).append(true).open(&path)?);
        for case in cases {
            let line = CaseLine {
                run: turn.number,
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

fn duration(case: &Reported) -> Option<u64> {
    case.duration_ns
        .filter(|_| case.result != CaseResult::Ignored)
}

fn say(case: &Reported, progress: &Progress) {
    let time =
        duration(case).map(|time| with_unit(&exact(time), Unit::Nanoseconds, Rounding::Nearest));
    let time = time.map_or(String::new(), |time| format!(" ({time})"));
    progress.say(&format!(
        "{:<7} {}{time}",
        case.result.to_string(),
        printable(&case.case)
    ));
}

/// Says each case that appears on the report channel. What counts is read after the run.
fn follow(path: &Path, is_over: impl Fn() -> bool, progress: &Progress) {
    let (mut reader, mut line) = (None, Vec::new());
    loop {
        let was_over = is_over();
        if reader.is_none() && path.is_file() {
            reader = File::open(path)
                .ok()
                .map(|file| BufReader::new(file.take(limits::REPORT_BYTES)));
        }
        while reader
            .as_mut()
            .is_some_and(|reader| reader.read_until(b'\n', &mut line).is_ok())
            && (line.ends_with(b"\n") || (was_over && !line.is_empty()))
        {
            report::case_of(&line)
                .iter()
                .for_each(|case| say(case, progress));
            line.clear();
        }
        if was_over {
            return;
        }
    }
}
