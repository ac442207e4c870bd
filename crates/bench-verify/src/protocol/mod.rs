//! Stage 3: the samples and the records are those that the spec calls for.

mod phases;
mod records;
mod replay;

use bench_format::sign_test::SignTest;

pub(crate) use self::records::check_records;
pub(crate) use self::replay::Replay;
use crate::series::CellRuns;

/// What the replay of the schedule found.
pub(crate) struct Runs {
    /// By cell.
    pub cells: Vec<CellRuns>,
    /// By check.
    pub sign_tests: Vec<Option<SignTest>>,
    /// The samples are the schedule's, or the start of it.
    pub in_order: bool,
}
