//! Asks the spec's model: a command, or a provider's endpoint. Nothing is retried.

mod client;
mod endpoint;
mod keys;

pub use self::client::{Client, command_job};
