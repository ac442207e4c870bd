//! Every subject and hook runs under this. The spawning is done by a small helper process, for
//! three reasons: a child inherits its parent's memory high-water mark; as a subreaper the helper
//! owns the whole tree of one run and nothing else; and it outlives a SIGKILL of the runner long
//! enough to kill that tree.

mod client;
mod footprint;
pub mod helper;
mod job;
mod served;
mod streams;
mod tree;
mod watch;

pub use self::client::Supervisor;
pub use self::job::{Job, Observation, Output};
