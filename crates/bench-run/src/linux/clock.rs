//! The clock of the samples.

use std::time::Duration;

use nix::time::ClockId;

/// The same clock in the runner and the helper.
pub fn now_ns() -> u64 {
    let now = ClockId::CLOCK_MONOTONIC
        .now()
        .expect("Linux has a monotonic clock");
    Duration::from(now).as_nanos() as u64
}
