//! From a cell and one of its subject's commands to the job that runs it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use bench_format::TiVec;
use bench_format::cell::CORPUS;
use bench_format::ids::{CellId, CorpusId};
use bench_format::placeholder::{self, CASES, INPUT, JUNIT, NAMED_CORPUS, OUTPUT, PORT, WORK};
use bench_format::plan::{CommandLine, Params, PlanView, Work as CellWork, program_name};

use super::ports::Ports;
use super::side::{Side, Sides};
use crate::base::error::{AtPath, Error};
use crate::base::work::Work;
use crate::inputs::corpus::Staged;
use crate::inputs::spec_file::SpecFile;
use crate::linux::supervisor::{Job, Output};

/// The variable that names the report channel's file.
pub const REPORT_VARIABLE: &str = "BENCH_REPORT";
pub const ITERATIONS_VARIABLE: &str = "BENCH_ITERATIONS";
/// No child of a spec that has a `[model]` inherits these.
pub const KEY_VARIABLES: [&str; 2] = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"];

/// How much of a `version` command's output is recorded.
const VERSION_CHARS: usize = 1000;
/// Unless `[expect]` needs the digest, more output than this is counted but not hashed.
const HASHED_BYTES: u64 = 1 << 30;

/// Everything that placeholders stand for.
#[derive(Clone, Copy)]
pub struct Launcher<'a> {
    pub spec: &'a SpecFile,
    /// The part of the spec that this run covers.
    pub plan: &'a PlanView,
    pub params: &'a Params,
    pub corpora: &'a TiVec<CorpusId, Staged>,
    pub work: &'a Work,
    pub sides: &'a Sides,
    pub ports: &'a Ports,
}

/// The paths of one codec process.
#[derive(Clone, Copy, Default)]
pub struct Paths<'a> {
    pub input: Option<&'a Path>,
    pub output: Option<&'a Path>,
    /// In place of the subject's `{work}`.
    pub work: Option<&'a Path>,
}

/// A job in the spec's folder, whose caller sets where the output goes.
pub fn untimed(spec: &SpecFile, argv: Vec<String>, env: Vec<(String, String)>) -> Job {
    let keys = spec.plan.model.iter().flat_map(|_| KEY_VARIABLES);
    let mut job = Job {
        program: PathBuf::new(),
        argv,
        folder: spec.folder().into(),
        env,
        inherit_env: true,
        stdin: None,
        output: Output::Saved(PathBuf::new()),
        withheld: keys.chain([ITERATIONS_VARIABLE]).map(Into::into).collect(),
        copy_to: None,
        shows_stdout: false,
        timeout_ns: spec.plan.protocol.timeout_ns,
        cpus: Vec::new(),
    };
    resolve_program(&mut job);
    job
}

pub fn resolve_program(job: &mut Job) {
    job.program = find_program(job, &job.argv[0]).unwrap_or_else(|| job.folder.join(&job.argv[0]));
}

/// Where `name` leads from the job's folder and `PATH`.
pub fn find_program(job: &Job, name: &str) -> Option<PathBuf> {
    let own = job
        .env
        .iter()
        .find(|(name, _)| name == "PATH")
        .map(|(_, path)| path.into());
    which::which_in(name, own.or_else(|| env::var_os("PATH")), &job.folder).ok()
}

impl<'a> Launcher<'a> {
    /// The subject's `{work}`.
    pub fn work_folder(&self, cell: CellId) -> PathBuf {
        if self.plan.has_phases() {
            self.shared_work_folder()
        } else {
            self.work.numbered("work", self.plan.cells[cell].subject)
        }
    }

    pub fn create_work_folders(&self) -> Result<(), Error> {
        let folders: HashSet<_> = self
            .plan
            .cells
            .keys()
            .map(|cell| self.work_folder(cell))
            .collect();
        folders
            .iter()
            .try_for_each(|folder| std::fs::create_dir_all(folder).doing("create", folder))
    }

    /// The `{work}` of every phase.
    pub fn shared_work_folder(&self) -> PathBuf {
        self.work.numbered("work", 0_usize)
    }

    pub fn report_file(&self) -> PathBuf {
        self.work.root().join("report.jsonl")
    }

    pub fn cases_file(&self, cell: CellId) -> PathBuf {
        self.work.numbered("cases", cell)
    }

