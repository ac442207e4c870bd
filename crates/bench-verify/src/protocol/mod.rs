//! Stage 3: the samples and the records are those that the spec calls for.

mod divergence;
mod phases;
mod records;
mod replay;

pub(crate) use self::records::check_records;
pub(crate) use self::replay::Replay;
