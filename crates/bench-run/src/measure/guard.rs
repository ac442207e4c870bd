//! `[guard]`. A stand-in goes first on `PATH`, and the real program's files are watched for opens,
//! which catches a launch by its path, through the loader, or of a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use crate::linux::open_watch::{AddWatchFlags, Errno, InitFlags, Inotify, WatchDescriptor};
use bench_format::ids::CellId;
use bench_format::plan::program_name;
use bench_format::run::{Probe, STAND_IN_EXIT_CODE};

use crate::base::error::{AtPath, Error, Refusal};
use crate::base::progress::Progress;
use crate::linux::supervisor::{Output, Supervisor};
use crate::measure::launch::{self, Launcher};

const PROBE_ARGUMENT: &str = "probe of the guard";

pub struct Guard {
    opens: Inotify,
    /// By place in `forbid`.
    programs: Vec<Program>,
    /// What was seen before the runner last opened files itself.
    earlier: Option<Vec<Sighting>>,
}

struct Program {
    /// Where its stand-in writes each launch.
    record: PathBuf,
    /// The stand-in first, so that a launch shows even if its record is wiped.
    files: Vec<PathBuf>,
    watches: BTreeMap<WatchDescriptor, usize>,
}

/// What was seen of one program since the last look.
#[derive(Default)]
struct Sighting {
    command_lines: Vec<String>,
    /// Places in [`Program::files`].
    opened: BTreeSet<usize>,
}

impl Guard {
    /// Sets the guard up and tries it. `None` if the spec forbids nothing.
    pub fn arm(
        launcher: Launcher,
        probes: &mut Vec<Probe>,
        progress: &Progress,
    ) -> Result<Option<Self>, Error> {
        let forbid = &launcher.plan.guarded;
        if forbid.is_empty() {
            return Ok(None);
        }
        let opens =
            Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).map_err(unwatchable)?;
        let mut guard = Self {
            opens,
            programs: Vec::new(),
            earlier: None,
        };
        for (index, program) in forbid.iter().enumerate() {
            let stand_in = launcher.stand_in_folder(index).join(program_name(program));
            let record = launcher.work.numbered("launches", index);
            write_stand_in(&stand_in, &record).doing("write", &stand_in)?;
            let files = [stand_in]
                .into_iter()
                .chain(real_files(launcher, program))
                .collect();
            guard.programs.push(Program {
                record,
                files,
                watches: BTreeMap::new(),
            });
        }
        guard.look()?;
        for (index, program) in forbid.iter().enumerate() {
            let probe = guard.probe(launcher, index, program)?;
            if !probe.holds() {
                let cause = "its stand-in did not run; give a --work-dir that allows programs, with no `:` in its path";
                return Err(
                    Refusal::Guard(format!("the probe of `{program}` failed: {cause}")).into(),
                );
            }
            if probe.real_files == 0 {
                progress.warn(&format!(
                    "`{program}` was not found, so only its stand-in is watched"
                ));
            }
            probes.push(probe);
        }
        Ok(Some(guard))
    }

    fn probe(&mut self, launcher: Launcher, index: usize, program: &str) -> Result<Probe, Error> {
        let path = launcher.path_behind_stand_ins([index], None);
        let argv = vec![program_name(program).into(), PROBE_ARGUMENT.into()];
        let mut job = launch::untimed(launcher.spec, argv, vec![("PATH".into(), path)]);
        job.output = Output::Saved("/dev/null".into());
        // Should the stand-in be passed over, the real program must not be what runs.
        let is_found = job.program == self.programs[index].files[0];
        let exit_code = if is_found {
            Supervisor::start()?.run(&job)?.exit_code
        } else {
            None
        };
        let real = &self.programs[index].files[1..];
        let real_files = real.iter().filter(|file| File::open(file).is_ok()).count() as u64;
        let seen = self.look()?.swap_remove(index);
        Ok(Probe {
            program: program.into(),
            exit_code,
            recorded: seen.command_lines == [PROBE_ARGUMENT] && seen.opened.contains(&0),
            real_files,
            opens_noticed: seen.opened.range(1..).count() as u64,
        })
    }

    /// Forgets what the runner itself has opened.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.look().map(drop)
    }

    /// For the runner's own reading, in the middle of a run.
    pub fn with_watch_suspended<T>(&mut self, read: impl FnOnce() -> T) -> Result<T, Error> {
        let (earlier, result) = (self.look()?, read());
        self.reset()?;
        self.earlier = Some(earlier);
        Ok(result)
    }

    /// The launches since the last look of each program that `cell` may not launch, and their
    /// description. That names arguments and paths, so it stays out of the bundle.
    pub fn launches(
        &mut self,
        launcher: Launcher,
        cell: CellId,
    ) -> Result<(BTreeMap<String, u64>, String), Error> {
        let (sightings, mut launches, mut story) = (self.look()?, BTreeMap::new(), String::new());
        for (index, program) in launcher.forbidden(cell) {
            let Sighting {
                command_lines,
                opened,
            } = &sightings[index];
            let unexplained = opened.range(usize::from(!command_lines.is_empty())..);
            let paths = unexplained.map(|&file| self.programs[index].files[file].display());
            let lines: Vec<_> = (command_lines
                .iter()
                .map(|line| format!("\nguard: {program} {line}")))
            .chain(paths.map(|path| {
                format!("\nguard: {path} was opened, by this run or by another process")
            }))
            .collect();
            launches.insert(program.clone(), lines.len() as u64);
            story.extend(lines.into_iter().take(20));
        }
        Ok((launches, story))
    }

    fn look(&mut self) -> Result<Vec<Sighting>, Error> {
        let mut sightings = self
            .earlier
            .take()
            .unwrap_or_else(|| self.programs.iter().map(|_| Sighting::default()).collect());
        loop {
            let events = match self.opens.read_events() {
                Err(Errno::EAGAIN) => break,
                events => events.map_err(unwatchable)?,
            };
            for event in events
                .iter()
                .filter(|event| event.mask.contains(AddWatchFlags::IN_OPEN))
            {
                for (program, sighting) in self.programs.iter().zip(&mut sightings) {
                    sighting.opened.extend(program.watches.get(&event.wd));
                }
            }
        }
        for (program, sighting) in self.programs.iter_mut().zip(&mut sightings) {
            let record = fs::read(&program.record).unwrap_or_default();
            sighting.command_lines.extend(
                String::from_utf8_lossy(&record)
                    .split_terminator('\0')
                    .map(Into::into),
            );
            fs::remove_file(&program.record).ok();
            // A watch ends at its first event, so the queue cannot overflow. This also follows a
            // file that a phase has replaced.
            program.watches.clear();
            for (place, file) in program.files.iter().enumerate() {
                match self
                    .opens
                    .add_watch(file, AddWatchFlags::IN_OPEN | AddWatchFlags::IN_ONESHOT)
                {
                    Err(_) if place > 0 && !file.exists() => {}
                    watch => _ = program.watches.insert(watch.map_err(unwatchable)?, place),
                }
            }
        }
        Ok(sightings)
    }
}

