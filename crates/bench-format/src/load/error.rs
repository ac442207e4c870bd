//! An error in a spec, with the line that it is on.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use crate::fault::Fault;
use crate::text::printable;

#[derive(Debug, thiserror::Error)]
pub struct SpecError {
    pub message: String,
    pub line: Option<Line>,
}

#[derive(Debug)]
pub struct Line {
    /// From 1.
    pub number: usize,
    /// Safe to print.
    pub text: String,
    marked: Range<usize>,
}

impl SpecError {
    pub(super) fn new(text: &str, span: Option<Range<usize>>, message: String) -> Self {
        // The parser gives an empty span for the document as a whole.
        let line = span
            .filter(|span| *span != (0..0))
            .and_then(|span| Line::at(text, span));
        Self { message, line }
    }

    /// Finds the deepest key on the fault's path that `text` has.
    pub(super) fn locate(text: &str, fault: Fault) -> Self {
        let Ok(document) = DeTable::parse(text) else {
            return Self::new(text, None, fault.message);
        };
        let root = DeValue::Table(document.into_inner());
        let (mut value, mut span) = (&root, None);
        for key in &fault.path {
            let child = match value {
                DeValue::Array(array) => key.parse().ok().and_then(|index: usize| array.get(index)),
                _ => value.get(key.as_str()),
            };
            let Some(child) = child else { break };
            (value, span) = (child.get_ref(), Some(child.span()));
        }
        Self::new(text, span, fault.message)
    }
}

impl Line {
    fn at(text: &str, span: Range<usize>) -> Option<Self> {
        let before = text.get(..span.start)?;
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next()?;
        let shown = |text: &str| {
            printable(&text.trim_start_matches('\u{feff}').replace('\t', " ")).into_owned()
        };
        let place = |offset: usize| shown(line.get(..offset - start).unwrap_or(line)).len();
        Some(Self {
            number: before.matches('\n').count() + 1,
            text: shown(line),
            marked: place(span.start)..place(span.end),
        })
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let message = printable(&self.message);
        let Some(line) = &self.line else {
            return formatter.write_str(&message);
        };
        let mark = AnnotationKind::Primary.span(line.marked.clone());
        let snippet = Snippet::source(&line.text)
            .line_start(line.number)
            .annotation(mark);
        let source = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        write!(formatter, "line {}: {message}\n{source}", line.number)
    }
}
