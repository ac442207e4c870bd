//! What a run starts from: the spec, its corpora, its checkout, and earlier durations.

pub mod checkout;
pub mod corpus;
pub mod sources;
pub mod spec_file;
pub mod weights;
