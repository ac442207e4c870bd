//! Ctrl-C, SIGTERM and SIGHUP. Each stops the work in hand, so the first ends the run and a second
//! ends a `cleanup` that hangs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{io, thread};

use procfs::process::Process;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::base::error::Error;

static PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch() -> io::Result<()> {
    let signals = [SIGINT, SIGTERM]
        .into_iter()
        .chain((!is_under_nohup()).then_some(SIGHUP));
    signals
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, Arc::clone(&PENDING)).map(drop))
}

fn is_under_nohup() -> bool {
    let status = Process::myself().and_then(|process| process.status());
    status.is_ok_and(|status| status.sigign >> (SIGHUP - 1) & 1 == 1)
}

/// Whether a signal has come that nobody has acted on.
pub fn is_pending() -> bool {
    PENDING.load(Ordering::Relaxed)
}

/// As [`is_pending`], for the caller that acts on it.
pub fn take() -> bool {
    PENDING.swap(false, Ordering::Relaxed)
}

/// For work that cannot be stopped: an interrupt leaves its thread behind.
pub fn or_wait_for<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    if take() {
        return Err(Error::Interrupted);
    }
    let (done, result) = channel();
    thread::spawn(move || done.send(work()));
    loop {
        match result.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) if take() => return Err(Error::Interrupted),
            Err(RecvTimeoutError::Timeout) => {}
            finished => return Ok(finished.expect("the thread answers")),
        }
    }
}
