//! What every part of the runner uses.

pub mod error;
pub mod files;
pub mod globs;
pub mod progress;
pub mod work;
