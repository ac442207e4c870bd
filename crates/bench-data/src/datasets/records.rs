//! One record of each data set. Each has a unique `id`, which tasks refer to it by.

use std::sync::LazyLock;

use super::words::*;
use crate::chance::Chance;
use crate::{Fields, Json};

type Value = Json<'static>;

fn fields<const N: usize>(fields: [(&'static str, Value); N]) -> Fields<'static> {
    fields.map(|(key, value)| (key.into(), value)).into()
}

fn map<const N: usize>(entries: [(&'static str, Value); N]) -> Value {
    Json::Map(fields(entries))
}

fn id(index: u64) -> (&'static str, Value) {
    ("id", Json::Unsigned(index + 1))
}

fn text(text: String) -> Value {
    Json::Text(text.into())
}

impl Chance {
    fn word(&mut self, words: &[&'static str]) -> &'static str {
        self.among(words).copied().unwrap_or_default()
    }

    fn one_of(&mut self, words: &[&'static str]) -> Value {
        Json::Text(self.word(words).into())
    }

    fn count(&mut self, least: u64, most: u64) -> Value {
        Json::Unsigned(self.between(least, most))
    }

    /// With two decimals.
    fn amount(&mut self, most: u64) -> Value {
        Json::Float(self.between(1, most * 100) as f64 / 100.0)
    }

    fn flag(&mut self) -> Value {
        Json::Bool(self.percent(70))
    }

    fn joined(&mut self, words: &[&'static str], least: u64, most: u64, between: &str) -> String {
        (0..self.between(least, most))
            .map(|_| self.word(words))
            .collect::<Vec<_>>()
            .join(between)
    }

    fn name(&mut self) -> String {
        capitalised(self.joined(SYLLABLES, 2, 3, ""))
    }

    fn sentence(&mut self) -> String {
        capitalised(self.joined(PROSE, 5, 18, " ")) + "."
    }
}

fn capitalised(mut text: String) -> String {
    text[..1].make_ascii_uppercase();
    text
}

/// Every month has 28 days here.
fn time(seconds: u64) -> Value {
    let (day, second) = (seconds / 86_400, seconds % 86_400);
    let (year, month, day) = (2024 + day / 336, day / 28 % 12 + 1, day % 28 + 1);
    text(format!(
        "{year}-{month:02}-{day:02}T{:02}:{:02}:{:02}Z",
        second / 3600,
        second / 60 % 60,
        second % 60
    ))
}

pub fn user(chance: &mut Chance, index: u64) -> Value {
    let (first, last) = (chance.name(), chance.name());
    map([
        id(index),
        ("name", text(format!("{first} {last}"))),
        (
            "email",
            text(format!("{}{index}@example.org", first.to_lowercase())),
        ),
        ("age", chance.count(18, 90)),
        ("role", chance.one_of(ROLES)),
        ("country", chance.one_of(COUNTRIES)),
        ("active", chance.flag()),
        ("balance", chance.amount(10_000)),
    ])
}

pub fn order(chance: &mut Chance, index: u64) -> Value {
    let item = |chance: &mut Chance| {
        map([
            ("sku", text(format!("SKU-{:05}", chance.below(20_000)))),
            ("quantity", chance.count(1, 9)),
            ("price", chance.amount(300)),
        ])
    };
    let address = map([
        ("city", text(chance.name())),
        ("country", chance.one_of(COUNTRIES)),
    ]);
    map([
        id(index),
        ("placed", time(index * 97 + chance.below(97))),
        ("status", chance.one_of(STATUSES)),
        (
            "customer",
            map([("name", text(chance.name())), ("address", address)]),
        ),
        (
            "items",
            Json::List((0..chance.between(1, 5)).map(|_| item(chance)).collect()),
        ),
        ("shipping", chance.amount(40)),
    ])
}

pub fn event(chance: &mut Chance, index: u64) -> Value {
    let mut event = fields([
        id(index),
        ("type", chance.one_of(EVENTS)),
        ("session", chance.count(1, 99_999)),
    ]);
    for (place, &key) in EVENT_KEYS.iter().enumerate() {
        if chance.percent(20) {
            event.push((
                key.into(),
                if place < 8 {
                    chance.one_of(PROSE)
                } else {
                    chance.count(0, 5_000)
                },
            ));
        }
    }
    Json::Map(event)
}

pub fn identifiers(chance: &mut Chance, index: u64) -> Value {
    let hex = format!("{:016x}{:016x}", chance.bits(), chance.bits());
    let uuid = format!(
        "{}-{}-4{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..]
    );
    let letter =
        |chance: &mut Chance| char::from(b"aA"[chance.below(2) as usize] + chance.below(26) as u8);
    map([
        id(index),
        ("uuid", text(uuid)),
        (
            "digest",
            text(format!("sha:{:016x}{:016x}", chance.bits(), chance.bits())),
        ),
        ("slug", text((0..20).map(|_| letter(chance)).collect())),
        ("size", chance.count(0, 1 << 30)),
    ])
}

pub fn log(chance: &mut Chance, index: u64) -> Value {
    map([
        id(index),
        ("time", time(index / 8)),
        ("level", chance.one_of(LEVELS)),
        ("service", chance.one_of(SERVICES)),
        ("message", chance.one_of(MESSAGES)),
        ("elapsed_ms", chance.count(1, 900)),
    ])
}

pub fn unicode(chance: &mut Chance, index: u64) -> Value {
    map([
        id(index),
        ("title", chance.one_of(PHRASES)),
        ("body", text(chance.joined(PHRASES, 2, 6, " "))),
        ("votes", chance.count(0, 9_999)),
    ])
}

pub fn numbers(chance: &mut Chance, index: u64) -> Value {
    const EDGES: [Value; 8] = [
        Json::Unsigned(u64::MAX),
        Json::Negative(i64::MIN),
        Json::Unsigned((1 << 53) + 1),
        Json::Unsigned(0),
        Json::Float(-0.0),
        Json::Float(5e-324),
        Json::Float(f64::MAX),
        Json::Float(0.1 + 0.2),
    ];
    // Any sign and fraction, times 2⁻¹⁰⁰ to 2⁶⁰.
    let any_float =
        f64::from_bits(chance.bits() & !(0x7ff << 52) | chance.between(923, 1083) << 52);
    map([
        id(index),
        ("small", (chance.below(2_001) as i64 - 1_000).into()),
        ("signed", (chance.bits() as i64).into()),
        ("unsigned", Json::Unsigned(chance.bits())),
        ("price", chance.amount(1_000)),
        ("whole_float", Json::Float(chance.below(1_000) as f64)),
        ("any_float", Json::Float(any_float)),
        ("edge", EDGES[(index % 8) as usize].clone()),
    ])
}

pub fn mixed(chance: &mut Chance, index: u64) -> Value {
    let (kind, value) = match index % 6 {
        0 => ("lookalike", chance.one_of(LOOKALIKES)),
        1 => ("integer", chance.count(0, 999)),
        2 => ("float", chance.amount(999)),
        3 => ("boolean", chance.flag()),
        4 => ("text", chance.one_of(PROSE)),
        _ => ("nothing", Json::Null),
    };
    map([
        id(index),
        ("kind", Json::Text(kind.into())),
        ("value", value),
        ("weight", chance.count(1, 5_000)),
    ])
}

pub fn wide(chance: &mut Chance, index: u64) -> Value {
    static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
        (1..=40)
            .map(|column| format!("column_{column:02}"))
            .collect()
    });
    let columns = KEYS.iter().enumerate().map(|(place, key)| {
        let value = match place % 4 {
            0 => chance.count(0, 99_999),
            1 => chance.amount(1_000),
            2 => chance.one_of(PROSE),
            _ => chance.flag(),
        };
        (key.as_str().into(), value)
    });
    Json::Map(fields([id(index)]).into_iter().chain(columns).collect())
}

pub fn deep(chance: &mut Chance, index: u64) -> Value {
    // The record and its leaf are two of the levels.
    let depth = 4 + index % 13;
    let leaf = map([
        ("label", text(chance.name())),
        ("value", chance.count(0, 9_999)),
    ]);
    let tree = (2..depth).fold(leaf, |inner, _| match chance.percent(25) {
        true => Json::List(vec![inner]),
        false => map([("rank", chance.count(0, 99)), ("child", inner)]),
    });
    map([
        id(index),
        ("depth", Json::Unsigned(depth)),
        ("score", chance.count(0, 9_999)),
        ("tree", tree),
    ])
}

pub fn empty(chance: &mut Chance, index: u64) -> Value {
    let mut record = fields([id(index), ("score", chance.count(0, 9_999))]);
    for &key in AWKWARD_KEYS {
        let value = match chance.below(8) {
            0 => Json::Null,
            1 => Json::Text("".into()),
            2 => Json::Text(" ".into()),
            3 => Json::List(Vec::new()),
            4 => Json::Map(Vec::new()),
            5 => chance.one_of(PROSE),
            _ => continue,
        };
        record.push((key.into(), value));
    }
    Json::Map(record)
}

pub fn article(chance: &mut Chance, index: u64) -> Value {
    let paragraph = |chance: &mut Chance| {
        (0..chance.between(3, 7))
            .map(|_| chance.sentence())
            .collect::<Vec<_>>()
            .join(" ")
    };
    map([
        id(index),
        ("title", text(capitalised(chance.joined(PROSE, 3, 6, " ")))),
        ("country", chance.one_of(COUNTRIES)),
        ("views", chance.count(0, 99_999)),
        (
            "body",
            text(
                (0..chance.between(2, 6))
                    .map(|_| paragraph(chance))
                    .collect::<Vec<_>>()
                    .join("\n\n"),
            ),
        ),
    ])
}
