//! A test suite: the cases that it lists, and a result for each.

mod junit;
mod list;
mod names;
mod results;

pub use self::list::{Lister, Slices};
pub use self::results::{keep_results, run};
