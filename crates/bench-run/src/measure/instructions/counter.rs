//! Runs a cell's command under Callgrind.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use bench_format::ids::CellId;
use bench_format::layout;
use bench_format::metric::Metric;
use bench_format::plan::{OWN_PROGRAM, PlanView};
use bench_format::run::Profile;
use bench_format::schedule::Turn;
use bench_format::text::printable;

use super::dumps::Dumps;
use super::padding::Padding;
use crate::base::error::{Error, Refusal};
use crate::linux::supervisor::{Job, Observation, Supervisor};
use crate::measure::executor::Executor;
use crate::measure::launch::{Launcher, Paths};
use crate::measure::seen::Seen;

const OPTIONS: [&str; 8] = [
    "--command-line-only=yes",
    "--tool=callgrind",
    "--trace-children=yes",
    "--vgdb=no",
    "--quiet",
    "--compress-strings=no",
    "--compress-pos=no",
    "--separate-recs=1",
];

/// A child of `fork` starts with its parent's counts, and `exec` drops them. So they are written out,
/// and set to zero, before each of these functions.
const DUMP_BEFORE: [&str; 10] = [
    "execve",
    "execveat",
    "fexecve",
    "fork",
    "_Fork",
    "vfork",
    "posix_spawn",
    "posix_spawnp",
    "posix_spawn@@GLIBC_2.15",
    "posix_spawnp@@GLIBC_2.15",
];

/// Unless the user sets them. A random seed moves the count of each lookup.
const FIXED_SEEDS: [&str; 2] = ["PYTHONHASHSEED", "PERL_HASH_SEED"];

pub struct Counter {
    valgrind: PathBuf,
    /// Or why the system will not show it each `exec`.
    supervisor: Result<Supervisor, String>,
    dumps: Arc<Dumps>,
    padding: Padding,
}

fn counted_cells(plan: &PlanView) -> impl Iterator<Item = CellId> {
    plan.cells_run()
        .filter(|&cell| plan.reads(cell, &Metric::Instructions))
}

/// `None` if no instructions are counted.
pub fn find_valgrind(plan: &PlanView) -> Result<Option<PathBuf>, Refusal> {
    let found = counted_cells(plan).next().map(|_| which::which("valgrind"));
    found.transpose().map_err(|_| Refusal::NoValgrind)
}

fn job_of(launcher: Launcher, cell: CellId) -> Job {
    let line = launcher
        .plan
        .command_line(cell)
        .expect("only commands are counted");
    let mut job = launcher.timed(cell, line, Paths::default());
    let variables = job.environment();
    for seed in FIXED_SEEDS
        .into_iter()
        .filter(|&seed| !variables.contains_key(std::ffi::OsStr::new(seed)))
    {
        job.env.push((seed.into(), "0".into()));
    }
    job
}

impl Counter {
    /// `None` if no instructions are counted.
    pub fn new(launcher: Launcher) -> Result<Option<Self>, Error> {
        let Some(valgrind) = find_valgrind(launcher.plan)? else {
            return Ok(None);
        };
        let dumps = Arc::new(Dumps::new(launcher.work.root().join("callgrind")));
        Ok(Some(Self {
            valgrind,
            supervisor: Supervisor::start(Some(dumps.clone())).map_err(|error| error.to_string()),
            dumps,
            padding: Padding::for_all(
                counted_cells(launcher.plan).map(|cell| job_of(launcher, cell)),
            ),
        }))
    }

    /// Repeats the run that `seen` is of. If that cannot be counted, the sample has no count.
    pub fn count(
        &mut self,
        executor: &mut Executor,
        turn: Turn,
        seen: &mut Seen,
    ) -> Result<(), Error> {
        let (plan, cell) = (executor.launcher.plan, turn.cell);
        if !seen.ended_as_expected(&plan.subject_of(cell).expect)
            || !executor.prepare(cell, seen)?
        {
            return Ok(());
        }
        match self.profile(executor, cell, &seen.observation)? {
            Ok(profile) => {
                seen.metrics
                    .push((Metric::Instructions, profile.total() as u64));
                if turn.round == 1 {
                    executor.bundle.add(&layout::profile(cell), |file| {
                        file.write_all(&serde_json::to_vec_pretty(&profile)?)
                    })?;
                }
            }
            Err(cause) => executor.progress.warn(&format!(
                "the instructions of {} were not counted: {cause}",
                printable(&turn.describe(plan))
            )),
        }
        Ok(())
    }

    fn profile(
        &mut self,
        executor: &Executor,
        cell: CellId,
        timed: &Observation,
    ) -> Result<Result<Profile, String>, Error> {
        let job = self.under_callgrind(job_of(executor.launcher, cell));
        let supervisor = match &mut self.supervisor {
            Ok(supervisor) => supervisor,
            Err(cause) => {
                return Ok(Err(format!(
                    "this needs Linux 5.5 and a seccomp notifier: {cause}"
                )));
            }
        };
        self.dumps.reset()?;
        let counted = supervisor.run(&job)?;
        executor.read_report(None, &mut Seen::default());

        let plan = executor.launcher.plan;
        let expect = &plan.subject_of(cell).expect;
        let checks_stdout = expect.stdout_sha256.is_some() || plan.cells[cell].keeps_stdout();
        Ok(
            if counted.incident.is_some() || counted.exit_code != timed.exit_code {
                let output = counted.stderr_tail + &self.dumps.messages();
                let ending = match (counted.incident, counted.exit_code) {
                    (Some(incident), _) => incident.to_string(),
                    (None, Some(code)) => format!("status {code}"),
                    (None, None) => format!("signal {}", counted.signal.unwrap_or(0)),
                };
                Err(format!(
                    "under Valgrind it ended in another way: {ending}\n{}",
                    output.trim_end()
                ))
            } else if checks_stdout && counted.stdout_sha256 != timed.stdout_sha256 {
                Err("under Valgrind it printed other output".into())
            } else {
                self.dumps.profile()
            },
        )
    }

    fn under_callgrind(&self, mut job: Job) -> Job {
        self.padding.apply(&mut job);
        if job.argv[0] == OWN_PROGRAM
            && let Ok(runner) = std::env::current_exe()
        {
            job.argv[0] = runner.to_string_lossy().into();
        }
        let mut argv = vec![self.valgrind.to_string_lossy().into_owned()];
        argv.extend(OPTIONS.map(Into::into));
        argv.extend(DUMP_BEFORE.map(|function| format!("--dump-before={function}")));
        argv.extend(self.dumps.options());
        argv.append(&mut job.argv);
        Job {
            program: self.valgrind.clone(),
            argv,
            ..job
        }
    }
}
