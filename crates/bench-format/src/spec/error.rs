//! Errors in a spec, each with its line.

use std::fmt;
use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::text::printable;

/// What is wrong with a spec, and under which keys.
#[derive(Debug)]
pub struct Fault {
    /// Keys, and indices into arrays, from the top of the document.
    pub path: Vec<String>,
    pub message: String,
}

impl Fault {
    pub fn at(path: &[&str], message: impl Into<String>) -> Self {
        Self { path: path.iter().map(|&key| key.into()).collect(), message: message.into() }
    }

    /// Finds the line of the deepest key on the path that `text` has.
    pub fn locate(self, text: &str) -> SpecError {
        let Ok(document) = DeTable::parse(text) else { return SpecError::new(text, None, self.message) };
        let root = DeValue::Table(document.into_inner());
        let (mut value, mut span) = (&root, None);
        for key in &self.path {
            let child = match value {
                DeValue::Array(array) => key.parse().ok().and_then(|index: usize| array.get(index)),
                _ => value.get(key.as_str()),
            };
            let Some(child) = child else { break };
            (value, span) = (child.get_ref(), Some(child.span()));
        }
        SpecError::new(text, span, self.message)
    }
}

#[derive(Debug, thiserror::Error)]
pub struct SpecError {
    pub message: String,
    /// The line's number, from 1, and its text.
    pub line: Option<(usize, String)>,
}

impl SpecError {
    pub(super) fn new(text: &str, span: Option<Range<usize>>, message: String) -> Self {
        let line = span.filter(|span| *span != (0..0) || text.is_empty()).and_then(|span| {
            let before = text.get(..span.start)?;
            let start = before.rfind('\n').map_or(0, |at| at + 1);
            let line = text[start..].lines().next()?.trim_start_matches('\u{feff}');
            Some((before.matches('\n').count() + 1, line.trim().chars().take(160).collect()))
        });
        Self { message, line }
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let message = printable(&self.message);
        match &self.line {
            Some((number, line)) => {
                write!(formatter, "line {number}: {message}\n  {number} | {}", printable(line))
            }
            None => formatter.write_str(&message),
        }
    }
}
