//! A benchmark harness: its programs are built and listed during set-up, and started directly for each run.

mod batches;
mod host;
mod list;
mod runs;
mod selection;

pub use self::host::build;
pub use self::list::list;
pub use self::runs::Harnesses;
