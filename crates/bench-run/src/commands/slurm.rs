//! `bench-run SPEC --on slurm --shards N`: a job array, with one task for each shard.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use bench_format::layout;
use bench_format::metric::Metric;
use bench_format::plan::PlanView;
use bench_format::run::Run;
use bench_format::text::counted;
use jiff::Timestamp;

use crate::base::error::{AtPath, Error, Refusal};
use crate::base::files;
use crate::base::progress::{Progress, print};
use crate::bundle;
use crate::commands::request::Request;
use crate::inputs::spec_file::SpecFile;
use crate::linux::interrupt;

/// The controller is shared, so it is asked less and less often.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Slurm kills a cancelled task after 30 s, by default.
const CANCEL_PATIENCE: Duration = Duration::from_secs(40);
const SILENCE_PATIENCE: Duration = Duration::from_secs(600);

pub fn submit(request: &Request, count: u32, progress: &Progress) -> Result<(), Error> {
    let spec = SpecFile::load(request.spec(), request.gates.as_deref())?;
    request.settings(&spec.plan)?;
    let evidence = &request.evidence_dir;
    let logs = evidence.join(format!(
        "{}-slurm.logs",
        bundle::time_in_name(Timestamp::now())
    ));
    let logs = (bundle::create_evidence_folder(evidence).and_then(|()| fs::create_dir(&logs)))
        .and_then(|()| std::path::absolute(&logs))
        .or_refuse("make a folder in", evidence)?;
    let script =
        script(request, count, &logs).or_refuse("write the job script for", request.spec())?;
    interrupt::catch().map_err(Error::Supervisor)?;

    // Slurm takes the last of a repeated option, so what the method rests on comes last.
    let mut sbatch = Command::new("sbatch");
    sbatch
        .arg("--job-name=bench-run")
        .args(is_timed(&spec.plan).then_some("--exclusive"))
        .args(&request.sbatch);
    sbatch
        .args([
            "--parsable",
            "--no-requeue",
            "--output=%a.log",
            &format!("--array=1-{count}"),
            "--chdir",
        ])
        .arg(&logs);
    let reply = ask(&mut sbatch, &script).map_err(|cause| {
        fs::remove_dir(&logs).ok();
        Refusal::Flag {
            flag: "--on slurm",
            cause,
        }
    })?;
    let (id, cluster) = reply
        .trim()
        .split_once(';')
        .map_or((reply.trim(), None), |(id, name)| (id, Some(name)));
    progress.step(&format!(
        "submitted job {id}, of {}; their logs are in {}",
        counted(count.into(), "shard"),
        logs.display()
    ));
    let waited = Job { id, cluster, count }.wait(progress);
    let lost = (1..=count)
        .filter(|&index| !hand_over(&logs, index, progress))
        .count();
    waited.and(if lost == 0 {
        Ok(())
    } else {
        Err(Error::LostShards { lost, count })
    })
}

/// With no gate, the times are all that the run is for.
fn is_timed(plan: &PlanView) -> bool {
    let mut metrics = plan
        .checks()
        .filter_map(|(check, _)| plan.gate_of(check).rule.metric());
    metrics.any(Metric::is_timing) || plan.checks().next().is_none() || !plan.projections.is_empty()
}

fn script(request: &Request, count: u32, logs: &Path) -> io::Result<Vec<u8>> {
    let quoted = |words: &[&std::ffi::OsStr]| {
        shlex::bytes::try_join(words.iter().map(|word| word.as_bytes())).map_err(io::Error::other)
    };
    let (program, arguments) = (env::current_exe()?, request.arguments_of_a_shard());
    let argv: Vec<_> = [program.as_os_str()]
        .into_iter()
        .chain(arguments.iter().map(AsRef::as_ref))
        .collect();
    let parts = [
        b"#!/bin/sh\ncd ".into(),
        quoted(&[env::current_dir()?.as_os_str()])?,
        b" && exec ".into(),
        quoted(&argv)?,
        format!(" --shard \"$SLURM_ARRAY_TASK_ID/{count}\" > ").into_bytes(),
        quoted(&[logs.as_os_str()])?,
        b"/\"$SLURM_ARRAY_TASK_ID.bundle\"\n".into(),
    ];
    Ok(parts.concat())
}

