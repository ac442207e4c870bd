//! Data, and whether two copies of it agree: answers as rows, and JSON after a round trip. Also the
//! seeded data sets, token counts and comprehension tasks that formats are tried on.

mod chance;
mod compare;
pub mod comprehension;
mod datasets;
mod document;
mod json;
mod round_trip;
mod rows;
mod tokens;
mod value;

pub use compare::{Difference, compare};
pub use datasets::{DATASETS, Dataset};
pub use document::{Document, Framing, NotJson, text_of};
pub use json::{Fields, Json};
pub use round_trip::{Departure, Likeness, compare_documents, compare_values};
pub use rows::{Rows, RowsError};
pub use tokens::{count_o200k_tokens, count_tokens, count_tokens_of_all};
