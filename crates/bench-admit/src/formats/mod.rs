//! `--format`: each is a small mapping from a judged bundle.

mod text;
pub mod words;

use clap::ValueEnum;

use crate::admission::Judged;
use crate::error::Error;
use crate::output;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// For a command whose result is not a verdict.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TextOrJson {
    #[default]
    Text,
    Json,
}

impl Format {
    pub fn print(self, judged: &Judged) -> Result<(), Error> {
        match self {
            Self::Text => output::print_coloured(&text::render(&judged.verdict)),
            Self::Json => output::print(&output::json(&judged.verdict)),
        }
    }
}
