//! The helper process: reads jobs from the socket on its stdin, and answers on the same socket.

use std::ffi::CString;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, fs};

use bench_format::run::Incident;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;

use super::footprint;
use super::job::{ANY_RUNNING, END_STRETCH, Job, Observation, Output, Reply, START_STRETCH};
use super::served::{self, Served};
use super::streams::Streams;
use super::tree::{ReadCounter, Tree, reap};
use super::watch::Watch;
use crate::linux::clock::now_ns;

/// Its `argv[0]`. It is unlike the runner's, so that `pkill -9 bench-run` leaves it to clean up.
pub const NAME: &str = "bench-helper";

const THIS_PROCESS: Pid = Pid::from_raw(0);

struct Helper {
    child_exits: SignalFd,
    tree: Tree,
    reads: Option<ReadCounter>,
    /// The inherited variables, as `NAME=value`.
    inherited: Vec<CString>,
    own_cpus: CpuSet,
    server: Option<Served>,
}

pub fn serve() -> io::Result<()> {
    if !footprint::continue_in_small_copy()? {
        return Ok(());
    }
    let mut helper = Helper::new()?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let served = helper.serve(&socket);
    match helper.server {
        Some(_) => helper.tree.kill_after(served::GRACE, &mut |_, _| {}),
        None => helper.tree.kill(&mut |_, _| {}),
    }
    // The runner waits for this, and need not wait while thousands of mappings are taken down.
    socket.shutdown(std::net::Shutdown::Both).ok();
    // A runner that was killed has no use for an error.
    served.or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(()),
        _ => Err(error),
    })
}

fn open_input(path: &Path) -> io::Result<fs::File> {
    if path.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else {
        fs::File::open(path)
    }
}

/// The next job usually comes within moments, and waking a sleeping CPU would take as long again.
fn stay_awake_for(socket: &UnixStream) -> io::Result<()> {
    let until = now_ns() + 200_000;
    let mut readable = [PollFd::new(socket.as_fd(), PollFlags::POLLIN)];
    while poll(&mut readable, PollTimeout::ZERO)? == 0 && now_ns() < until {
        std::thread::yield_now();
    }
    Ok(())
}

