//! Flat records as a table, and the one rule by which a field's text has a type.

use std::borrow::Cow;

use bench_data::Json;
use indexmap::IndexSet;
use serde_json::value::RawValue;

use crate::Error;

/// With keys that are all different, a table grows with the square of the data.
const MOST_CELLS_FOR_A_VALUE: usize = 100;

pub(crate) struct Table<'d> {
    /// In the order in which they first appear.
    pub names: IndexSet<&'d str>,
    /// Row after row. An absent key is a null.
    cells: Vec<&'d Json<'d>>,
}

impl<'d> Table<'d> {
    pub fn of(records: &'d [Json<'d>]) -> Result<Self, Error> {
        let (mut names, mut values) = (IndexSet::new(), 0);
        for (index, record) in records.iter().enumerate() {
            let Json::Map(fields) = record else {
                return Err(Error::Unsupported(format!(
                    "record {index} is not an object"
                )));
            };
            for (place, (key, value)) in fields.iter().enumerate() {
                if !value.is_scalar() {
                    let key: String = key.chars().take(40).collect();
                    return Err(Error::Unsupported(format!(
                        "a table holds flat records, and {key:?} of record {index} is nested"
                    )));
                }
                if names.get_index(place) != Some(&&**key) {
                    names.insert(&**key);
                }
            }
            values += fields.len();
        }
        if names.is_empty() || names.len() * records.len() > MOST_CELLS_FOR_A_VALUE * values {
            return Err(Error::Unsupported(
                "the records have too few keys in common for a table".into(),
            ));
        }
        let mut cells = vec![&Json::Null; names.len() * records.len()];
        for (row, record) in cells.chunks_mut(names.len()).zip(records) {
            for (place, (key, value)) in record.fields().iter().enumerate() {
                let is_in_place = names.get_index(place) == Some(&&**key);
                row[if is_in_place {
                    place
                } else {
                    names.get_index_of(&**key).unwrap_or(place)
                }] = value;
            }
        }
        Ok(Self { names, cells })
    }

    pub fn rows(&self) -> impl Iterator<Item = &[&'d Json<'d>]> {
        self.cells.chunks(self.names.len())
    }
}

/// A null is empty, a string is itself, and anything else is its JSON, which goes into `scratch`.
pub(crate) fn text<'t>(value: &'t Json, scratch: &'t mut Vec<u8>) -> &'t [u8] {
    scratch.clear();
    match value {
        Json::Text(text) => return text.as_bytes(),
        Json::Null => {}
        _ => value.write(scratch),
    }
    scratch
}

/// The inverse of [`text`], as far as there is one: `"42"` comes back as a number.
pub(crate) fn typed(text: &str) -> Json<'static> {
    let is_number = || {
        text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            && text.ends_with(|c: char| c.is_ascii_digit())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte))
            && serde_json::from_str::<&RawValue>(text).is_ok()
    };
    match text {
        "" => Json::Null,
        "true" | "false" => Json::Bool(text == "true"),
        _ if is_number() => Json::number(text).into_owned(),
        _ => Json::Text(text.to_owned().into()),
    }
}

pub(crate) fn record<'a>(
    names: &'a [String],
    values: impl Iterator<Item = Json<'static>>,
) -> Json<'a> {
    Json::Map(
        names
            .iter()
            .zip(values)
            .map(|(name, value)| (Cow::from(name.as_str()), value))
            .collect(),
    )
}
