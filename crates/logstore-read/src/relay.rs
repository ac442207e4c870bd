//! Blocks are worked on in parallel but touch shared state in order, so the result is the same on
//! any number of threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use crate::limits;

/// State that is handed from each job to the next.
pub struct Relay<S>(Receiver<S>);

/// One job's turn with the state.
pub struct Leg<S> {
    from: Receiver<S>,
    to: Sender<S>,
    state: Option<S>,
}

impl<S> Relay<S> {
    pub fn new(state: S) -> Self {
        let (to, from) = channel();
        to.send(state).ok();
        Self(from)
    }

    pub fn next_leg(&mut self) -> Leg<S> {
        let (to, next) = channel();
        Leg {
            from: std::mem::replace(&mut self.0, next),
            to,
            state: None,
        }
    }

    /// The state after the last leg. Call it only when every job succeeded.
    pub fn finish(self) -> S {
        self.0.recv().expect("each leg passed the state on")
    }
}

impl<S> Leg<S> {
    /// Waits for the turn. `None` means that an earlier job failed, and holds the error.
    pub fn state(&mut self) -> Option<&mut S> {
        if self.state.is_none() {
            self.state = self.from.recv().ok();
        }
        self.state.as_mut()
    }

    /// Ends the turn. A leg that is dropped without this stops the later jobs.
    pub fn pass_on(&mut self) {
        self.state.take().map(|state| self.to.send(state));
    }
}

/// The threads worth using on this machine.
pub fn workers() -> usize {
    thread::available_parallelism()
        .map_or(1, usize::from)
        .min(limits::WORKERS)
}

/// Runs `work` on each job, with one scratch value a thread. Returns the earliest job's error.
pub fn work_through<J, W: Default, E: Send>(
    jobs: impl Iterator<Item = J> + Send,
    threads: usize,
    work: impl Fn(&mut W, J) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let jobs = Mutex::new(jobs.enumerate().fuse());
    let failed = AtomicBool::new(false);
    let worker = || {
        let mut scratch = W::default();
        while !failed.load(Ordering::Relaxed) {
            let (index, job) = jobs.lock().ok()?.next()?;
            if let Err(error) = work(&mut scratch, job) {
                failed.store(true, Ordering::Relaxed);
                return Some((index, error));
            }
        }
        None
    };
    let earliest = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        others
            .into_iter()
            .filter_map(|other| {
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .chain(own)
            .min_by_key(|(index, _)| *index)
    });
    earliest.map_or(Ok(()), |(_, error)| Err(error))
}