fn unwatchable(error: Errno) -> Error {
    Refusal::Guard(format!("a forbidden program cannot be watched: {error}")).into()
}

fn write_stand_in(path: &Path, record: &Path) -> io::Result<()> {
    let record = shlex::try_quote(record.to_str().unwrap_or_default()).map_err(io::Error::other)?;
    crate::base::files::create_parent(path)?;
    fs::write(
        path,
        format!("#!/bin/sh\nprintf '%s\\000' \"$*\" >> {record}\nexit {STAND_IN_EXIT_CODE}\n"),
    )?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// Each file that the name leads to on any `PATH` of the run, or that its path leads to.
fn real_files(launcher: Launcher, program: &str) -> Vec<PathBuf> {
    let (plan, folder, name) = (launcher.plan, launcher.spec.folder(), program_name(program));
    let own = plan.cells_run().filter_map(|cell| {
        Some(launcher.fill(
            cell,
            plan.subject_of(cell).environment.variables.get("PATH")?,
        ))
    });
    let paths: BTreeSet<_> = own.chain(env::var("PATH")).collect();
    let on_paths = |name: &str| -> Vec<_> {
        paths
            .iter()
            .flat_map(|path| which::which_in_all(name, Some(path), folder))
            .flatten()
            .collect()
    };
    // A phase may be what builds it, so a place is watched even while nothing is there.
    let mut files = on_paths(name);
    let absent = paths
        .iter()
        .flat_map(env::split_paths)
        .map(|place| folder.join(place).join(name));
    files.extend(absent.filter(|file| !file.exists()));
    let by_path = plan
        .cells_run()
        .filter(|_| name != program)
        .map(|cell| folder.join(launcher.fill(cell, program)));
    files.extend(by_path.collect::<BTreeSet<_>>());
    // Under rustup, `cargo` and `rustc` are one proxy, which starts the toolchain's own file.
    if let Some(rustup) = on_paths("rustup").first() {
        let is_proxy = |file: &PathBuf| same_file::is_same_file(file, rustup).unwrap_or(false);
        if name != "rustup" && files.iter().any(is_proxy) {
            let behind = toolchain_files(rustup, name);
            files.retain(|file| behind.is_empty() || !is_proxy(file));
            files.extend(behind);
        }
    }
    let mut seen = std::collections::HashSet::new();
    let inode = |file: &Path| crate::base::files::Stamp::of(file).map(|stamp| stamp.inode);
    files.retain(|file| inode(file).is_none_or(|inode| seen.insert(inode)));
    files
}

fn toolchain_files(rustup: &Path, name: &str) -> Vec<PathBuf> {
    let home = Command::new(rustup)
        .args(["show", "home"])
        .stdin(Stdio::null())
        .output();
    let home = home.map_or(String::new(), |home| {
        String::from_utf8_lossy(&home.stdout).trim().into()
    });
    let toolchains = fs::read_dir(Path::new(&home).join("toolchains"))
        .into_iter()
        .flatten()
        .flatten();
    toolchains
        .map(|toolchain| toolchain.path().join("bin").join(name))
        .filter(|file| file.is_file())
        .collect()
}