    pub fn junit_file(&self) -> PathBuf {
        self.work.root().join("junit.xml")
    }

    /// Where a stdout that the bundle may keep is written.
    pub fn output_file(&self) -> PathBuf {
        self.work.root().join("output")
    }

    fn lookup(&self, cell: CellId, paths: Paths, name: &str) -> Option<Cow<'a, str>> {
        let is_suite = matches!(self.plan.cells[cell].work, CellWork::Suite(_));
        let path = match name {
            WORK => paths
                .work
                .map_or_else(|| self.work_folder(cell), Into::into),
            INPUT => paths.input?.into(),
            OUTPUT => paths.output?.into(),
            CORPUS => self.corpora[self.plan.cells[cell].corpus?].path(),
            CASES if is_suite => self.cases_file(cell),
            JUNIT if is_suite => self.junit_file(),
            PORT if self.plan.setting(cell, self.params, name).is_none() => {
                return Some(self.ports.of(&self.server_of(cell)?).to_string().into());
            }
            _ => match name.strip_prefix(NAMED_CORPUS) {
                Some(corpus) => self.corpora[self.plan.corpus_named(corpus)?].path(),
                None => return self.plan.setting(cell, self.params, name).map(Into::into),
            },
        };
        Some(path.to_string_lossy().into_owned().into())
    }

    /// The same for the cells that share a server. It starts with the subject's number.
    pub fn server_of(&self, cell: CellId) -> Option<String> {
        let (server, cell) = (
            self.plan.subject_of(cell).workload.server()?,
            &self.plan.cells[cell],
        );
        let values: Vec<_> = server.axes.iter().map(|axis| cell.key.get(axis)).collect();
        Some(format!("{} {values:?}", cell.subject))
    }

    fn side(&self, cell: CellId) -> Option<&'a Side> {
        self.sides
            .get(&self.plan.origin_of(cell))
            .map(AsRef::as_ref)
    }

    pub fn fill(&self, cell: CellId, text: &str) -> String {
        placeholder::fill(text, |name| self.lookup(cell, Paths::default(), name))
    }

    /// Where a path that the cell's subject spells leads.
    pub fn path(&self, cell: CellId, text: &str) -> PathBuf {
        self.folder(cell).join(self.fill(cell, text))
    }

    /// The words of the cell's command line, any of which may be a path.
    pub fn words(&self, cell: CellId) -> Vec<String> {
        let mut words = Vec::new();
        for (text, is_script) in self
            .plan
            .command_line(cell)
            .into_iter()
            .flat_map(CommandLine::texts)
        {
            let parts = text.split(|c: char| {
                c == '=' || (is_script && (c.is_whitespace() || "<>;&|()'\"".contains(c)))
            });
            words.extend(
                parts
                    .filter(|part| !part.is_empty())
                    .map(|part| self.fill(cell, part)),
            );
        }
        words
    }

    /// Where the cell's hooks run, and its paths start.
    fn folder(&self, cell: CellId) -> &Path {
        self.side(cell)
            .map_or(self.spec.folder(), |side| &side.folder)
    }

    /// False if the `build` of its revision failed.
    pub fn can_run(&self, cell: CellId) -> bool {
        self.side(cell).is_none_or(|side| side.is_built)
    }

    /// The cells that have hooks and programs.
    pub fn runnable_cells(self) -> impl Iterator<Item = CellId> {
        self.plan
            .cells_run()
            .filter(move |&cell| self.can_run(cell))
    }

    /// Takes the paths that are private out of a child's text.
    pub fn redactor(&self) -> impl Fn(&str) -> String + use<> {
        let folders = [
            (Some(self.work.root().into()), "<work>"),
            (self.spec.folder().canonicalize().ok(), "<spec>"),
            (env::home_dir(), "~"),
        ];
        let sides = self
            .sides
            .values()
            .map(|side| (Some(side.folder.clone()), "<side>"));
        let folders = sides
            .chain(folders)
            .filter_map(|(folder, name)| Some((folder?.to_str()?.to_owned(), name)));
        let folders: Vec<_> = folders.filter(|(folder, _)| folder.len() > 1).collect();
        move |text| {
            folders
                .iter()
                .fold(text.into(), |text: String, (folder, name)| {
                    text.replace(folder, name)
                })
        }
    }

    /// The start of `text` from a child, without those paths.
    pub fn fit_for_bundle(&self, text: &str) -> String {
        self.redactor()(text)
            .trim()
            .chars()
            .take(VERSION_CHARS)
            .collect()
    }

    pub fn hook(&self, cell: CellId, line: &CommandLine) -> Job {
        self.job(
            cell,
            line.argv(|name| self.lookup(cell, Paths::default(), name)),
            Paths::default(),
        )
    }

    /// A `server` or its `ready`, which start where the runs do.
    pub fn beside_runs(&self, cell: CellId, line: &CommandLine) -> Job {
        let mut job = self.with_stand_ins(cell, self.hook(cell, line));
        self.enter_folder(cell, &mut job);
        job
    }

    fn enter_folder(&self, cell: CellId, job: &mut Job) {
        if let Some(folder) = self.plan.subject_of(cell).workload.folder() {
            job.folder = self.path(cell, folder);
            resolve_program(job);
        }
    }

    /// Puts a stand-in on `PATH` for each forbidden program that the job would not find. Otherwise a
    /// run that tries to launch one, and does without, would look as if it had no need of it.
    pub fn with_stand_ins(&self, cell: CellId, mut job: Job) -> Job {
        let forbidden = &self.plan.subject_of(cell).forbidden;
        for (place, program) in self.plan.guarded.iter().enumerate() {
            if forbidden.contains(program) && find_program(&job, program_name(program)).is_none() {
                let own = job
                    .env
                    .extract_if(.., |(name, _)| name == "PATH")
                    .last()
                    .map(|(_, path)| path);
                let path = own.or_else(|| env::var("PATH").ok()).unwrap_or_default();
                job.env.push((
                    "PATH".into(),
                    format!("{path}:{}/{place}", self.work.stand_ins().display()),
                ));
                resolve_program(&mut job);
            }
        }
        job
    }

    pub fn timed(&self, cell: CellId, line: &CommandLine, paths: Paths) -> Job {
        let mut argv = line.argv(|name| self.lookup(cell, paths, name));
        // A decoder's `{work}` is fresh, but its program may be one that `setup` built.
        if let CommandLine::Argv(typed) = line {
            argv[0] = self.fill(cell, &typed[0].0);
        }
        self.timed_argv(cell, argv, paths)
    }

    pub fn timed_argv(&self, cell: CellId, argv: Vec<String>, paths: Paths) -> Job {
        let subject = self.plan.subject_of(cell);
        let mut job = self.with_stand_ins(cell, self.job(cell, argv, paths));
        job.env.push((
            REPORT_VARIABLE.into(),
            self.report_file().to_string_lossy().into(),
        ));
        if let Some(command) = subject.workload.command() {
            // All revisions get the same input, unless each makes its own.
            job.stdin = command.stdin.as_ref().map(|stdin| {
                let shared = self.spec.folder().join(self.fill(cell, stdin));
                if shared.exists() {
                    shared
                } else {
                    self.path(cell, stdin)
                }
            });
        }
        self.enter_folder(cell, &mut job);
        let most_bytes = if subject.expect.stdout_sha256.is_some() {
            u64::MAX
        } else {
            HASHED_BYTES
        };
        job.output = Output::Hashed {
            spool: self.work.root().join("stdout"),
            most_bytes,
        };
        job.cpus.clone_from(&self.plan.protocol.cpus);
        job
    }

    fn job(&self, cell: CellId, argv: Vec<String>, paths: Paths) -> Job {
        let environment = &self.plan.subject_of(cell).environment;
        let fill = |value: &str| placeholder::fill(value, |name| self.lookup(cell, paths, name));
        let env = environment
            .variables
            .iter()
            .map(|(name, value)| (name.clone(), fill(value)))
            .collect();
        let mut job = Job {
            inherit_env: environment.inherits,
            ..untimed(self.spec, argv, env)
        };
        if let Some(side) = self.side(cell) {
            job.env
                .retain(|(name, _)| !side.env.iter().any(|(own, _)| own == name));
            job.env.extend(side.env.iter().cloned());
            job.withheld.extend(side.withheld.iter().cloned());
            job.folder.clone_from(&side.folder);
            resolve_program(&mut job);
        }
        job
    }
}
