//! Which run comes next. The runner follows this, and the admitter replays it over the samples, so
//! it depends on nothing but the plan, the seed and the samples. It is frozen for each format
//! version.

mod order;
mod stopping;
mod turn;

pub use self::order::Schedule;
pub use self::turn::{Skip, Turn};
