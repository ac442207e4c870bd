//! Writes, seals and signs a bundle.

mod signing;
mod writer;

pub use self::signing::SigningKey;
pub use self::writer::{Bundle, create_evidence_folder, time_in_name};
