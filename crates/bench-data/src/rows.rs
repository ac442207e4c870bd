//! CSV, TSV and JSON Lines, as engines print them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::compare::SHOWN_CHARS;
use crate::value::Value;

/// A first row of these is data, however much it looks like a header.
const NOT_NAMES: [&str; 10] = [
    "", "null", "none", "nan", "n/a", "na", "inf", "infinity", "true", "false",
];

#[derive(Debug, thiserror::Error)]
pub enum RowsError {
    #[error("it is not UTF-8")]
    Encoding,
    #[error("it is not CSV: {0}")]
    Csv(#[from] csv::Error),
    #[error("line {0} is not a row of JSON like the first")]
    Json(usize),
}

pub struct Rows {
    /// The columns' names in lower case, where they are known.
    pub(crate) names: Option<Vec<String>>,
    /// The names were a first row that only looked like a header.
    is_guess: bool,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Rows {
    /// A first row is a header if it is `columns`, or if it is names above a column of numbers.
    pub fn parse(bytes: &[u8], columns: &[String]) -> Result<Self, RowsError> {
        let text = str::from_utf8(bytes)
            .map_err(|_| RowsError::Encoding)?
            .trim_start_matches('\u{feff}');
        let first = text
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default();
        if first.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<&RawValue>(first).is_ok()
        {
            return json_lines(text);
        }
        let columns = lower_case(columns);
        // A spreadsheet's own way to say it.
        if let Some(&[delimiter]) = first.strip_prefix("sep=").map(str::as_bytes) {
            return Self::delimited(
                text.split_once('\n').map_or("", |(_, rest)| rest),
                delimiter,
                &columns,
            );
        }
        // Without a header to show it, a semicolon may be part of the only field.
        let by_semicolons = (first.contains(';') && !first.contains([',', '\t']))
            .then(|| Self::delimited(text, b';', &columns))
            .transpose()?;
        match by_semicolons.filter(|table| table.names.is_some()) {
            Some(table) => Ok(table),
            None => Self::delimited(
                text,
                if first.contains('\t') { b'\t' } else { b',' },
                &columns,
            ),
        }
    }

    fn delimited(text: &str, delimiter: u8, columns: &[String]) -> Result<Self, RowsError> {
        let mut table = Self {
            names: None,
            is_guess: false,
            rows: fields(text, delimiter)?,
        };
        let is_wide = table.rows.iter().any(|row| row.len() > 1);
        table
            .rows
            .retain(|row| !is_wide || row.len() > 1 || !row[0].trim().is_empty());
        // What only the header can show to be layout: a separator that ends each line, and a space after each.
        let is_untidy = |row: &Vec<String>| {
            row.iter()
                .skip(1)
                .any(|field| field.is_empty() || field.starts_with(' '))
        };
        if table.rows.first().is_some_and(is_untidy) {
            let mut tidied = Self {
                rows: table.rows.clone(),
                names: None,
                is_guess: false,
            };
            tidied.tidy();
            if tidied.find_header(columns) {
                return Ok(tidied);
            }
        }
        table.find_header(columns);
        Ok(table)
    }

    fn tidy(&mut self) {
        let ends_empty =
            |row: &Vec<String>| row.len() > 1 && row.last().is_some_and(String::is_empty);
        let is_trailing = self.rows.iter().all(ends_empty);
        self.rows
            .iter_mut()
            .for_each(|row| row.truncate(row.len() - usize::from(is_trailing)));
        let is_spaced = self
            .rows
            .iter()
            .all(|row| row.len() > 1 && row[1..].iter().all(|field| field.starts_with(' ')));
        for field in self
            .rows
            .iter_mut()
            .flat_map(|row| &mut row[1..])
            .filter(|_| is_spaced)
        {
            field.remove(0);
        }
    }

    fn find_header(&mut self, columns: &[String]) -> bool {
        self.take_header(columns);
        if self.names.is_none() && self.starts_with_names() {
            let names = lower_case(&self.rows.remove(0));
            self.is_guess = !names.iter().all(|name| columns.contains(name));
            self.names = Some(names);
        }
        self.names.is_some()
    }

    /// A first row that was set aside as a header, and that neither `columns` nor `other` bears out.
    /// It may be data, so the rest agreeing proves nothing.
    pub fn doubtful_header(&self, other: &Self) -> Option<String> {
        let names = self.names.as_ref().filter(|_| self.is_guess)?;
        let theirs = other.names.iter().flatten().collect::<BTreeSet<_>>();
        (names.iter().collect::<BTreeSet<_>>() != theirs)
            .then(|| names.join(",").chars().take(SHOWN_CHARS).collect())
    }

    /// Takes the first row as the header if it has exactly these names, in any order.
    pub(crate) fn take_header(&mut self, names: &[String]) {
        let first = self
            .rows
            .first()
            .filter(|_| self.names.is_none())
            .map(|row| lower_case(row));
        if let Some(first) = first.filter(|first| {
            first.len() == names.len() && names.iter().all(|name| first.contains(name))
        }) {
            self.names = Some(first);
            self.rows.remove(0);
        }
    }

    fn starts_with_names(&self) -> bool {
        let Some((first, rest)) = self.rows.split_first() else {
            return false;
        };
        let is_name =
            |field: &String| !Value::of(field).is_number() && !NOT_NAMES.contains(&field.as_str());
        let is_numeric = |column: usize| {
            let mut fields = rest
                .iter()
                .filter_map(|row| row.get(column))
                .filter(|field| !field.is_empty())
                .peekable();
            fields.peek().is_some() && fields.all(|field| Value::of(field).is_number())
        };
        lower_case(first).iter().all(is_name) && (0..first.len()).any(is_numeric)
    }
}

fn lower_case(names: &[String]) -> Vec<String> {
    names
        .iter()
        .map(|name| name.trim().to_lowercase())
        .collect()
}

fn fields(text: &str, delimiter: u8) -> Result<Vec<Vec<String>>, RowsError> {
    let field = |field: &str| {
        if field == "\\N" {
            String::new()
        } else {
            field.to_owned()
        }
    };
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let (mut rows, mut record) = (Vec::new(), csv::StringRecord::new());
    loop {
        // In a single column a blank line is a null, and the reader passes over it.
        let nulls = blank_lines_at(text, reader.position().byte() as usize);
        rows.extend(std::iter::repeat_n(vec![String::new()], nulls));
        if !reader.read_record(&mut record)? {
            return Ok(rows);
        }
        rows.push(record.iter().map(field).collect());
    }
}

fn blank_lines_at(text: &str, start: usize) -> usize {
    let (before, rest) = text.split_at(start);
    // The reader stops between the two bytes of a CRLF.
    let rest = if before.ends_with('\r') {
        rest.strip_prefix('\n').unwrap_or(rest)
    } else {
        rest
    };
    let ends = rest.bytes().take_while(|byte| b"\r\n".contains(byte));
    ends.filter(|&byte| byte == b'\n').count()
}

/// Numbers keep their text, so none is rounded on the way.
fn json_lines(text: &str) -> Result<Rows, RowsError> {
    let field = |raw: &RawValue| {
        serde_json::from_str::<Option<String>>(raw.get())
            .map_or_else(|_| raw.get().into(), Option::unwrap_or_default)
    };
    let (mut keys, mut rows) = (None::<Vec<String>>, Vec::new());
    for (line, number) in text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
    {
        let row = match serde_json::from_str::<IndexMap<String, &RawValue>>(line) {
            Ok(object) => {
                let keys = keys.get_or_insert_with(|| object.keys().cloned().collect());
                keys.iter()
                    .map(|key| object.get(key).copied())
                    .collect::<Option<Vec<_>>>()
                    .filter(|row| row.len() == object.len())
            }
            Err(_) => serde_json::from_str(line).ok(),
        };
        rows.push(
            row.ok_or(RowsError::Json(number))?
                .into_iter()
                .map(field)
                .collect(),
        );
    }
    Ok(Rows {
        names: keys.as_deref().map(lower_case),
        is_guess: false,
        rows,
    })
}
