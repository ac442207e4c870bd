//! A codec's evidence: its store, what came back from it, the zstd reference, and a model's replies.

mod packed;
mod records;
mod recount;
mod reference;
mod replies;
mod round_trips;
mod store;

pub(super) use self::records::check_records;
pub use self::recount::CodecRecount;
pub(crate) use self::recount::{Grades, MeasuredCodec};
pub(super) use self::reference::check_references;
pub(super) use self::round_trips::check_round_trips;
pub(super) use self::store::check_stores;
