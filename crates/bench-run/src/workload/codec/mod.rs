//! A codec: `encode` makes a store of a corpus, and `decode` must give the corpus back.

pub mod comprehension;
mod convert;
mod mismatch;
pub mod model;
pub mod reference;
mod runs;
mod templates;

pub use self::runs::Codecs;
