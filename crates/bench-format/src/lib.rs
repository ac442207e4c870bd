//! What the runner and the admitter must agree on: the documents, their limits, and the protocol
//! as pure functions. Nothing here reads a clock or a file.

pub use indexmap::IndexMap;
pub use typed_index_collections::TiVec;

pub mod cell;
pub mod decimal;
pub mod digest;
pub mod display;
pub mod draft;
mod fault;
pub mod fixed_time;
pub mod gate;
pub mod ids;
pub mod interval;
pub mod layout;
pub mod limits;
pub mod load;
pub mod metric;
pub mod number;
pub mod outcome;
pub mod paired;
pub mod placeholder;
pub mod plan;
pub mod ranking;
pub mod run;
mod scalar;
pub mod schedule;
pub mod schema;
pub mod sign_test;
mod spelling;
pub mod text;
pub mod threshold;
pub mod unit;
pub mod verdict;

pub mod versions;

pub use self::versions::FORMAT_VERSION;
