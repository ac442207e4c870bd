//! A checked spec, in types that cannot hold a combination that makes no sense. A [`Plan`] never
//! changes once it is loaded; a [`PlanView`] is the part of it that one run covers.

mod cells;
mod checks;
pub mod codec;
pub mod command;
mod command_line;
mod corpus;
pub mod harness;
mod host;
mod metrics;
mod projection;
mod protocol;
mod revision;
mod run_counts;
mod shards;
mod subject;
pub mod suite;
mod view;
mod whole;

pub use self::cells::*;
pub use self::checks::*;
pub use self::command_line::*;
pub use self::corpus::*;
pub use self::host::*;
pub use self::projection::*;
pub use self::protocol::*;
pub use self::revision::*;
pub use self::run_counts::{COUNTED_SAMPLES, RunCounts};
pub use self::subject::*;
pub use self::view::PlanView;
pub use self::whole::*;
