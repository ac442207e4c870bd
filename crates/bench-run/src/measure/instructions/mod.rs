//! The metric `instructions`, which Valgrind's Callgrind counts in a run that is not timed.

mod counter;
mod dumps;
mod padding;
mod profile;

pub use self::counter::{Counter, find_valgrind};
