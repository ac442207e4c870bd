//! The stages of one run of a spec: pinning, set-up, measuring and clean-up.

mod executables;
mod identity;
mod iterations;
pub mod pinning;
mod rounds;
mod stages;
mod timeline;

pub use self::stages::{Session, cleanups};
pub use self::timeline::Timeline;
