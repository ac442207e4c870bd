//! From a cell and one of its subject's commands to the job that runs it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use bench_format::cell::CORPUS;
use bench_format::placeholder::{self, CASES, INPUT, JUNIT, NAMED_CORPUS, OUTPUT, WORK};
use bench_format::plan::Plan;
use bench_format::spec::{Command, Order};

use crate::corpus::Staged;
use crate::model;
use crate::spec_file::SpecFile;
use crate::supervisor::{Job, Output};
use crate::work::Work;

/// The variable that names the report channel's file.
pub const REPORT_VARIABLE: &str = "BENCH_REPORT";
pub const ITERATIONS_VARIABLE: &str = "BENCH_ITERATIONS";
/// How much of a `version` command's output is recorded.
const VERSION_CHARS: usize = 1000;
/// Unless `[expect]` needs the digest, more output than this is counted but not hashed.
const HASHED_BYTES: u64 = 1 << 30;

/// Everything that placeholders stand for.
#[derive(Clone, Copy)]
pub struct Launcher<'a> {
    pub spec: &'a SpecFile,
    pub params: &'a BTreeMap<String, String>,
    pub corpora: &'a [Staged],
    pub work: &'a Work,
}

/// The paths of one codec process.
#[derive(Clone, Copy, Default)]
pub struct Paths<'a> {
    pub input: Option<&'a Path>,
    pub output: Option<&'a Path>,
    /// In place of the subject's `{work}`.
    pub work: Option<&'a Path>,
}

/// A job whose caller sets where the output goes.
pub fn untimed(spec: &SpecFile, argv: Vec<String>, env: Vec<(String, String)>, inherit_env: bool) -> Job {
    let keys = spec.plan.spec.model.iter().flat_map(|_| model::KEY_VARIABLES);
    let mut job = Job {
        program: argv[0].clone().into(),
        argv,
        folder: spec.folder().into(),
        env,
        inherit_env,
        stdin: None,
        output: Output::Saved(PathBuf::new()),
        withheld: keys.chain([ITERATIONS_VARIABLE]).map(Into::into).collect(),
        copy_to: None,
        timeout_ns: spec.plan.timeout_ns,
        cpus: Vec::new(),
    };
    job.program = find_program(&job, &job.argv[0]).unwrap_or_else(|| job.folder.join(&job.argv[0]));
    job
}

/// Where `name` leads from the job's folder and `PATH`.
pub fn find_program(job: &Job, name: &str) -> Option<PathBuf> {
    let own = job.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.into());
    which::which_in(name, own.or_else(|| env::var_os("PATH")), &job.folder).ok()
}

