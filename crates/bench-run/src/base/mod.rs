//! What every part of the runner uses.

pub mod error;
pub mod files;
pub mod progress;
pub mod work;
