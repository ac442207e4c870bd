//! A suite's evidence: the cases that it listed, and their results.

mod cases;

pub use self::cases::Cases;
pub(super) use self::cases::check_cases;