impl<'a> Launcher<'a> {
    pub fn plan(&self) -> &'a Plan {
        &self.spec.plan
    }

    /// The subject's `{work}`.
    pub fn work_folder(&self, cell: usize) -> PathBuf {
        let shared = self.plan().spec.protocol.order == Order::Sequential;
        self.work.numbered("work", if shared { 0 } else { self.plan().cells[cell].subject })
    }

    pub fn report_file(&self) -> PathBuf {
        self.work.root().join("report.jsonl")
    }

    pub fn cases_file(&self, cell: usize) -> PathBuf {
        self.work.numbered("cases", cell)
    }

    pub fn junit_file(&self) -> PathBuf {
        self.work.root().join("junit.xml")
    }

    /// It holds only the stand-in of the program at that place in `forbid`.
    pub fn stand_in_folder(&self, program: usize) -> PathBuf {
        self.work.root().join("guard").join(program.to_string())
    }

    pub fn is_stand_in(&self, path: &Path) -> bool {
        path.starts_with(self.work.root().join("guard"))
    }

    /// `own`, or else the runner's `PATH`, with these programs' stand-ins before it.
    pub fn path_behind_stand_ins(
        &self,
        programs: impl IntoIterator<Item = usize>,
        own: Option<String>,
    ) -> String {
        let folders =
            programs.into_iter().map(|program| self.stand_in_folder(program).to_string_lossy().into_owned());
        let inherited = || Some(env::var_os("PATH")?.to_string_lossy().into_owned());
        folders.chain(own.or_else(inherited)).collect::<Vec<_>>().join(":")
    }

    fn lookup(&self, cell: usize, paths: Paths, name: &str) -> Option<Cow<'a, str>> {
        let plan = self.plan();
        let path = match name {
            WORK => paths.work.map_or_else(|| self.work_folder(cell), Into::into),
            INPUT => paths.input?.into(),
            OUTPUT => paths.output?.into(),
            CORPUS => self.corpora[plan.cells[cell].corpus?].path(),
            CASES if plan.subject_of(cell).list.is_some() => self.cases_file(cell),
            JUNIT if plan.subject_of(cell).list.is_some() => self.junit_file(),
            _ => match name.strip_prefix(NAMED_CORPUS) {
                Some(corpus) => self.corpora[plan.spec.corpus.get_index_of(corpus)?].path(),
                None => return plan.setting(cell, self.params, name).map(Into::into),
            },
        };
        Some(path.to_string_lossy().into_owned().into())
    }

    pub fn fill(&self, cell: usize, text: &str) -> String {
        placeholder::fill(text, |name| self.lookup(cell, Paths::default(), name))
    }

    /// Takes the paths that are private out of a child's text.
    pub fn redactor(&self) -> impl Fn(&str) -> String + use<> {
        let folders = [
            (Some(self.work.root().into()), "<work>"),
            (self.spec.folder().canonicalize().ok(), "<spec>"),
            (env::home_dir(), "~"),
        ];
        let folders =
            folders.into_iter().filter_map(|(folder, name)| Some((folder?.to_str()?.to_owned(), name)));
        let folders: Vec<_> = folders.filter(|(folder, _)| folder.len() > 1).collect();
        move |text| {
            folders.iter().fold(text.into(), |text: String, (folder, name)| text.replace(folder, name))
        }
    }

    /// The start of `text` from a child, without those paths.
    pub fn fit_for_bundle(&self, text: &str) -> String {
        self.redactor()(text).trim().chars().take(VERSION_CHARS).collect()
    }

    pub fn hook(&self, cell: usize, command: &Command) -> Job {
        self.job(cell, command.argv(|name| self.lookup(cell, Paths::default(), name)), Paths::default())
    }

    /// The job of a model that is a command.
    pub fn model(&self) -> Option<Job> {
        let model = self.plan().spec.model.as_ref()?;
        let argv = model.command.as_ref()?.argv(|_| None::<&str>);
        Some(untimed(self.spec, argv, vec![("BENCH_MAX_TOKENS".into(), model.max_tokens.to_string())], true))
    }

    /// `prepare` belongs to a run, so it is under the guard too.
    pub fn guarded(&self, cell: usize, mut job: Job) -> Job {
        let programs: Vec<_> = self.plan().forbidden(cell).map(|(program, _)| program).collect();
        if !programs.is_empty() {
            let own = job.env.extract_if(.., |(name, _)| name == "PATH").last().map(|(_, path)| path);
            job.env.push(("PATH".into(), self.path_behind_stand_ins(programs, own)));
            job.program = find_program(&job, &job.argv[0]).unwrap_or(job.program);
        }
        job
    }

    pub fn timed(&self, cell: usize, command: &Command, paths: Paths) -> Job {
        let mut argv = command.argv(|name| self.lookup(cell, paths, name));
        // A decoder's `{work}` is fresh, but its program may be one that `setup` built.
        if let Command::Argv(typed) = command {
            argv[0] = self.fill(cell, &typed[0].0);
        }
        self.timed_argv(cell, argv, paths)
    }

    pub fn timed_argv(&self, cell: usize, argv: Vec<String>, paths: Paths) -> Job {
        let plan = self.plan();
        let mut job = self.guarded(cell, self.job(cell, argv, paths));
        job.env.push((REPORT_VARIABLE.into(), self.report_file().to_string_lossy().into()));
        job.stdin = plan.subject_of(cell).stdin.as_ref().map(|path| job.folder.join(self.fill(cell, path)));
        if let Some(folder) = &plan.subject_of(cell).folder {
            job.folder.push(self.fill(cell, folder));
            job.program = find_program(&job, &job.argv[0]).unwrap_or_else(|| job.folder.join(&job.argv[0]));
        }
        let most_bytes =
            if plan.cells[cell].expect.stdout_sha256.is_some() { u64::MAX } else { HASHED_BYTES };
        job.output = Output::Hashed { spool: self.work.root().join("stdout"), most_bytes };
        job.cpus.clone_from(&plan.spec.protocol.cpus);
        job
    }

    fn job(&self, cell: usize, argv: Vec<String>, paths: Paths) -> Job {
        let subject = self.plan().subject_of(cell);
        let fill = |value: &str| placeholder::fill(value, |name| self.lookup(cell, paths, name));
        let env = subject.env.iter().map(|(name, value)| (name.clone(), fill(&value.0))).collect();
        untimed(self.spec, argv, env, subject.inherit_env != Some(false))
    }
}
