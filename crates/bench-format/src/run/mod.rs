//! What a bundle records: `run.json`, the samples, and the lines of its artifacts.

mod benchmarks;
mod cases;
mod host;
mod phases;
mod profile;
mod record;
mod replies;
mod revision;
mod sample;
mod shard;
mod skipped;
mod store;

pub use self::benchmarks::*;
pub use self::cases::*;
pub use self::host::*;
pub use self::phases::*;
pub use self::profile::*;
pub use self::record::*;
pub use self::replies::*;
pub use self::revision::*;
pub use self::sample::*;
pub use self::shard::*;
pub use self::store::*;
