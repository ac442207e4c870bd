//! `--parameter-list`, which fills values in as text, before a command line is split into words.

use bench_format::{limits, placeholder};

use crate::error::Error;

/// One value of each parameter.
#[derive(Clone, Default)]
pub struct Point<'a>(Vec<(&'a str, String)>);

/// `lists` has a name and its values in turn. The first parameter varies fastest.
pub fn points(lists: &[String]) -> Result<Vec<Point<'_>>, Error> {
    let mut points = vec![Point::default()];
    for [name, list] in lists.as_chunks().0 {
        let values = split(list);
        if points[0].value(name).is_some() {
            return Err(Error::Usage(format!(
                "--parameter-list: `{name}` is given twice"
            )));
        }
        if points.len() * values.len() > limits::RANKED_CELLS {
            return Err(Error::Usage(format!(
                "a ranking has at most {} commands",
                limits::RANKED_CELLS
            )));
        }

        points = values
            .iter()
            .flat_map(|value| {
                points.iter().map(move |point| {
                    Point([&point.0[..], &[(name.as_str(), value.clone())]].concat())
                })
            })
            .collect();
    }
    Ok(points)
}

/// At commas; `\,` is a comma, and `\\` a backslash.
fn split(list: &str) -> Vec<String> {
    let (mut values, mut value, mut chars) = (Vec::new(), String::new(), list.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            ',' => values.push(std::mem::take(&mut value)),
            '\\' => value.push(
                chars
                    .next_if(|next| [',', '\\'].contains(next))
                    .unwrap_or(c),
            ),
            _ => value.push(c),
        }
    }
    values.push(value);
    values
}

impl Point<'_> {
    fn value(&self, name: &str) -> Option<&String> {
        self.0
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| *name)
    }

    pub fn fill(&self, text: &str) -> String {
        placeholder::fill(text, |name| self.value(name))
    }

    /// `text` filled in, and followed by the values that it does not mention.
    pub fn label(&self, text: &str) -> String {
        let unnamed = self.0.iter().filter(|(name, _)| !mentions(text, name));
        let unnamed: Vec<_> = unnamed
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        if unnamed.is_empty() {
            self.fill(text)
        } else {
            format!("{} ({})", self.fill(text), unnamed.join(", "))
        }
    }
}

pub fn mentions(text: &str, name: &str) -> bool {
    text.contains(&format!("{{{name}}}"))
}
