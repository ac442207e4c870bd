//! How alike data is after a round trip. The order of a list's items is data; that of keys may be.

use std::fmt;

use crate::compare::SHOWN_CHARS;
use crate::{Document, Json, NotJson};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// Equal values, under keys in another order.
    Unordered,
    /// Equal values, with an integer for a float or the other way round.
    EqualValues,
}

/// The first of the differences that are worst.
#[derive(Debug, PartialEq)]
pub struct Departure {
    pub likeness: Likeness,
    /// As in `$[3].items[0].price`.
    pub path: String,
    pub what: String,
}

impl fmt::Display for Departure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "${} {}",
            shortened(&self.path, SHOWN_CHARS),
            self.what
        )
    }
}

fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn departure(likeness: Likeness, what: String) -> Option<Departure> {
    Some(Departure {
        likeness,
        path: String::new(),
        what,
    })
}

/// `.name`, or `["an awkward name"]`.
pub(crate) fn step(key: &str) -> String {
    let is_plain = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain {
        format!(".{key}")
    } else {
        format!("[{}]", Json::Text(key.into()))
    }
}

/// `None` if they are identical. The error is that of `original`.
pub fn compare_documents(
    original: &Document,
    decoded: &Document,
) -> Result<Option<Departure>, NotJson> {
    if original.framing != decoded.framing {
        return Ok(departure(
            Likeness::Different,
            "is one array on one side only".into(),
        ));
    }
    let mut worst = Worst(None);
    for (index, (ours, theirs)) in original.records.iter().zip(&decoded.records).enumerate() {
        if ours.get() != theirs.get() {
            let ours = original.record(index)?;
            let found = decoded.record(index).map_or_else(
                |error| departure(Likeness::Different, format!("cannot be read: {error}")),
                |theirs| compare_values(&ours, &theirs),
            );
            if worst.is_final_after(found, || format!("[{index}]")) {
                return Ok(worst.0);
            }
        }
    }
    Ok(other_length(original.records.len(), decoded.records.len()).or(worst.0))
}

struct Worst(Option<Departure>);

impl Worst {
    fn is_final_after(&mut self, found: Option<Departure>, step: impl FnOnce() -> String) -> bool {
        if let Some(found) = found.filter(|found| {
            self.0
                .as_ref()
                .is_none_or(|worst| found.likeness < worst.likeness)
        }) {
            self.0 = Some(Departure {
                path: step() + &found.path,
                ..found
            });
        }
        self.0
            .as_ref()
            .is_some_and(|worst| worst.likeness == Likeness::Different)
    }
}

fn other_length(ours: usize, theirs: usize) -> Option<Departure> {
    let what = if theirs < ours {
        "is missing"
    } else {
        "was added"
    };
    (ours != theirs).then(|| Departure {
        likeness: Likeness::Different,
        path: format!("[{}]", ours.min(theirs)),
        what: what.into(),
    })
}

/// `None` if they are identical.
pub fn compare_values(ours: &Json, theirs: &Json) -> Option<Departure> {
    let mut worst = Worst(None);
    let likeness = match (ours, theirs) {
        (Json::List(ours), Json::List(theirs)) => {
            let mut pairs = ours.iter().zip(theirs).enumerate();
            let is_final = pairs.any(|(index, (ours, theirs))| {
                worst.is_final_after(compare_values(ours, theirs), || format!("[{index}]"))
            });
            return other_length(ours.len(), theirs.len())
                .filter(|_| !is_final)
                .or(worst.0);
        }
        (Json::Map(_), Json::Map(_)) => return compare_maps(ours, theirs),
        (Json::Float(ours), Json::Float(theirs))
            if ours.to_bits() != theirs.to_bits() && ours == theirs =>
        {
            Likeness::EqualValues
        }
        (Json::Float(ours), Json::Huge(theirs)) if format!("{ours:.0}") == *theirs => {
            Likeness::EqualValues
        }
        _ if ours == theirs => return None,
        _ if whole(ours).is_some() && whole(ours) == whole(theirs) => Likeness::EqualValues,
        _ => Likeness::Different,
    };
    let [ours, theirs] = [ours, theirs].map(|value| shortened(&value.to_string(), 40));
    departure(likeness, format!("was {ours}, and came back as {theirs}"))
}

/// Exactly: a float is never taken for the integer that it is only near.
fn whole(value: &Json) -> Option<i128> {
    match *value {
        Json::Unsigned(number) => Some(number.into()),
        Json::Negative(number) => Some(number.into()),
        Json::Float(number) if number.fract() == 0.0 && number.abs() < 1e20 => Some(number as i128),
        _ => None,
    }
}

fn compare_maps(ours: &Json, theirs: &Json) -> Option<Departure> {
    let (ours, theirs, mut worst) = (ours.fields(), theirs.fields(), Worst(None));
    if ours
        .iter()
        .map(|field| &field.0)
        .eq(theirs.iter().map(|field| &field.0))
    {
        _ = ours.iter().zip(theirs).any(|((key, ours), (_, theirs))| {
            worst.is_final_after(compare_values(ours, theirs), || step(key))
        });
        return worst.0;
    }
    worst.0 = departure(Likeness::Unordered, "has its keys in another order".into());
    // Repeated keys pair off in their order.
    let mut unpaired = indexmap::IndexMap::<&str, Vec<_>>::new();
    theirs
        .iter()
        .rev()
        .for_each(|(key, value)| unpaired.entry(key).or_default().push(value));
    for (key, ours) in ours {
        let partner = unpaired.get_mut(&**key).and_then(Vec::pop);
        let found = partner.map_or_else(
            || departure(Likeness::Different, "is missing".into()),
            |theirs| compare_values(ours, theirs),
        );
        if worst.is_final_after(found, || step(key)) {
            return worst.0;
        }
    }
    if let Some((key, _)) = unpaired.iter().rfind(|(_, values)| !values.is_empty()) {
        worst.is_final_after(departure(Likeness::Different, "was added".into()), || {
            step(key)
        });
    }
    worst.0
}
