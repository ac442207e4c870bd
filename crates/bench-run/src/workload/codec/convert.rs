//! Runs one half of a codec from one folder into another: once, or once for each file.

use std::path::{Path, PathBuf};

use bench_format::digest::{ListedFile, listing_digest};
use bench_format::placeholder::{INPUT, OUTPUT};
use bench_format::plan::OWN_PROGRAM;
use bench_format::plan::codec::{CodecCells, Engine, Operation, Per};
use bench_format::run::Incident;

use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::linux::supervisor::{Job, Output};
use crate::measure::executor::{Executor, ask_for_iterations};
use crate::measure::launch::{Launcher, Paths};
use crate::measure::seen::Seen;

pub(super) struct Conversion<'a> {
    pub cells: &'a CodecCells,
    pub operation: Operation,
    pub from: &'a Path,
    pub to: &'a Path,
    pub iterations: Option<u32>,
}

/// The input and output of one process.
struct Part<'a> {
    /// Its place in the corpus, unless it is all of it.
    file: Option<usize>,
    name: &'a str,
    input: PathBuf,
    output: PathBuf,
}

/// Where the log store's `decode` writes its counts.
pub(super) fn counts_file(launcher: Launcher) -> PathBuf {
    launcher.work.root().join("counts.json")
}

impl<'a> Conversion<'a> {
    pub fn new(cells: &'a CodecCells, operation: Operation, from: &'a Path, to: &'a Path) -> Self {
        Self {
            cells,
            operation,
            from,
            to,
            iterations: None,
        }
    }

    /// Lists what it wrote, if it succeeded.
    pub fn run(
        &self,
        executor: &mut Executor,
        seen: &mut Seen,
    ) -> Result<Option<Vec<ListedFile>>, Error> {
        let (launcher, cell) = (executor.launcher, self.cells.cell(self.operation));
        // A decoder gets an empty `{work}`, so that nothing uncounted helps it.
        let work = match self.operation {
            Operation::Encode => None,
            Operation::Decode => Some(launcher.work.fresh("decode-work")?),
        };
        let parts = self.parts(&launcher.corpora[self.cells.corpus].record.files);
        executor.drop_page_cache(cell)?;
        for Part {
            file,
            name,
            input,
            output,
        } in parts
        {
            files::create_parent(&output).doing("create", &output)?;
            let mut job = self.job(launcher, &input, &output, work.as_deref());
            if let Some(count) = self.iterations {
                ask_for_iterations(&mut job, count);
            }
            job.timeout_ns = job.timeout_ns.saturating_sub(seen.observation.wall_ns);
            seen.add_process(executor.supervisor.run(&job)?);
            executor.read_report(file, seen);
            if !seen.ended_as_expected(&launcher.plan.subject_of(cell).expect) {
                return Ok(None);
            }
            if !output.exists() {
                seen.fault(
                    Incident::NoOutput,
                    format_args!("nothing was written for {name}"),
                );
                return Ok(None);
            }
        }
        let files = files::listing(self.to)
            .map_err(|error| seen.fault(Incident::NoOutput, error))
            .ok();
        seen.files_sha256 = files.as_deref().map(listing_digest);
        Ok(files)
    }

    /// For a run that is no sample. It gets the `prepare` that a sample gets.
    pub fn prepare_and_run(
        &self,
        executor: &mut Executor,
        seen: &mut Seen,
    ) -> Result<Option<Vec<ListedFile>>, Error> {
        if !executor.prepare(self.cells.cell(self.operation), seen)? {
            return Ok(None);
        }
        self.run(executor, seen)
    }

    fn parts<'c>(&self, corpus: &'c [ListedFile]) -> Vec<Part<'c>> {
        match self
            .cells
            .codec
            .programs()
            .map_or(Per::Folder, |programs| programs.per)
        {
            Per::Folder => vec![Part {
                file: None,
                name: "",
                input: self.from.into(),
                output: self.to.into(),
            }],
            Per::File => {
                let part = |(place, file): (usize, &'c ListedFile)| Part {
                    file: Some(place),
                    name: &file.name,
                    input: self.from.join(&file.name),
                    output: self.to.join(&file.name),
                };
                corpus.iter().enumerate().map(part).collect()
            }
        }
    }

    fn job(&self, launcher: Launcher, input: &Path, output: &Path, work: Option<&Path>) -> Job {
        let cell = self.cells.cell(self.operation);
        let paths = Paths {
            input: Some(input),
            output: Some(output),
            work,
        };
        match &self.cells.codec.engine {
            Engine::LogStore => {
                let mut argv = [OWN_PROGRAM, "logstore", self.operation.into()]
                    .map(String::from)
                    .to_vec();
                argv.extend([input, output].map(|path| path.to_string_lossy().into_owned()));
                if self.operation == Operation::Decode {
                    argv.push(format!("--counts={}", counts_file(launcher).display()));
                }
                launcher.timed_argv(cell, argv, paths)
            }
            Engine::Programs(programs) => {
                let line = programs.line(self.operation);
                let mut job = launcher.timed(cell, line, paths);
                if !line.mentions(INPUT) {
                    job.stdin = Some(input.into());
                }
                if !line.mentions(OUTPUT) {
                    job.output = Output::Saved(output.into());
                }
                job
            }
        }
    }
}
