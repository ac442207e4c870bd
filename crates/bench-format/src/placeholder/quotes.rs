//! Just enough of bash's grammar to know whether a variable would be expanded at a point.

use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct Quotes {
    /// Which of `'`, `"`, `(` and `#` are open.
    open: Vec<char>,
    line: String,
    escaped: bool,
    /// Where on this line each `<<` ends.
    redirections: Vec<usize>,
    /// The here-documents still to be read: each one's delimiter, and whether that was quoted.
    documents: VecDeque<(String, bool)>,
}

impl Quotes {
    pub fn in_single_quotes(&self) -> bool {
        self.documents.is_empty() && self.open.last() == Some(&'\'')
    }

    pub fn in_literal_document(&self) -> bool {
        self.documents.front().is_some_and(|(_, quoted)| *quoted)
    }

    pub fn read(&mut self, text: &str) {
        for c in text.chars() {
            if self.documents.is_empty() {
                self.read_code(c);
            }
            if c == '\n' {
                self.end_line()
            } else {
                self.line.push(c)
            }
        }
    }

    fn read_code(&mut self, c: char) {
        let line = &self.line;
        match (self.open.last(), c) {
            _ if std::mem::take(&mut self.escaped) => {}
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') | (Some('#'), '\n') => {
                _ = self.open.pop()
            }
            (Some('\'' | '#'), _) => {}
            (_, '\\') => self.escaped = true,
            (Some('"'), '(') if line.ends_with('$') => self.open.push(c),
            (Some('"'), _) => {}
            (_, '\'' | '"' | '(') => self.open.push(c),
            (_, '#') if line.is_empty() || line.ends_with(char::is_whitespace) => self.open.push(c),
            // In `(( ))` it is a shift.
            (_, '<')
                if line.ends_with('<')
                    && !line.ends_with("<<")
                    && !self.open.ends_with(&['(', '(']) =>
            {
                self.redirections.push(line.len() + 1);
            }
            _ => {}
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.documents
            .pop_front_if(|(delimiter, _)| delimiter == line.trim_start_matches('\t'));
        for at in self.redirections.drain(..) {
            let rest = line[at..].trim_start_matches('-').trim_start();
            let word = rest
                .split(|c: char| c.is_whitespace() || "<>|;&)".contains(c))
                .next()
                .unwrap_or_default();
            let delimiter = word.replace(['\'', '"', '\\'], "");
            // After `<<<` there is none.
            if !word.is_empty() {
                self.documents
                    .push_back((delimiter.clone(), delimiter != word));
            }
        }
    }
}
