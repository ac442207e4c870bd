//! `[guard]`: refuses and counts each launch of a forbidden program, known by its name or its content.

mod executed;
mod program;
mod sentry;
mod sightings;

pub use self::sentry::Guard;
