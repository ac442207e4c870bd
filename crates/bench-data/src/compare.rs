//! Rows in any order, each matched exactly once.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use num_rational::BigRational;
use unicode_normalization::UnicodeNormalization;

use crate::Rows;
use crate::value::Value;

/// Comparisons spent on rows that sorting did not pair. Past it, they count as different.
const SEARCH_BUDGET: usize = 100_000;
pub(crate) const SHOWN_CHARS: usize = 200;

/// The first row on each side that has no partner.
#[derive(Debug, PartialEq)]
pub struct Difference {
    pub expected: Option<String>,
    pub found: Option<String>,
    pub cause: Option<String>,
    pub expected_rows: usize,
    pub found_rows: usize,
}

struct Row {
    /// The columns of text first, since they are never only near.
    values: Vec<(usize, Value)>,
    line: usize,
}

/// `None` if the two are the same answer.
pub fn compare(mut expected: Rows, mut found: Rows, tolerance: &BigRational) -> Option<Difference> {
    found.take_header(expected.names.as_deref().unwrap_or_default());
    expected.take_header(found.names.as_deref().unwrap_or_default());
    align_columns(&expected, &mut found);
    if expected.rows == found.rows {
        return None;
    }
    let is_near = |a: &Row, b: &Row| {
        a.values.len() == b.values.len()
            && a.values
                .iter()
                .zip(&b.values)
                .all(|(a, b)| a.0 == b.0 && a.1.is_near(&b.1, tolerance))
    };
    let (mut wanted, mut given) = (
        sorted(&expected).into_iter().peekable(),
        sorted(&found).into_iter().peekable(),
    );
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    while let Some((a, b)) = wanted.peek().zip(given.peek()) {
        if is_near(a, b) {
            wanted.next();
            given.next();
        } else if a.values < b.values {
            missing.extend(wanted.next());
        } else {
            extra.extend(given.next());
        }
    }
    missing.extend(wanted);
    extra.extend(given);

    // Numbers that are near but not equal can put the two sides in different orders.
    let mut budget = SEARCH_BUDGET;
    missing.retain(|row| {
        let partner = extra
            .iter()
            .take(budget)
            .position(|other| is_near(row, other));
        budget = budget.saturating_sub(partner.map_or(extra.len(), |at| at + 1));
        partner.map(|at| extra.swap_remove(at)).is_none()
    });
    let (expected_rows, found_rows) = (expected.rows.len(), found.rows.len());
    let first = |rows: &[Row]| rows.iter().map(|row| row.line).min();
    let (lacking, added) = (
        first(&missing).map(|line| &expected.rows[line]),
        first(&extra).map(|line| &found.rows[line]),
    );
    let partners = || {
        extra
            .iter()
            .take(SEARCH_BUDGET)
            .map(|row| &found.rows[row.line][..])
    };
    let cause =
        lacking.and_then(|lacking| likely_cause(lacking, found.rows.first()?.len(), partners));
    let [expected, found] =
        [lacking, added].map(|row| Some(row?.join(",").chars().take(SHOWN_CHARS).collect()));
    (expected.is_some() || found.is_some()).then_some(Difference {
        expected,
        found,
        cause,
        expected_rows,
        found_rows,
    })
}

/// How a saved file can look right and not be. Each may also be a true difference, so none is forgiven.
fn likely_cause<'r, I: Iterator<Item = &'r [String]>>(
    lacking: &[String],
    width: usize,
    partners: impl Fn() -> I,
) -> Option<String> {
    let is_alike = |simplified: fn(&String) -> String| {
        let values = |row: &[String]| {
            row.iter()
                .map(|field| Value::of(&simplified(field)))
                .collect::<Vec<_>>()
        };
        let lacking = values(lacking);
        partners().any(|row| values(row) == lacking)
    };
    Some(match lacking.len() {
        _ if lacking.iter().all(String::is_empty) => {
            "an empty row is a row of nulls; remove it if it is only a gap".into()
        }
        fields if fields != width && lacking.iter().any(|field| field.contains(';')) => {
            "semicolons separate fields only under a header; save the expected rows with commas"
                .into()
        }
        fields if fields != width => format!(
            "the fields number {fields} there and {width} in the answer; a title, a note or an extra column counts as data"
        ),
        _ if is_alike(|field| field.split_whitespace().collect()) => {
            "they differ only in white space".into()
        }
        _ if is_alike(|field| field.nfc().collect()) => {
            "they differ only in how Unicode composes an accent (NFC or NFD)".into()
        }
        _ => return None,
    })
}

/// Columns go by name if both sides have the same distinct names, and otherwise by position.
fn align_columns(expected: &Rows, found: &mut Rows) {
    let Some((wanted, given)) = expected
        .names
        .as_ref()
        .zip(found.names.as_ref())
        .filter(|(a, b)| a != b && a.len() == b.len())
    else {
        return;
    };
    // Columns that have a name in common go by it, and the rest by their order.
    let mut unused: BTreeSet<usize> = (0..given.len()).collect();
    let places: HashMap<_, _> = given
        .iter()
        .enumerate()
        .rev()
        .map(|(place, name)| (name, place))
        .collect();
    let by_name: Vec<_> = wanted
        .iter()
        .map(|name| unused.take(places.get(name)?))
        .collect();
    let order: Vec<_> = by_name
        .into_iter()
        .filter_map(|place| place.or_else(|| unused.pop_first()))
        .collect();
    for row in found.rows.iter_mut().filter(|row| row.len() == order.len()) {
        *row = order
            .iter()
            .map(|&column| std::mem::take(&mut row[column]))
            .collect();
    }
}

fn sorted(table: &Rows) -> Vec<Row> {
    let row = |(line, fields): (usize, &Vec<String>)| {
        let mut values: Vec<_> = fields
            .iter()
            .map(|field| Value::of(field))
            .enumerate()
            .collect();
        values.sort_by_key(|(_, value)| value.is_number());
        Row { values, line }
    };
    let mut rows: Vec<_> = table.rows.iter().enumerate().map(row).collect();
    rows.sort_by(|a, b| a.values.cmp(&b.values));
    rows
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.expected, &self.found) {
            (Some(expected), Some(found)) => write!(
                formatter,
                "it lacks the row `{expected}`, and has `{found}`"
            )?,
            (Some(expected), None) => write!(formatter, "it lacks the row `{expected}`")?,
            (None, found) => write!(
                formatter,
                "it has the extra row `{}`",
                found.as_deref().unwrap_or_default()
            )?,
        }
        if self.expected_rows != self.found_rows {
            write!(
                formatter,
                " ({} rows, not {})",
                self.found_rows, self.expected_rows
            )?;
        }
        self.cause
            .iter()
            .try_for_each(|cause| write!(formatter, "; {cause}"))
    }
}
