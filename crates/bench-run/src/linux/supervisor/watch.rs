//! The timed interval: from the spawn until the output is drained and the tree is reaped.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use bench_format::run::{Incident, RssMethod};
use nix::libc::{rusage, timeval};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signalfd::SignalFd;
use nix::unistd::Pid;

use super::job::{Job, Observation, Output};
use super::streams::Streams;
use super::tree::{Reaped, Tree, reap};
use crate::linux::clock::now_ns;

const MEMORY_SAMPLE_NS: u64 = 20_000_000;
/// How long a process may outlive the child before it counts as left behind. The clock runs on.
const STRAGGLER_NS: u64 = 100_000_000;

pub(super) struct Watch<'a> {
    pub job: &'a Job,
    pub child: Pid,
    pub start_ns: u64,
    /// Readable when the runner cancels the job, or is gone.
    pub control: BorrowedFd<'a>,
    pub child_exits: &'a SignalFd,
    pub tree: &'a mut Tree,
}

#[derive(Default)]
struct Totals {
    status: Option<ExitStatus>,
    cpu_ns: u64,
    user_ns: u64,
    largest_rss: u64,
}

impl Watch<'_> {
    pub fn until_done(self, streams: &mut Streams) -> io::Result<Observation> {
        let mut totals = Totals::default();
        let is_hook = matches!(self.job.output, Output::Logged(_));
        let mut deadline = (
            self.start_ns.saturating_add(self.job.timeout_ns),
            Incident::TimedOut,
        );
        let (mut next_sample, mut tree_rss) = (self.start_ns + MEMORY_SAMPLE_NS, 0);
        let (mut now, mut incident, mut must_kill) = (self.start_ns, None, true);
        loop {
            let wait_ms = deadline
                .0
                .min(next_sample)
                .saturating_sub(now)
                .div_ceil(1_000_000);
            let mut polled = vec![
                PollFd::new(self.control, PollFlags::POLLIN),
                PollFd::new(self.child_exits.as_fd(), PollFlags::POLLIN),
            ];
            polled.extend(streams.interests());
            poll(&mut polled, PollTimeout::from(wait_ms as u16)).or_else(|error| match error {
                nix::Error::EINTR => Ok(0),
                error => Err(error),
            })?;
            let [cancelled, exited] = [0, 1].map(|at| polled[at].any().unwrap_or(true));
            let ready: Vec<_> = polled[2..]
                .iter()
                .map(|fd| fd.any().unwrap_or(true))
                .collect();
            streams.pump(&ready)?;
            if exited {
                self.child_exits.read_signal()?;
                let none_left = reap(&mut |reaped, usage| totals.add(self.child, reaped, usage));
                if totals.status.is_some() && (none_left || is_hook) {
                    streams.drain()?;
                    (now, must_kill) = (now_ns(), false);
                    break;
                }
                if totals.status.is_some() && deadline.1 == Incident::TimedOut {
                    deadline = (now_ns() + STRAGGLER_NS, Incident::LeftProcesses);
                }
            }
            now = now_ns();
            if cancelled || now >= deadline.0 {
                incident = Some(deadline.1);
                break;
            }
            if now >= next_sample {
                tree_rss = if is_hook {
                    0
                } else {
                    self.tree.shared_rss().max(tree_rss)
                };
                next_sample = now + MEMORY_SAMPLE_NS;
            }
        }
        if must_kill {
            self.tree
                .kill(&mut |reaped, usage| totals.add(self.child, reaped, usage));
            streams.drain()?;
        }
        // A child starts with the helper's peak as its own.
        let floor = getrusage(UsageWho::RUSAGE_SELF)?.max_rss() as u64 * 1024;
        let peak_rss = if tree_rss > totals.largest_rss {
            (tree_rss, RssMethod::SampledTree)
        } else if totals.largest_rss > floor {
            (totals.largest_rss, RssMethod::Wait4)
        } else {
            (totals.largest_rss, RssMethod::Floor)
        };
        Ok(Observation {
            start_ns: self.start_ns,
            wall_ns: now - self.start_ns,
            cpu_ns: totals.cpu_ns,
            user_ns: totals.user_ns,
            peak_rss: Some(peak_rss),
            exit_code: totals.status.and_then(|status| status.code()),
            signal: totals.status.and_then(|status| status.signal()),
            incident,
            ..Observation::default()
        })
    }
}

impl Totals {
    fn add(&mut self, child: Pid, reaped: Reaped, usage: &rusage) {
        let nanoseconds =
            |time: timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1_000;
        self.cpu_ns += nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
        self.user_ns += nanoseconds(usage.ru_utime);
        self.largest_rss = self.largest_rss.max(usage.ru_maxrss as u64 * 1024);
        if reaped.pid == child {
            self.status = Some(reaped.status);
        }
    }
}
