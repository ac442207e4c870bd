//! How a finding reads. Nothing here changes a result.

mod change;
mod finding;
mod functions;
mod reading;
mod rounds;
mod tail;

pub(super) use self::finding::finding;
pub(super) use self::reading::Reading;
pub(super) use self::rounds::Rounds;
