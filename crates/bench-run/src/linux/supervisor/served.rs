//! A server in the helper's tree: whether it lives, and what it uses while another helper's run lasts.

use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;
use std::{fs, io};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::Signal;
use nix::sys::time::TimeValLike;
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use procfs::process::Process;

use super::job::ServerUsage;
use super::tree::{Tree, reap};

const MEMORY_SAMPLE_MS: u8 = 20;
/// Between SIGTERM and SIGKILL. A database has data to write.
pub(super) const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Served {
    child: Pid,
    has_died: bool,
    cpu_before_ns: Option<u64>,
    most_shared_rss: u64,
}

impl Served {
    pub fn new(child: Pid) -> Self {
        Self {
            child,
            has_died: false,
            cpu_before_ns: None,
            most_shared_rss: 0,
        }
    }

    pub fn start_stretch(&mut self, tree: &mut Tree) -> ServerUsage {
        let is_alive = self.is_alive();
        // This sets a process's peak to what it holds now. Where it is refused, the peak is that of its whole life.
        tree.members()
            .keys()
            .for_each(|pid| _ = fs::write(format!("/proc/{pid}/clear_refs"), "5"));
        self.most_shared_rss = tree.shared_rss();
        self.cpu_before_ns = cpu_ns(tree);
        ServerUsage {
            is_alive,
            ..ServerUsage::default()
        }
    }

    /// Returns when the runner speaks again.
    pub fn follow(&mut self, tree: &mut Tree, control: BorrowedFd) -> io::Result<()> {
        while poll(
            &mut [PollFd::new(control, PollFlags::POLLIN)],
            MEMORY_SAMPLE_MS,
        )? == 0
        {
            self.most_shared_rss = self.most_shared_rss.max(tree.shared_rss());
        }
        Ok(())
    }

    pub fn end_stretch(&mut self, tree: &mut Tree) -> ServerUsage {
        let is_alive = self.is_alive();
        let cpu_ns = cpu_ns(tree)
            .zip(self.cpu_before_ns)
            .map(|(now, before)| now.saturating_sub(before));
        let peak_of = |pid: &i32| Some(Process::new(*pid).ok()?.status().ok()?.vmhwm? * 1024);
        let largest = tree.members().keys().filter_map(peak_of).max();
        let shared = self.most_shared_rss.max(tree.shared_rss());
        ServerUsage {
            is_alive,
            cpu_ns,
            peak_rss: largest.map(|largest| largest.max(shared)),
        }
    }

    /// A server may leave a daemon behind and exit 0.
    fn is_alive(&mut self) -> bool {
        let none_left = reap(&mut |reaped, _| {
            self.has_died |= reaped.status.signal().is_some()
                || (reaped.pid == self.child && !reaped.status.success());
        });
        !none_left && !self.has_died
    }
}

/// Of the tree's processes, living or reaped. `None` if one of them lets the kernel drop the times of its children.
fn cpu_ns(tree: &mut Tree) -> Option<u64> {
    let orphans = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    let mut total = (orphans.user_time() + orphans.system_time()).num_nanoseconds() as u64;
    for &pid in tree.members().keys() {
        // One that has just gone is in its parent's times.
        let Ok(stat) = Process::new(pid).and_then(|process| process.stat()) else {
            continue;
        };
        if stat.sigignore >> (Signal::SIGCHLD as i32 - 1) & 1 == 1 {
            return None;
        }
        let own = clock_getcpuclockid(Pid::from_raw(pid)).and_then(|clock| clock.now());
        total += own.map_or(0, |time| time.num_nanoseconds() as u64);
        total += (stat.cutime + stat.cstime) as u64 * (1_000_000_000 / procfs::ticks_per_second());
    }
    Some(total)
}
