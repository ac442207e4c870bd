//! The parts that all the specs of `bench` share.

use bench_format::draft::quoted;
use bench_format::number::{Quantity, Unit};

pub fn header(name: &str) -> String {
    format!(
        "version = 1\nname = {}\n\n[host]\nallow_unknown_kind = true\n",
        quoted(name)
    )
}

/// A `ratio` gate.
pub struct NoSlower<'a> {
    pub id: &'a str,
    pub metric: &'a str,
    pub subject: &'a str,
    pub baseline: &'a str,
    pub at_most: &'a Quantity,
}

impl NoSlower<'_> {
    pub fn table(&self) -> String {
        let [id, metric, subject, baseline] =
            [self.id, self.metric, self.subject, self.baseline].map(quoted);
        format!(
            "\n[[gate]]\nid = {id}\nkind = \"ratio\"\nmetric = {metric}\nsubject = {subject}\nbaseline = {baseline}\nat_most = {}\n",
            quoted(&self.at_most.text)
        )
    }
}

pub fn parse_ratio(text: &str) -> Result<Quantity, &'static str> {
    let ratio = text
        .parse::<Quantity>()
        .ok()
        .filter(|ratio| ratio.unit == Unit::None);
    ratio.ok_or("give a ratio, such as 1.05 for at most 5% slower")
}
