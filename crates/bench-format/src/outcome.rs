//! Whether a run was `ok`, from its observations alone.

use std::fmt;

use crate::digest::Digest;
use crate::ids::CellId;
use crate::plan::{ExitCode, Expect, Plan};
use crate::run::{Incident, Outcome, Sample};

/// Why a run is not `ok`.
#[derive(Debug)]
pub struct Miss {
    pub outcome: Outcome,
    pub cause: String,
}

impl Miss {
    pub fn new(outcome: Outcome, cause: impl Into<String>) -> Self {
        Self {
            outcome,
            cause: cause.into(),
        }
    }
}

/// How a run's processes ended.
pub struct Ending<'a> {
    /// Why a codec refused the data.
    pub unsupported: Option<&'a str>,
    pub incident: Option<Incident>,
    pub signal: Option<i32>,
    pub exit_code: Option<i32>,
}

/// What the spec does not fix, and earlier observations do.
#[derive(Default)]
pub(crate) struct Precedents {
    /// The listing of the corpus that a `decode` must give back.
    pub files: Option<Digest>,
    /// The `input` of the cell that `same_input_as` names.
    pub input: Option<Digest>,
}

impl Ending<'_> {
    /// `Ok` if the run ended as expected.
    pub fn check(&self, expect: &Expect) -> Result<(), Miss> {
        let error = |cause: String| Err(Miss::new(Outcome::Error, cause));
        if let Some(reason) = self.unsupported {
            return error(format!("it refused the data: {reason}"));
        }
        if let Some(incident) = self.incident {
            let (outcome, cause) = match incident {
                Incident::TimedOut => (Outcome::Timeout, "it ran past the timeout"),
                Incident::LeftProcesses => (Outcome::LeakedProcess, "it left a process running"),
                Incident::NotStarted => (Outcome::Error, "it could not be started"),
                Incident::BuildFailed => (Outcome::Error, "its `build` failed"),
                Incident::ListFailed => (Outcome::Error, "its benchmarks could not be listed"),
                Incident::ServerFailed => {
                    (Outcome::Error, "its `server` did not get ready, or died")
                }
                Incident::NoResult => (Outcome::Error, "it gave no valid result"),
                Incident::PrepareFailed => (Outcome::Error, "its `prepare` hook failed"),
                Incident::NoOutput => (Outcome::Error, "it left no plain files at {output}"),
                Incident::BadReport => (Outcome::Error, "its report is not valid"),
            };
            return Err(Miss::new(outcome, cause));
        }
        match (self.signal, self.exit_code) {
            (None, Some(code)) => match expect.exit_code {
                ExitCode::Exactly(wanted) if code == i32::from(wanted) => Ok(()),
                ExitCode::Exactly(wanted) => {
                    error(format!("it exited with status {code}, not {wanted}"))
                }
                // A shell exits with these when it cannot start a program.
                ExitCode::Any if matches!(code, 126 | 127) => error(format!(
                    "it exited with status {code}, so a program was not started"
                )),
                ExitCode::Any => Ok(()),
            },
            (None, None) => error("it has no exit status".into()),
            (Some(signal), _) => error(format!("it was killed by signal {signal}")),
        }
    }
}

pub(crate) fn check(
    plan: &Plan,
    cell: CellId,
    sample: &Sample,
    precedents: &Precedents,
) -> Result<(), Miss> {
    let subject = plan.subject_of(cell);
    check_guard(&subject.forbidden, sample)?;

    let is_late = sample.wall_ns > Some(plan.protocol.timeout_ns);
    let ending = Ending {
        unsupported: sample.unsupported.as_deref(),
        incident: sample.incident.or(is_late.then_some(Incident::TimedOut)),
        signal: sample.signal,
        exit_code: sample.exit_code,
    };
    let expect = &subject.expect;
    ending.check(expect)?;

    compare("stdout_bytes", sample.stdout_bytes, expect.stdout_bytes)?;
    compare("stdout_sha256", sample.stdout_sha256, expect.stdout_sha256)?;
    compare("stderr_bytes", sample.stderr_bytes, expect.stderr_bytes)?;
    compare(
        "stdin_consumed",
        sample.stdin_consumed,
        expect.stdin_consumed,
    )?;
    if precedents.files.is_some() && sample.files_sha256 != precedents.files {
        return Err(Miss::new(
            Outcome::WrongOutput,
            "what it decoded is not the corpus",
        ));
    }

    if subject.input.is_some() && sample.input_sha256.is_none() {
        return Err(Miss::new(Outcome::Error, "its `input` could not be read"));
    }
    match plan.cells[cell].same_input_as {
        Some(other) if sample.input_sha256 != precedents.input => Err(Miss::new(
            Outcome::Error,
            format!("its `input` is not that of {}", plan.cells[other].key),
        )),
        _ => Ok(()),
    }
}

fn check_guard(forbidden: &[String], sample: &Sample) -> Result<(), Miss> {
    if let Some((program, _)) = sample.launches.iter().find(|(_, launches)| **launches > 0) {
        return Err(Miss::new(
            Outcome::GuardTripped,
            format!("`{program}` was launched, and is forbidden"),
        ));
    }
    match forbidden
        .iter()
        .find(|&program| !sample.launches.contains_key(program))
    {
        Some(program) if !sample.unwatched => Err(Miss::new(
            Outcome::Error,
            format!("the guard on `{program}` was not read"),
        )),
        _ => Ok(()),
    }
}

fn compare<T: PartialEq + fmt::Display>(
    key: &str,
    found: Option<T>,
    wanted: Option<T>,
) -> Result<(), Miss> {
    let Some(wanted) = wanted.filter(|wanted| found.as_ref() != Some(wanted)) else {
        return Ok(());
    };
    let found = found.map_or("unknown".into(), |found| found.to_string());
    Err(Miss::new(
        Outcome::WrongOutput,
        format!("{key} is {found}, and {wanted} is expected"),
    ))
}
