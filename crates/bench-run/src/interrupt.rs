//! Ctrl-C, SIGTERM and SIGHUP. Each stops the work in hand, so the first ends the run and a second
//! ends a `cleanup` that hangs.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch() -> io::Result<()> {
    [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, Arc::clone(&PENDING)).map(drop))
}

/// Whether a signal has come that nobody has acted on.
pub fn is_pending() -> bool {
    PENDING.load(Ordering::Relaxed)
}

/// As [`is_pending`], for the caller that acts on it.
pub fn take() -> bool {
    PENDING.swap(false, Ordering::Relaxed)
}
