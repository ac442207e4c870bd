//! This process's descendants. It is a subreaper, so none can leave by `setsid` or by outliving
//! its parent. `/proc` is read by hand here: this runs while a subject is timed, and every page of
//! code that it touches raises the least memory that a subject can show.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::libc::{self, rusage};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, SysconfVar, getpid, sysconf};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(250);
/// A process that belongs to another user, or is stuck in the kernel, may never die.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Reaped {
    pub pid: Pid,
    pub status: ExitStatus,
}

/// Reaps every child that has exited. True if none is left.
pub(super) fn reap(each: &mut impl FnMut(Reaped, &rusage)) -> bool {
    loop {
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and both pointers outlive the call. nix has no
        // `wait4`, and nothing else gives one child's own peak memory.
        #[allow(unsafe_code)]
        let (pid, usage) = unsafe {
            let mut usage = std::mem::zeroed();
            (
                libc::wait4(-1, &mut status, libc::WNOHANG | libc::__WALL, &mut usage),
                usage,
            )
        };
        match pid {
            0 => return false,
            ..0 => return true,
            _ => each(
                Reaped {
                    pid: Pid::from_raw(pid),
                    status: ExitStatus::from_raw(status),
                },
                &usage,
            ),
        }
    }
}

/// Not every kernel lists a process's children, so this scans `/proc`, and reads only new entries.
#[derive(Default)]
pub(super) struct Tree {
    strangers: BTreeSet<i32>,
    /// Each with the parent that it had when first seen.
    members: BTreeMap<i32, i32>,
}

impl Tree {
    pub fn members(&mut self) -> &BTreeMap<i32, i32> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let living: BTreeSet<i32> = entries
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .collect();
        self.strangers.retain(|pid| living.contains(pid));
        self.members.retain(|pid, _| living.contains(pid));
        let root = getpid().as_raw();
        let unknown = living.iter().filter(|&pid| {
            *pid != root && !self.strangers.contains(pid) && !self.members.contains_key(pid)
        });
        let mut unknown: Vec<_> = unknown
            .filter_map(|&pid| Some((pid, parent_of(pid)?)))
            .collect();
        // Pids wrap around, so a child can come before its parent. One whose parent has just
        // died waits for the next scan.
        loop {
            let before = unknown.len();
            unknown.retain(|&(pid, parent)| {
                if parent == root || self.members.contains_key(&parent) {
                    self.members.insert(pid, parent);
                } else if parent == 0 || self.strangers.contains(&parent) {
                    self.strangers.insert(pid);
                } else {
                    return true;
                }
                false
            });
            if unknown.len() == before {
                return &self.members;
            }
        }
    }

    /// The memory that the members hold now, if there are several.
    pub fn shared_rss(&mut self) -> u64 {
        let members = self.members();
        if members.len() < 2 {
            return 0;
        }
        let statm =
            |pid: &i32| Some((*pid, fs::read_to_string(format!("/proc/{pid}/statm")).ok()?));
        let usage: BTreeMap<_, _> = members.keys().filter_map(statm).collect();
        // Between `vfork` and `exec`, a child shows its parent's memory as its own.
        let own = usage
            .iter()
            .filter(|(pid, statm)| usage.get(&members[pid]) != Some(statm));
        let pages: u64 = own
            .filter_map(|(_, statm)| statm.split(' ').nth(1)?.parse::<u64>().ok())
            .sum();
        pages
            * sysconf(SysconfVar::PAGE_SIZE)
                .ok()
                .flatten()
                .unwrap_or(4096) as u64
    }

    /// Signals and reaps until no descendant is left.
    pub fn kill(&mut self, each: &mut impl FnMut(Reaped, &rusage)) {
        self.kill_after(GRACE, each);
    }

    pub fn kill_after(&mut self, grace: Duration, each: &mut impl FnMut(Reaped, &rusage)) {
        let start = Instant::now();
        let mut signal = Some(Signal::SIGTERM);
        while !reap(each) && start.elapsed() < PATIENCE {
            if let Some(signal) = signal {
                // A stranger's pid may since have passed to a descendant.
                self.strangers.clear();
                self.members.clear();
                self.members()
                    .keys()
                    .for_each(|&pid| _ = kill(Pid::from_raw(pid), signal));
            }
            sleep(Duration::from_millis(2));
            signal = (start.elapsed() >= grace).then_some(Signal::SIGKILL);
        }
    }
}

fn parent_of(pid: i32) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name, in brackets, may hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    str::from_utf8(after_name)
        .ok()?
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()
}

/// The kernel adds a reaped child's reads to its parent's process, but not to the parent's thread.
pub(super) struct ReadCounter {
    process: File,
    thread: File,
}

impl ReadCounter {
    pub fn open() -> Option<Self> {
        Some(Self {
            process: File::open("/proc/self/io").ok()?,
            thread: File::open("/proc/thread-self/io").ok()?,
        })
    }

    pub fn by_reaped_children(&self) -> Option<u64> {
        let read = |file: &File| {
            let mut buffer = [0; 512];
            let length = file.read_at(&mut buffer, 0).ok()?;
            let count = str::from_utf8(&buffer[..length])
                .ok()?
                .lines()
                .next()?
                .strip_prefix("rchar: ")?;
            Some((count.parse::<u64>().ok()?, length as u64))
        };
        // The first read counts itself into the second.
        let (own, length) = read(&self.thread)?;
        read(&self.process)?.0.checked_sub(own + length)
    }
}
