//! Google Benchmark. The user gives the build and the program.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use bench_format::IndexMap;
use bench_format::decimal::Decimal;
use bench_format::run::{ALLOCATIONS, THROUGHPUT, Timing};
use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::harness::{
    Call, Error, Harness, Host, Listing, Pace, Pilot, Program, Programs, loosely,
};
use crate::results::{Measurement, Outcome, Results};

/// Each repetition is a sample.
const PACES: [&str; 3] = [
    "--benchmark_repetitions=10 --benchmark_min_time=0.001",
    "--benchmark_repetitions=1 --benchmark_min_time=0.01",
    "--benchmark_repetitions=1 --benchmark_min_time=0.4",
];
const REPEATED: Pace = 0;
const ONCE: Pace = 1;
const LONG: Pace = 2;
const MOST_NS_FOR_REPEATS: f64 = 4e6;
const MOST_CPU_FOR_REPEATS: Duration = Duration::from_millis(60);

/// Without it, a first iteration that sets something up decides how many all repetitions get.
const WARM_UP: &str = "--benchmark_min_warmup_time";
const RESULTS: &str = "results.json";

pub(crate) struct Google;

#[derive(Deserialize)]
struct Document {
    benchmarks: Vec<Row>,
}

/// One repetition, or an aggregate of several.
#[derive(Deserialize)]
struct Row {
    run_name: String,
    family_index: Option<u64>,
    per_family_instance_index: Option<u64>,
    aggregate_name: Option<String>,
    #[serde(default)]
    skipped: bool,
    error_message: Option<String>,
    #[serde(default)]
    iterations: u64,
    real_time: Option<Box<RawValue>>,
    time_unit: Option<String>,
    bytes_per_second: Option<Box<RawValue>>,
    items_per_second: Option<Box<RawValue>>,
    allocs_per_iter: Option<Box<RawValue>>,
}

impl Harness for Google {
    fn programs(&self, host: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error> {
        let call = Call::of(line.expect("the plan demands a command"));
        let is_old = !host.run(&call.with(["--help"]))?.stdout.contains(WARM_UP);
        Ok(Programs::only(Program {
            call,
            is_old,
            ..Program::default()
        }))
    }

    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error> {
        let ended = program
            .call
            .with(["--benchmark_list_tests=true"])
            .require(host, Error::List)?;
        // What the program prints in any case is no name.
        let other = host
            .run(
                &program
                    .call
                    .with(["--benchmark_list_tests=true", "--benchmark_filter=^$"]),
            )?
            .stdout;
        let names = ended
            .stdout
            .lines()
            .filter(|name| other.lines().all(|line| line != *name));
        Ok(Listing {
            names: numbered(names),
            start_up: ended.cpu,
        })
    }

    fn pace(&self, _: &Program, pilot: &mut Pilot) -> Result<Pace, Error> {
        let trial = pilot(ONCE, None)?;
        let are_quick = trial
            .measurements()
            .all(|(_, found)| found.nanoseconds() <= MOST_NS_FOR_REPEATS);
        Ok(if are_quick && trial.cpu <= MOST_CPU_FOR_REPEATS {
            REPEATED
        } else {
            ONCE
        })
    }

    fn long_pace(&self, _: Pace) -> Option<Pace> {
        Some(LONG)
    }

    fn call(
        &self,
        program: &Program,
        names: &[&str],
        pace: Pace,
        scratch: &Path,
    ) -> io::Result<Call> {
        let unnumbered = names
            .iter()
            .filter_map(|name| Some(name.rsplit_once(" #")?.0));
        let patterns: Vec<_> = names
            .iter()
            .copied()
            .chain(unnumbered)
            .map(loosely)
            .collect();
        let own = [
            format!("--benchmark_filter=^({})$", patterns.join("|")),
            format!("--benchmark_out={}", scratch.join(RESULTS).display()),
        ];
        let call = program.call.with(own).with([
            "--benchmark_out_format=json",
            "--benchmark_report_aggregates_only=false",
        ]);
        Ok(call
            .with(PACES[pace].split(' '))
            .with((!program.is_old).then(|| format!("{WARM_UP}=0.001"))))
    }

    fn read(&self, _: &[&str], _: &str, scratch: &Path) -> Result<Results, String> {
        let text = fs::read_to_string(scratch.join(RESULTS))
            .map_err(|error| format!("Google Benchmark wrote no results: {error}"))?;
        let not_json = Regex::new(r"(?m): -?(NaN|Infinity|nan|inf)(,?)$").expect("it is a regex");
        let document: Document = serde_json::from_str(&not_json.replace_all(&text, ": null$2"))
            .map_err(|error| format!("Google Benchmark's results: {error}"))?;
        let mut benchmarks = IndexMap::<_, Vec<_>>::new();
        // A family's complexity is no benchmark.
        for row in document
            .benchmarks
            .iter()
            .filter(|row| !matches!(row.aggregate_name.as_deref(), Some("BigO" | "RMS")))
        {
            benchmarks
                .entry((
                    row.family_index,
                    row.per_family_instance_index,
                    row.run_name.as_str(),
                ))
                .or_default()
                .push(row);
        }
        benchmarks.sort_keys();
        let names = numbered(benchmarks.keys().map(|(.., name)| *name));
        Ok(names
            .into_iter()
            .zip(benchmarks.values().map(|rows| outcome(rows)))
            .collect())
    }
}

/// Two benchmarks may have one name.
fn numbered<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let mut counts = HashMap::<_, u32>::new();
    let number = |name| match *counts
        .entry(name)
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => String::from(name),
        count => format!("{name} #{count}"),
    };
    names.map(number).collect()
}

