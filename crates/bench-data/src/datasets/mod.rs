//! Twelve seeded data sets. Golden digests freeze them: to change one, add another.

mod records;
mod words;

use crate::Json;
use crate::chance::Chance;

pub struct Dataset {
    pub name: &'static str,
    pub about: &'static str,
    /// Small, medium and large.
    pub rows: [u64; 3],
    record: fn(&mut Chance, u64) -> Json<'static>,
}

const fn dataset(
    name: &'static str,
    large: u64,
    record: fn(&mut Chance, u64) -> Json<'static>,
    about: &'static str,
) -> Dataset {
    Dataset {
        name,
        about,
        rows: [20, 10_000, large],
        record,
    }
}

pub static DATASETS: [Dataset; 12] = [
    dataset(
        "flat-users",
        1_000_000,
        records::user,
        "flat records of the usual types",
    ),
    dataset(
        "nested-orders",
        200_000,
        records::order,
        "an object and a list of objects in each record",
    ),
    dataset(
        "sparse-events",
        500_000,
        records::event,
        "most keys absent from most records",
    ),
    dataset(
        "high-cardinality",
        500_000,
        records::identifiers,
        "strings that never repeat",
    ),
    dataset(
        "repetitive-logs",
        1_000_000,
        records::log,
        "a few messages, over and over",
    ),
    dataset(
        "unicode-strings",
        200_000,
        records::unicode,
        "many scripts, emoji, quotes and control characters",
    ),
    dataset(
        "numeric-mix",
        500_000,
        records::numbers,
        "integers to the ends of i64 and u64, and floats of every size",
    ),
    dataset(
        "mixed-types",
        500_000,
        records::mixed,
        "one key with values of every type, and text that looks like them",
    ),
    dataset("wide-table", 100_000, records::wide, "41 columns"),
    dataset(
        "deep-nesting",
        100_000,
        records::deep,
        "nested 4 to 16 deep",
    ),
    dataset(
        "empty-values",
        200_000,
        records::empty,
        "nulls, empty strings, lists and objects, under awkward keys",
    ),
    dataset("long-text", 50_000, records::article, "paragraphs of prose"),
];

impl Dataset {
    pub fn named(name: &str) -> Option<&'static Self> {
        DATASETS.iter().find(|dataset| dataset.name == name)
    }

    /// It depends on nothing but the data set, the seed and the index.
    pub fn record(&self, seed: u64, index: u64) -> Json<'static> {
        (self.record)(&mut Chance::new(self.name, seed, index), index)
    }

    pub fn records(&self, seed: u64, rows: u64) -> impl Iterator<Item = Json<'static>> {
        (0..rows).map(move |index| self.record(seed, index))
    }
}
