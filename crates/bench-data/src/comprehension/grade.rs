//! Whether a model's text is the answer. Quoting and code fences are forgiven, and nothing else.

use super::Answer;
use super::tasks::bare;
use crate::Json;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Correct,
    Wrong,
    Malformed,
    Truncated,
    ContextExceeded,
    ApiError,
    FormatUnsupported,
}

impl Grade {
    pub const NAMED: [(&str, Self); 7] = [
        ("correct", Self::Correct),
        ("wrong", Self::Wrong),
        ("malformed", Self::Malformed),
        ("truncated", Self::Truncated),
        ("context_exceeded", Self::ContextExceeded),
        ("api_error", Self::ApiError),
        ("format_unsupported", Self::FormatUnsupported),
    ];
}

impl Answer {
    pub fn grade(&self, text: &str) -> Grade {
        match read(text).and_then(|given| self.is(&given)) {
            Some(true) => Grade::Correct,
            Some(false) => Grade::Wrong,
            None => Grade::Malformed,
        }
    }

    /// `None` if `given` does not have the shape that was asked for.
    fn is(&self, given: &Json) -> Option<bool> {
        match (self, given) {
            (Self::One(wanted), _) if given.is_scalar() => Some(is_same(wanted, given)),
            (_, Json::Null) => Some(false),
            (Self::InOrder(_) | Self::InAnyOrder(_), Json::Text(quoted)) => {
                self.is(&read(quoted).filter(|list| !list.is_scalar())?)
            }
            (Self::About(wanted), _) => {
                let given = bare(given)
                    .parse::<f64>()
                    .ok()
                    .filter(|given| given.is_finite())?;
                Some((given - wanted).abs() * 200.0 <= wanted.abs())
            }
            (Self::InOrder(wanted), Json::List(given)) => Some(
                wanted.len() == given.len()
                    && wanted
                        .iter()
                        .zip(given)
                        .all(|(wanted, given)| is_same(wanted, given)),
            ),
            (Self::InAnyOrder(wanted), Json::List(given)) => Some(
                wanted.len() == given.len()
                    && wanted
                        .iter()
                        .all(|wanted| given.iter().any(|given| is_same(wanted, given))),
            ),
            _ => None,
        }
    }
}

/// Numbers are equal by their exact values, as in rows; text, only by its characters.
pub(super) fn is_same(wanted: &Json, given: &Json) -> bool {
    let (ours, theirs) = (bare(wanted), bare(given));
    ours == theirs || (!matches!(wanted, Json::Text(_)) && Value::of(&ours) == Value::of(&theirs))
}

fn read(text: &str) -> Option<Json<'static>> {
    let between =
        |text: &'_ str, mark: &str| Some(text.strip_prefix(mark)?.strip_suffix(mark)?.to_owned());
    let text = text.trim();
    // The rest of a fence's first line names a language.
    let fenced = between(text, "```").map(|inside| match inside.split_once('\n') {
        Some((language, code))
            if !code.trim().is_empty() && language.trim().chars().all(char::is_alphanumeric) =>
        {
            code.into()
        }
        _ => inside,
    });
    let text = fenced.or_else(|| between(text, "`")).unwrap_or(text.into());
    let text = text.trim();
    let unquoted = between(text, "'");
    let text = unquoted.as_deref().unwrap_or(text);
    let parsed = |text: &str| Json::parse(text).ok().map(Json::into_owned);
    match parsed(text) {
        // `1e3` may be a string without its quotes, so a number keeps its spelling.
        Some(Json::Float(_)) => Some(Json::Text(text.to_owned().into())),
        Some(value) => Some(value),
        None if text.starts_with('[') => parsed(&text.replace('\'', "\"")),
        None if text.is_empty() || text.contains('\n') => None,
        None => Some(Json::Text(text.to_owned().into())),
    }
}