/// The command's stdout, or why it failed. Ctrl-C does not reach it: a job must not be left unknown.
fn ask(command: &mut Command, input: &[u8]) -> Result<String, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let command = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let output = command.spawn().and_then(|mut child| {
        child.stdin.take().map(|mut stdin| stdin.write_all(input));
        child.wait_with_output()
    });
    match output.map_err(|error| format!("cannot run {name}: {error}"))? {
        output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        output => Err(String::from_utf8_lossy(&output.stderr).trim().into()),
    }
}

struct Job<'a> {
    id: &'a str,
    cluster: Option<&'a str>,
    count: u32,
}

impl Job<'_> {
    fn tell(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new(program);
        // A user's own defaults, such as SQUEUE_STATES, could hide a task.
        for (name, _) in env::vars_os().filter(|(name, _)| {
            [b"SQUEUE_", b"SCANCEL"]
                .iter()
                .any(|start| name.as_bytes().starts_with(*start))
        }) {
            command.env_remove(name);
        }
        ask(
            command
                .args(self.cluster.map(|name| format!("--clusters={name}")))
                .args(arguments),
            b"",
        )
    }

    /// The tasks that have not ended, by state.
    fn states(&self) -> Result<BTreeMap<String, u32>, String> {
        let mut states = BTreeMap::new();
        match self.tell(
            "squeue",
            &[
                "--noheader",
                "--all",
                "--array",
                "--format=%T",
                "--jobs",
                self.id,
            ],
        ) {
            Err(cause) if cause.contains("Invalid job id") => {}
            lines => (lines?
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with("CLUSTER:")))
            .for_each(|state| *states.entry(state.to_lowercase()).or_default() += 1),
        }
        Ok(states)
    }

    fn wait(&self, progress: &Progress) -> Result<(), Error> {
        let (mut pause, mut shown, mut heard) =
            (Duration::from_millis(250), String::new(), Instant::now());
        let mut cancelled: Option<Instant> = None;
        loop {
            let line = match self.states() {
                Ok(states) if states.is_empty() => break,
                Ok(states) => {
                    heard = Instant::now();
                    let ended = self.count.saturating_sub(states.values().sum());
                    let others: String = states
                        .iter()
                        .map(|(state, count)| format!(", {count} {state}"))
                        .collect();
                    format!(
                        "waiting for job {}: {ended} of {} ended{others}",
                        self.id, self.count
                    )
                }
                Err(cause) if heard.elapsed() > SILENCE_PATIENCE => {
                    return Err(Error::Hook {
                        what: format!("squeue on job {}", self.id),
                        cause,
                    });
                }
                Err(cause) => format!("waiting for squeue: {cause}"),
            };
            if std::mem::replace(&mut shown, line.clone()) != line {
                progress.step(&line);
            }
            let paused = Instant::now();
            while paused.elapsed() < pause && !interrupt::is_pending() {
                thread::sleep(Duration::from_millis(50));
            }
            pause = pause.mul_f32(1.2).min(LONGEST_PAUSE);
            match (interrupt::take(), cancelled) {
                (true, None) => {
                    progress.step(&format!("cancelling job {}", self.id));
                    self.tell("scancel", &[self.id])
                        .map_err(|cause| progress.warn(&cause))
                        .ok();
                    (cancelled, pause) = (Some(Instant::now()), Duration::from_millis(250));
                }
                (again, Some(since)) if again || since.elapsed() > CANCEL_PATIENCE => break,
                _ => {}
            }
        }
        cancelled.map_or(Ok(()), |_| Err(Error::Interrupted))
    }
}

/// Prints the path of the shard's bundle, if it sealed one. False unless that is a whole shard.
fn hand_over(logs: &Path, index: u32, progress: &Progress) -> bool {
    let printed = fs::read_to_string(logs.join(format!("{index}.bundle"))).unwrap_or_default();
    print(&printed);
    let run = printed
        .strip_suffix('\n')
        .and_then(|bundle| fs::read(PathBuf::from(bundle).join(layout::RUN)).ok());
    let how = match run.and_then(|json| serde_json::from_slice::<Run>(&json).ok()) {
        Some(run) if run.complete && !run.has_mismatch() => return true,
        Some(run) if run.complete => "has a codec that lost data",
        Some(_) => "is incomplete",
        None => "is lost: its task sealed no bundle",
    };
    let log = files::tail(&logs.join(format!("{index}.log")), 0).unwrap_or_default();
    let last: Vec<_> = log.lines().rev().take(5).collect();
    let ending: String = last
        .iter()
        .rev()
        .map(|line| format!("\n  {line}"))
        .collect();
    progress.say(&format!("shard {index} {how}{ending}"));
    false
}
