//! An untimed run of each cell, which shows the code that it executes and the output that it prints.

mod difference;

mod namesakes;
mod observe;
mod origins;
mod trace;
mod written;

pub use self::observe::{Ran, observe};
