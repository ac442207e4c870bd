//! The stages of one run of a spec: pinning, set-up, measuring and clean-up.

mod executables;
mod hooks;
mod identity;
mod iterations;
pub mod pinning;
mod rounds;
mod setups;
mod stages;
mod timeline;

pub use self::stages::Session;
pub use self::timeline::Timeline;
