//! The seven kinds of task.

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::Json;
use crate::chance::Chance;
use crate::round_trip::step;

/// A task that a sample seldom allows is given up after this many draws.
const DRAWS: usize = 200;
const MOST_HITS: usize = 12;
const MOST_FIELDS: usize = 200;

pub struct Task {
    pub kind: &'static str,
    pub question: String,
    pub answer: Answer,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    One(Json<'static>),
    /// Within 0.5%.
    About(f64),
    InAnyOrder(Vec<Json<'static>>),
    InOrder(Vec<Json<'static>>),
}

struct Sample<'s, 'a> {
    records: &'s [Json<'a>],
    key: &'s str,
    /// Other than the key.
    fields: Vec<&'s str>,
    /// Those that are a number in every record.
    numeric: Vec<&'s str>,
}

type Draw = fn(&Sample, &mut Chance) -> Option<(String, Answer)>;

const KINDS: [(&str, Draw); 7] = [
    ("look-up", look_up),
    ("filter", filter),
    ("aggregate", aggregate),
    ("compare", compare),
    ("missing-value", missing_value),
    ("nested-path", nested_path),
    ("top-k", top_k),
];

impl Task {
    /// Its answer is one of two, or the null that every prompt offers.
    pub fn is_guessable(&self) -> bool {
        ["compare", "missing-value"].contains(&self.kind)
    }
}

/// `None` if no field tells the records apart.
pub(super) fn of(records: &[Json], each: usize, seed: u64) -> Option<Vec<Task>> {
    let names: IndexSet<&str> = records
        .iter()
        .flat_map(Json::fields)
        .map(|(name, _)| &**name)
        .collect();
    let mut fields: Vec<_> = names.into_iter().take(MOST_FIELDS).collect();
    let is_key = |name: &&str| {
        let values = records
            .iter()
            .filter_map(|record| record.get(name).filter(|value| is_quotable(value)));
        records.len() > 1 && values.map(bare).collect::<HashSet<_>>().len() == records.len()
    };
    let key = fields.remove(fields.iter().position(is_key)?);
    let numeric = fields
        .iter()
        .copied()
        .filter(|name| records.iter().all(|record| number(record, name).is_some()))
        .collect();
    let (sample, mut tasks) = (
        Sample {
            records,
            key,
            fields,
            numeric,
        },
        Vec::new(),
    );
    for (kind, draw) in KINDS {
        let (mut chance, mut asked) = (Chance::new(kind, seed, 0), HashSet::new());
        let draws = (0..DRAWS + each)
            .filter_map(|_| draw(&sample, &mut chance))
            .filter(|(question, _)| asked.insert(question.clone()));
        tasks.extend(draws.take(each).map(|(question, answer)| Task {
            kind,
            question,
            answer,
        }));
    }
    Some(tasks)
}

/// A scalar without its quotes.
pub(super) fn bare(value: &Json) -> String {
    if let Json::Text(text) = value {
        text.to_string()
    } else {
        value.to_string()
    }
}

/// Short, and not to be mistaken for a missing value.
fn is_quotable(value: &Json) -> bool {
    match value {
        Json::Text(text) => (1..=80).contains(&text.len()) && text.trim() == text && text != "null",
        Json::Null | Json::List(_) | Json::Map(_) => false,
        _ => true,
    }
}

/// Only those that a float holds exactly.
fn number(record: &Json, field: &str) -> Option<f64> {
    let number = match *record.get(field)? {
        Json::Unsigned(number) => number as f64,
        Json::Negative(number) => number as f64,
        Json::Float(number) => number,
        _ => return None,
    };
    (number.abs() < 1e15).then_some(number)
}

fn quoted(name: &str) -> String {
    Json::Text(name.into()).to_string()
}

impl Sample<'_, '_> {
    fn id(&self, record: &Json) -> Json<'static> {
        record
            .get(self.key)
            .map_or(Json::Null, |id| id.clone().into_owned())
    }

    fn ask_for(&self, what: &str, id: &Json, answer: &Json) -> (String, Answer) {
        (
            format!(
                "What is {what} in the record whose {} is {id}?",
                quoted(self.key)
            ),
            Answer::One(answer.clone().into_owned()),
        )
    }
}

fn look_up(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let (record, field) = (chance.among(sample.records)?, chance.among(&sample.fields)?);
    Some(sample.ask_for(
        &quoted(field),
        &sample.id(record),
        record.get(field).filter(|value| is_quotable(value))?,
    ))
}

/// It reads like a look-up. Where no value is missing, the field is one that no record has.
fn missing_value(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let record = chance.among(sample.records)?;
    let lacks = |field: &&str| record.get(field).is_none_or(|value| *value == Json::Null);
    let lacking: Vec<_> = sample.fields.iter().copied().filter(lacks).collect();
    let field = chance
        .among(&lacking)
        .copied()
        .or(Some("remarks").filter(lacks))?;
    Some(sample.ask_for(&quoted(field), &sample.id(record), &Json::Null))
}

fn nested_path(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let record = chance.among(sample.records)?;
    let (mut value, mut path, mut steps) = (record, String::new(), 0);
    while !value.is_scalar() {
        let (next_step, next) = match value {
            Json::List(items) => {
                let index = chance.below(items.len() as u64) as usize;
                (format!("[{index}]"), items.get(index)?)
            }
            _ => {
                let (key, _) = chance.among(value.fields())?;
                (step(key), value.get(key)?)
            }
        };
        (value, path, steps) = (next, path + &next_step, steps + 1);
    }
    let what = format!(
        "the value at the path {} (lists count from 0)",
        path.trim_start_matches('.')
    );
    (steps > 1 && is_quotable(value)).then(|| sample.ask_for(&what, &sample.id(record), value))
}

fn filter(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let field = chance.among(&sample.fields)?;
    let wanted = chance
        .among(sample.records)?
        .get(field)
        .filter(|value| is_quotable(value))?;
    let values = || {
        sample
            .records
            .iter()
            .filter_map(|record| Some((record, record.get(field)?)))
    };
    let hits: Vec<_> = values()
        .filter(|(_, value)| *value == wanted)
        .map(|(record, _)| sample.id(record))
        .collect();
    // Whether "42" is 42 is not what is being asked.
    let is_clear = values().all(|(_, value)| {
        value == wanted || !value.is_scalar() || !super::grade::is_same(wanted, value)
    });
    let question = format!(
        "List the {} of every record whose {} is {wanted}, as a JSON array.",
        quoted(sample.key),
        quoted(field)
    );
    (is_clear && hits.len() <= MOST_HITS).then_some((question, Answer::InAnyOrder(hits)))
}

fn aggregate(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let field = chance.among(&sample.numeric)?;
    let sum: f64 = sample
        .records
        .iter()
        .filter_map(|record| number(record, field))
        .sum();
    let (what, answer) = if chance.percent(50) {
        ("sum", sum)
    } else {
        ("mean", sum / sample.records.len() as f64)
    };
    Some((
        format!(
            "What is the {what} of {} over all the records?",
            quoted(field)
        ),
        Answer::About(answer),
    ))
}

fn compare(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let (field, one, other) = (
        chance.among(&sample.numeric)?,
        chance.among(sample.records)?,
        chance.among(sample.records)?,
    );
    let order = number(one, field)?
        .partial_cmp(&number(other, field)?)
        .filter(|order| order.is_ne())?;
    let (key, ids) = (
        quoted(sample.key),
        [one, other].map(|record| sample.id(record)),
    );
    let question = format!(
        "Of the records whose {key} is {} and {}, which has the larger {}? Give its {key}.",
        ids[0],
        ids[1],
        quoted(field)
    );
    Some((
        question,
        Answer::One(ids[usize::from(order.is_lt())].clone()),
    ))
}

fn top_k(sample: &Sample, chance: &mut Chance) -> Option<(String, Answer)> {
    let (field, count) = (
        chance.among(&sample.numeric)?,
        chance.between(2, 5) as usize,
    );
    let mut ranked: Vec<_> = sample
        .records
        .iter()
        .filter_map(|record| Some((number(record, field)?, record)))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_strict = ranked.get(..=count)?.is_sorted_by(|a, b| a.0 > b.0);
    let question = format!(
        "List the {} of the {count} records with the largest {}, the largest first, as a JSON array.",
        quoted(sample.key),
        quoted(field)
    );
    is_strict.then(|| {
        (
            question,
            Answer::InOrder(
                ranked[..count]
                    .iter()
                    .map(|(_, record)| sample.id(record))
                    .collect(),
            ),
        )
    })
}
