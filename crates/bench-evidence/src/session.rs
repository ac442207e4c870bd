//! From a spec to its verdict.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bench_format::load;
use clap::Args;

use crate::error::Error;
use crate::{output, programs};

/// The flags of every command that ends in a verdict.
#[derive(Args)]
#[command(next_help_heading = "Results")]
pub struct Session {
    /// One of bench-admit's: text, json, markdown, junit, csv, hyperfine and more
    #[arg(long, default_value = "text")]
    format: String,
    /// Where the bundle goes [default: bench-evidence, in your state folder]
    #[arg(long, value_name = "DIR")]
    evidence_dir: Option<PathBuf>,
    /// Print the spec, and run nothing
    #[arg(long)]
    pub print_spec: bool,
}

pub struct Spec<'a> {
    pub text: &'a [u8],
    /// `None` for one that `bench` wrote, which runs in the present folder.
    pub path: Option<&'a Path>,
    /// For the runner and the admitter alike.
    pub flags: Vec<String>,
}

impl Session {
    /// For a spec that `bench` wrote. Returns the exit code.
    pub fn conclude_draft(&self, text: &str) -> Result<u8, Error> {
        load::plan(text, None).map_err(|error| Error::Usage(error.message))?;
        self.conclude(&Spec {
            text: text.as_bytes(),
            path: None,
            flags: Vec::new(),
        })
    }

    /// Returns the exit code.
    pub fn conclude(&self, spec: &Spec) -> Result<u8, Error> {
        if self.print_spec {
            output::print(&String::from_utf8_lossy(spec.text));
            return Ok(0);
        }
        // Before the run, so that a mistyped format wastes no time.
        let mut trial = self.admitter()?;
        if !programs::finish(trial.arg("--version").stdout(Stdio::null()), b"")?
            .status
            .success()
        {
            return Err(Error::NoBundle);
        }
        let bundle = self.measure(spec)?;
        let mut admitter = self.admitter()?;
        // The text that was read before the run, since a subject could have changed the file.
        admitter
            .args(["--spec", "/dev/stdin"])
            .args(&spec.flags)
            .arg(&bundle);
        let status = programs::finish(&mut admitter, spec.text)?.status;
        output::say(&format!("the evidence is in {}", bundle.display()));
        Ok(status.code().map_or(2, |code| code as u8))
    }

    fn admitter(&self) -> Result<Command, Error> {
        let mut admitter = programs::command("bench-admit")?;
        admitter.arg(format!("--format={}", self.format));
        Ok(admitter)
    }

    /// Returns the bundle, which need not be complete.
    fn measure(&self, spec: &Spec) -> Result<PathBuf, Error> {
        let mut runner = programs::command("bench-run")?;
        runner.arg(
            spec.path
                .map_or("-".into(), |path| Path::new(".").join(path)),
        );
        runner
            .args(["--quiet", "--allow-unknown-hardware", "--evidence-dir"])
            .arg(self.evidence_dir()?);
        let mut path =
            programs::finish(runner.args(&spec.flags).stdout(Stdio::piped()), spec.text)?.stdout;
        match path.pop() {
            Some(b'\n') => Ok(OsString::from_vec(path).into()),
            _ => Err(Error::NoBundle),
        }
    }

    fn evidence_dir(&self) -> Result<PathBuf, Error> {
        let default = || Some(dirs::state_dir()?.join("bench-evidence"));
        let folder = self.evidence_dir.clone().or_else(default);
        let folder = folder.ok_or_else(|| {
            Error::Usage("there is no home folder for the bundle; give --evidence-dir".into())
        })?;
        std::path::absolute(&folder).map_err(Error::io("find", folder))
    }
}
