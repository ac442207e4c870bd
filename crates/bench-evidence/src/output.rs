//! Writing to the terminal. A closed pipe is the reader's choice, and no error.

use std::io::{self, Write};

pub fn print(text: &str) {
    io::stdout().write_all(text.as_bytes()).ok();
}

pub fn say(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}
