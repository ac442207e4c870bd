//! A GitHub-flavoured Markdown table, without padding.

use bench_data::Json;
use pulldown_cmark::{Event, Options, Parser, TagEnd};

use crate::table::{Table, record, text, typed};

pub(crate) fn encode(table: &Table) -> Vec<u8> {
    let (mut bytes, mut scratch) = (Vec::new(), Vec::new());
    table
        .names
        .iter()
        .for_each(|name| cell(name.as_bytes(), &mut bytes));
    bytes.extend(format!("|\n{}|\n", "|---".repeat(table.names.len())).bytes());
    for row in table.rows() {
        row.iter()
            .for_each(|value| cell(text(value, &mut scratch), &mut bytes));
        bytes.extend(b"|\n");
    }
    bytes
}

/// Only what Markdown would misread is escaped, so that the baseline wastes no token.
fn cell(text: &[u8], to: &mut Vec<u8>) {
    to.extend(b"| ");
    for (at, &byte) in text.iter().enumerate() {
        let is_outermost = at == 0 || at + 1 == text.len();
        let is_inside_word = || {
            !is_outermost
                && text[at - 1].is_ascii_alphanumeric()
                && text[at + 1].is_ascii_alphanumeric()
        };
        match byte {
            b'_' if is_inside_word() => to.push(byte),
            b'\\' | b'|' | b'*' | b'_' | b'`' | b'[' | b'<' | b'&' => to.extend([b'\\', byte]),
            b'\n' | b'\r' => to.extend(format!("&#{byte};").bytes()),
            b' ' | b'\t' | 0x0b | 0x0c if is_outermost => to.extend(format!("&#{byte};").bytes()),
            _ => to.push(byte),
        }
    }
    to.push(b' ');
}

pub(crate) fn decode<'a>(text: &str, names: &'a mut Vec<String>) -> Json<'a> {
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES);
    let mut next_row = |each: &mut dyn FnMut(&str)| {
        let mut cell = String::new();
        events.any(|event| {
            match &event {
                Event::Text(text) => cell += text,
                Event::End(TagEnd::TableCell) => {
                    each(&cell);
                    cell.clear();
                }
                _ => {}
            }
            matches!(event, Event::End(TagEnd::TableHead | TagEnd::TableRow))
        })
    };
    names.clear();
    next_row(&mut |name| names.push(name.into()));
    let (mut row, mut records) = (Vec::new(), Vec::new());
    while next_row(&mut |cell| row.push(typed(cell))) {
        records.push(record(names, row.drain(..)));
    }
    Json::List(records)
}