fn outcome(rows: &[&Row]) -> Outcome {
    match rows.iter().find_map(|row| row.error_message.as_ref()) {
        Some(message) => Outcome::Failed(message.clone()),
        None if rows.iter().any(|row| row.skipped) => Outcome::Skipped,
        None => measurement(rows).into(),
    }
}

fn measurement(rows: &[&Row]) -> Result<Measurement, String> {
    let aggregate = |name: Option<&'static str>| {
        rows.iter()
            .copied()
            .filter(move |row| row.aggregate_name.as_deref() == name)
    };
    let mut counted: Vec<_> = aggregate(None).collect();
    let mut measurement = if counted.is_empty() {
        // The benchmark says `ReportAggregatesOnly`.
        let time = |name| {
            let (number, unit) = aggregate(Some(name)).next()?.time();
            Some(Decimal::in_base_unit(number, unit).ok()?.0)
        };
        let (median, mean) = time("median")
            .zip(time("mean"))
            .ok_or("Google Benchmark gave no time")?;
        counted.extend(aggregate(Some("mean")));
        Measurement::new(Timing::Summary { median, mean }, "ns")
    } else {
        Measurement::of_iterations(
            counted
                .iter()
                .map(|row| (row.iterations, row.time().0, row.time().1)),
        )?
    };
    for row in counted {
        let bytes = row
            .bytes_per_second
            .as_ref()
            .map(|rate| (THROUGHPUT, rate, "B/s"));
        let items = row
            .items_per_second
            .as_ref()
            .map(|rate| (THROUGHPUT, rate, "1/s"));
        let allocations = row
            .allocs_per_iter
            .as_ref()
            .map(|count| (ALLOCATIONS, count, ""));
        for (name, number, unit) in bytes.or(items).into_iter().chain(allocations) {
            // A time of zero has a rate past any limit.
            measurement.metrics.add(name, number.get(), unit).ok();
        }
    }
    Ok(measurement)
}

impl Row {
    fn time(&self) -> (&str, &str) {
        (
            self.real_time.as_ref().map_or("", |time| time.get()),
            self.time_unit.as_deref().unwrap_or("ns"),
        )
    }
}
