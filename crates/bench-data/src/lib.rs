//! Answers as rows, and whether two of them agree. `docs/matrices.md` gives the rules.

mod compare;
mod rows;
mod value;

pub use compare::{Difference, compare};
pub use rows::{Rows, RowsError};
