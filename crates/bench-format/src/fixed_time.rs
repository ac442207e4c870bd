//! Programs that run for a fixed time, however fast the code under test is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FixedTime {
    Criterion,
    Divan,
    Go,
    PytestBenchmark,
    GoogleBenchmark,
    /// It names benchmarks on the report channel.
    Own,
    /// Whichever harness that starts.
    CargoBench,
    /// A load tool, or a harness that we cannot read.
    Other,
}

impl FixedTime {
    /// What the words of a command line, or of a script, show.
    pub fn of_words<'w>(texts: impl IntoIterator<Item = &'w str>) -> Option<Self> {
        let words = texts
            .into_iter()
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "=;&|()<>'\"".contains(c)));
        let words: Vec<_> = words
            .filter(|word| !word.is_empty() && !word.starts_with('+'))
            .collect();
        let is_program = |word: &str, name: &str| word.rsplit('/').next() == Some(name);
        let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
        let starts = |program: &str, command: &str| {
            words
                .windows(2)
                .any(|pair| is_program(pair[0], program) && pair[1] == command)
        };
        if has(&["-test.bench", "--test.bench"])
            || (starts("go", "test") && has(&["-bench", "--bench"]))
        {
            Some(Self::Go)
        } else if has(&[
            "--benchmark-only",
            "--benchmark-enable",
            "--benchmark-json",
            "--benchmark-max-time",
        ]) {
            Some(Self::PytestBenchmark)
        } else if words.iter().any(|word| word.starts_with("--benchmark_")) {
            Some(Self::GoogleBenchmark)
        } else if has(&["--measurement-time"]) {
            Some(Self::Criterion)
        } else if (starts("cargo", "bench") && !has(&["--no-run", "--test", "--list"]))
            || starts("cargo", "criterion")
            || (has(&["--bench"]) && words.iter().any(|word| word.contains("/deps/")))
        {
            Some(Self::CargoBench)
        } else {
            words
                .first()
                .is_some_and(|word| is_program(word, "wrk"))
                .then_some(Self::Other)
        }
    }
}
