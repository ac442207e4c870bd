//! How a harness is recognised: in a project's sources, and in what a command prints.

use bench_format::fixed_time::FixedTime;
use bench_format::plan::harness::Kind;
use regex::Regex;

pub struct Sources {
    pub kind: Kind,
    /// Globs, for git.
    pub files: &'static [&'static str],
    /// Extended regexes, all of which one file matches.
    pub patterns: &'static [&'static str],
    /// Its tool starts only in or under a folder that has one of these, if any are given.
    pub manifests: &'static [&'static str],
}

pub const IN_SOURCES: [Sources; 5] = [
    Sources {
        kind: Kind::Criterion,
        files: &["*.rs"],
        patterns: &[
            r"^[[:space:]]*((criterion::)?criterion_(main|group)!|use criterion|extern crate criterion)",
        ],
        manifests: &["Cargo.toml"],
    },
    Sources {
        kind: Kind::Divan,
        files: &["*.rs"],
        patterns: &[
            r"^[[:space:]]*(#\[divan::bench|use divan|(fn main\(\) *\{ *)?divan::(main|Divan))",
        ],
        manifests: &["Cargo.toml"],
    },
    Sources {
        kind: Kind::Go,
        files: &["*_test.go"],
        patterns: &["^func Benchmark"],
        manifests: &["go.mod", "go.work"],
    },
    Sources {
        kind: Kind::PytestBenchmark,
        files: &["*.py"],
        patterns: &[
            r"def (test|bench)",
            r"(def [[:alnum:]_]+\((.*[ ,])?|^[[:space:]]+)[[:alnum:]_]*benchmark *[,:)]",
            r"benchmark(\.pedantic)?\(|@benchmark",
        ],
        manifests: &[],
    },
    Sources {
        kind: Kind::GoogleBenchmark,
        files: &["*.cc", "*.cpp", "*.cxx"],
        patterns: &["benchmark/benchmark.h"],
        manifests: &[],
    },
];

/// Each regex follows a piece of text that it holds, so that most commands are spared its compiling.
const IN_OUTPUT: [(&str, &str, FixedTime); 16] = [
    (
        "time: ",
        r"time: +\[[0-9.]+ \S+ [0-9.]+ \S+ [0-9.]+ \S+\]",
        FixedTime::Criterion,
    ),
    (
        ": Warming up for ",
        "Benchmarking .*: Warming up for ",
        FixedTime::Criterion,
    ),
    (
        "│ slowest",
        "fastest +│ slowest +│ median",
        FixedTime::Divan,
    ),
    (
        "Timer precision: ",
        "(?m)^Timer precision: [0-9]",
        FixedTime::Divan,
    ),
    (" ns/op", r"[0-9]\s+[0-9.]+ ns/op", FixedTime::Go),
    (
        "Name (time in ",
        r"Name \(time in [num]?s\)",
        FixedTime::PytestBenchmark,
    ),
    (
        " Iterations",
        "Benchmark +Time +CPU +Iterations",
        FixedTime::GoogleBenchmark,
    ),
    (
        "real_time",
        r#"name,iterations,real_time|"real_time": "#,
        FixedTime::GoogleBenchmark,
    ),
    (
        "Run on (",
        r"(?m)^Run on \([0-9]+ X [0-9.]+ MHz",
        FixedTime::GoogleBenchmark,
    ),
    ("/iter", r"bench: +[0-9,.]+ \S+/iter", FixedTime::CargoBench),
    // wrk and its kin, pgbench, hyperfine, Python's timeit, JMH, and Benchmark.js.
    (
        " test @ ",
        "(?m)^Running [0-9]+[smh] test @ ",
        FixedTime::Other,
    ),
    (
        "\nduration: ",
        "(?ms)^transaction type: .*^duration: [0-9]+ s$",
        FixedTime::Other,
    ),
    ("(mean ± σ)", r"Time \(mean ± σ\):", FixedTime::Other),
    (
        ", best of ",
        "[0-9] loops?, best of [0-9]",
        FixedTime::Other,
    ),
    ("# JMH version", "(?m)^# JMH version", FixedTime::Other),
    (
        " ops/sec ±",
        r"ops/sec ±[0-9.]+% \([0-9]+ runs? sampled\)",
        FixedTime::Other,
    ),
];

pub fn in_output(printed: &str) -> Option<FixedTime> {
    let mut signs = IN_OUTPUT
        .into_iter()
        .filter(|(piece, ..)| printed.contains(piece));
    let sign = signs.find(|(_, pattern, _)| {
        Regex::new(pattern)
            .expect("it is a regex")
            .is_match(printed)
    });
    sign.map(|(.., program)| program)
}

/// The line in which a load tool, which still exits 0, says that requests failed. Errors are quick to serve.
pub fn failed_requests(printed: &str) -> Option<&str> {
    const COMPLAINTS: [&str; 5] = [
        "Non-2xx or 3xx responses:",
        "Socket errors:",
        "Non-2xx responses:",
        "Failed requests:",
        "number of failed transactions:",
    ];
    printed.lines().map(str::trim).find(|line| {
        let counts = COMPLAINTS
            .iter()
            .find_map(|complaint| line.strip_prefix(complaint));
        counts.is_some_and(|counts| counts.contains(|c: char| ('1'..='9').contains(&c)))
            || line.starts_with("Error from server:")
    })
}
