//! `{NAME}` in a command. Only a name that exists is a placeholder, and a value is never scanned
//! again.

mod quotes;

use std::fmt::Write;

use self::quotes::Quotes;

pub const WORK: &str = "work";
pub const INPUT: &str = "input";
pub const OUTPUT: &str = "output";
/// For a suite: the file of the cases to run, and where its JUnit XML goes.
pub const CASES: &str = "cases";
pub const JUNIT: &str = "junit";
/// For a subject that has a `server`: a free TCP port.
pub const PORT: &str = "port";
/// Followed by a corpus's name.
pub const NAMED_CORPUS: &str = "corpus.";

/// What [`Quotes`] reads in place of a value.
const VALUE: &str = "_";

#[derive(Debug, PartialEq)]
enum Piece<'a, V> {
    Text(&'a str),
    Value(V),
}

/// In a `shell` script, `${NAME}` is the shell's own.
fn split<'a, V>(
    text: &'a str,
    shell: bool,
    mut lookup: impl FnMut(&'a str) -> Option<V>,
) -> Vec<Piece<'a, V>> {
    let (mut pieces, mut done, mut open) = (Vec::new(), 0, None);
    for (at, brace) in text.match_indices(['{', '}']) {
        let start = match brace {
            "{" => {
                open = Some(at);
                continue;
            }
            _ => match open.take() {
                Some(start) if !(shell && text[..start].ends_with('$')) => start,
                _ => continue,
            },
        };
        let Some(value) = lookup(&text[start + 1..at]) else {
            continue;
        };
        if text[done..start].ends_with('{') && text[at + 1..].starts_with('}') {
            pieces.extend([
                Piece::Text(&text[done..start - 1]),
                Piece::Text(&text[start..=at]),
            ]);
            done = at + 2;
        } else {
            pieces.extend([Piece::Text(&text[done..start]), Piece::Value(value)]);
            done = at + 1;
        }
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces
}

/// The placeholders of `text`, given the names that exist.
pub fn names(text: &str, shell: bool, exists: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    split(text, shell, |name| exists(name).then_some(name))
        .into_iter()
        .filter_map(|piece| match piece {
            Piece::Value(name) => Some(name),
            Piece::Text(_) => None,
        })
}

/// Fills one argument.
pub fn fill<V: AsRef<str>>(text: &str, lookup: impl Fn(&str) -> Option<V>) -> String {
    split(text, false, lookup)
        .iter()
        .fold(String::new(), |filled, piece| match piece {
            Piece::Text(text) => filled + text,
            Piece::Value(value) => filled + value.as_ref(),
        })
}

/// Fills a bash script. Values go into variables, which bash expands once and never runs, so they
/// stay text even inside the script's own quotes.
pub fn fill_script<V: AsRef<str>>(text: &str, lookup: impl Fn(&str) -> Option<V>) -> String {
    let (mut assignments, mut script, mut quotes) =
        (String::new(), String::new(), Quotes::default());
    for (index, piece) in split(text, true, lookup).iter().enumerate() {
        match piece {
            Piece::Text(text) => {
                quotes.read(text);
                script += text;
            }
            Piece::Value(value) => {
                write!(
                    assignments,
                    "_bench{index}='{}'; ",
                    value.as_ref().replace('\'', r"'\''")
                )
                .ok();
                // This form is one word both inside and outside double quotes.
                let reopen = if quotes.in_single_quotes() { "'" } else { "" };
                write!(
                    script,
                    "{reopen}${{_bench{index}+\"$_bench{index}\"}}{reopen}"
                )
                .ok();
                quotes.read(VALUE);
            }
        }
    }
    assignments + &script
}

/// Whether a placeholder stands in a here-document in which bash expands nothing.
pub fn is_out_of_reach(script: &str, exists: impl Fn(&str) -> bool) -> bool {
    let mut quotes = Quotes::default();
    split(script, true, |name| exists(name).then_some(()))
        .iter()
        .any(|piece| {
            let is_stuck = matches!(piece, Piece::Value(())) && quotes.in_literal_document();
            quotes.read(if let Piece::Text(text) = piece {
                text
            } else {
                VALUE
            });
            is_stuck
        })
}
