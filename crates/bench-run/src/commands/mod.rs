//! One file for each subcommand.

pub mod check;
pub mod datasets;
pub mod init;
pub mod pin;
pub mod run;
pub mod slurm;

use std::io::{self, Write};

/// A closed pipe is the reader's choice, and no error.
pub fn print(text: &str) {
    io::stdout().write_all(text.as_bytes()).ok();
}