impl Helper {
    fn new() -> io::Result<Self> {
        prctl::set_child_subreaper(true)?;
        prctl::set_name(&CString::new(NAME)?)?;
        // The runner decides what an interrupt means.
        SigSet::from_iter([
            Signal::SIGCHLD,
            Signal::SIGINT,
            Signal::SIGTERM,
            Signal::SIGHUP,
        ])
        .thread_block()?;
        let inherited = env::vars_os()
            .map(|(name, value)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()));
        let mut tree = Tree::default();
        // Learns which processes are strangers now, so that no run pays for it.
        tree.members();
        Ok(Self {
            child_exits: SignalFd::with_flags(
                &Signal::SIGCHLD.into(),
                SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC,
            )?,
            tree,
            reads: ReadCounter::open(),
            inherited: inherited.collect::<Result<_, _>>()?,
            own_cpus: sched_getaffinity(THIS_PROCESS)?,
            server: None,
        })
    }

    fn serve(&mut self, mut socket: &UnixStream) -> io::Result<()> {
        let mut requests = BufReader::new(socket);
        let mut line = Vec::new();
        while requests.read_until(b'\n', &mut line)? > 0 {
            if line == ANY_RUNNING {
                let none_left = reap(&mut |_, _| {});
                socket.write_all(if none_left { b"false\n" } else { b"true\n" })?;
            } else if let Some(server) = self.server.as_mut().filter(|_| line != b"\n") {
                let usage = if line == END_STRETCH {
                    server.end_stretch(&mut self.tree)
                } else {
                    server.start_stretch(&mut self.tree)
                };
                socket.write_all((serde_json::to_string(&usage)? + "\n").as_bytes())?;
                if line == START_STRETCH {
                    server.follow(&mut self.tree, socket.as_fd())?;
                }
            // An empty line cancels a job, and may arrive with it or after it.
            } else if line != b"\n" {
                let reply: Reply = match requests.buffer() {
                    [] => self
                        .run(&serde_json::from_slice(&line)?, socket.as_fd())
                        .map_err(|error| error.to_string()),
                    _ => Ok(Observation::default()),
                };
                line.clear();
                serde_json::to_writer(&mut line, &reply)?;
                line.push(b'\n');
                socket.write_all(&line)?;
                stay_awake_for(socket)?;
            }
            line.clear();
        }
        Ok(())
    }

    fn run(&mut self, job: &Job, control: BorrowedFd) -> io::Result<Observation> {
        let not_started = |what: &str, error: io::Error| Observation {
            incident: Some(Incident::NotStarted),
            stderr_tail: format!("{what}: {error}"),
            ..Observation::default()
        };
        if let Err(error) = env::set_current_dir(&job.folder) {
            return Ok(not_started(
                &format!("cannot enter {}", job.folder.display()),
                error,
            ));
        }
        let stdin = match job.stdin.as_deref().map(open_input).transpose() {
            Ok(stdin) => stdin,
            Err(error) => return Ok(not_started("its `stdin`", error)),
        };
        let mut streams = Streams::open(stdin, &job.output, job.copy_to.as_deref())?;
        let mut actions = PosixSpawnFileActions::init()?;
        for (fd, target) in streams.child_ends().into_iter().zip(0..) {
            actions.add_dup2(fd.as_raw_fd(), target)?;
        }
        let mut attributes = PosixSpawnAttr::init()?;
        attributes.set_flags(
            PosixSpawnFlags::POSIX_SPAWN_SETPGROUP
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF,
        )?;
        attributes.set_sigmask(&SigSet::empty())?;
        attributes.set_sigdefault(&Signal::SIGPIPE.into())?;
        let argv: Vec<_> = job
            .argv
            .iter()
            .map(|argument| CString::new(&argument[..]))
            .collect::<Result<_, _>>()?;
        let own: Vec<_> = job
            .env
            .iter()
            .map(|(name, value)| CString::new(format!("{name}={value}")))
            .collect::<Result<_, _>>()?;
        let inherited = self.inherited.iter().filter(|entry| {
            let name = entry
                .to_bytes()
                .split(|&byte| byte == b'=')
                .next()
                .unwrap_or_default();
            job.inherits(name)
        });
        let envp: Vec<_> = inherited.chain(&own).collect();
        let (pinned, others) = self.split_cpus(&job.cpus)?;
        let is_hook = matches!(job.output, Output::Logged(_));
        let servers_before = is_hook.then(|| self.tree.members().clone());
        let read_before = self
            .reads
            .as_ref()
            .and_then(ReadCounter::by_reaped_children);

        // The child inherits the affinity; then the helper moves out of its way.
        pinned
            .map(|cpus| sched_setaffinity(THIS_PROCESS, &cpus))
            .transpose()?;
        let start_ns = now_ns();
        let spawned = posix_spawn(&job.program, &actions, &attributes, &argv, &envp);
        pinned
            .map(|_| sched_setaffinity(THIS_PROCESS, &others))
            .transpose()?;
        let child = match spawned {
            Ok(child) => child,
            Err(error) => return Ok(not_started(&job.argv[0], error.into())),
        };
        if matches!(job.output, Output::Served(_)) {
            self.server = Some(Served::new(child));
            return Ok(Observation::default());
        }
        let watch = Watch {
            job,
            child,
            start_ns,
            control,
            child_exits: &self.child_exits,
            tree: &mut self.tree,
        };
        let mut observation = watch.until_done(&mut streams)?;

        observation.started_server = servers_before.is_some_and(|before| {
            self.tree.members().iter().any(|(pid, parent)| {
                !before.contains_key(pid) && *parent == nix::unistd::getpid().as_raw()
            })
        });
        let read_after = self
            .reads
            .as_ref()
            .and_then(ReadCounter::by_reaped_children);
        observation.read_bytes = read_before
            .zip(read_after)
            .and_then(|(before, after)| after.checked_sub(before));
        if job.shows_stdout {
            observation.stdout_head = streams.stdout_head();
        }
        streams.finish(&mut observation)?;
        Ok(observation)
    }

    /// The CPUs for the child, if it is pinned, and those for the helper meanwhile.
    fn split_cpus(&self, cpus: &[usize]) -> io::Result<(Option<CpuSet>, CpuSet)> {
        if cpus.is_empty() {
            return Ok((None, self.own_cpus));
        }
        let (mut pinned, mut others) = (CpuSet::new(), self.own_cpus);
        for &cpu in cpus {
            pinned.set(cpu)?;
            others.unset(cpu)?;
        }
        Ok((
            Some(pinned),
            if others == CpuSet::new() {
                self.own_cpus
            } else {
                others
            },
        ))
    }
}
