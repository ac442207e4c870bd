//! divan. It gives only a tree for people to read, with times cut to four digits.

use std::io;
use std::path::Path;
use std::time::Duration;

use bench_format::decimal::Decimal;
use bench_format::run::{ALLOCATED_BYTES, ALLOCATIONS, THROUGHPUT, Timing};

use crate::cargo::{self, DIVAN_MARK};
use crate::harness::{
    Call, Error, Harness, Host, Listing, Pace, Pilot, Program, Programs, loosely,
};
use crate::results::{Measurement, Outcome, Results};

/// The first few milliseconds of `--min-time` go to measuring its own overhead.
const PACES: [&str; 4] = [
    "--min-time=0.02 --sample-count=100",
    // divan sizes its samples by the first iteration. If that sets something up, each sample is one tick of the clock.
    "--min-time=0.02 --sample-count=1000 --sample-size=256",
    "--min-time=0.02 --sample-count=3",
    "--min-time=0.3 --sample-count=3",
];
const MANY_SAMPLES: Pace = 0;
const FIXED_SIZE: Pace = 1;
const FEW_SAMPLES: Pace = 2;
const LONG: Pace = 3;
const LEAST_NS_IN_A_SAMPLE: f64 = 500.0;
const MOST_NS_FOR_MANY_SAMPLES: f64 = 200_000.0;
const MOST_CPU_FOR_MANY_SAMPLES: Duration = Duration::from_millis(25);

const IGNORED: &str = "(ignored)";
/// Ours, for the iterations in each sample.
const SAMPLE_SIZE: &str = "sample_size";

pub(crate) struct Divan;

impl Harness for Divan {
    fn programs(&self, host: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error> {
        cargo::programs(host, line, DIVAN_MARK)
    }

    /// Only a run shows a function's arguments and threads.
    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error> {
        let ended = program
            .call
            .with(["--bench", "--list", "--color=never"])
            .require(host, Error::List)?;
        let mut names = Vec::new();
        for function in leaves(&ended.stdout) {
            let mut variants = Vec::new();
            if host.may_want(program, &function) {
                let call = program.call.with([
                    "--test",
                    "--color=never",
                    &format!("^{}(::|$)", loosely(&function)),
                ]);
                variants = leaves(&host.run(&call)?.stdout);
                variants.retain(|name| {
                    name.strip_prefix(&function)
                        .is_some_and(|rest| rest.starts_with("::"))
                });
            }
            names.extend(if variants.is_empty() {
                vec![function]
            } else {
                variants
            });
        }
        Ok(Listing {
            names,
            start_up: ended.cpu,
        })
    }

    /// What a benchmark prints can break the tree, so a row is known only by being the only one.
    fn batch_size(&self, _: Duration) -> usize {
        1
    }

    fn pace(&self, _: &Program, pilot: &mut Pilot) -> Result<Pace, Error> {
        let trial = pilot(FEW_SAMPLES, None)?;
        let Some((
            _,
            found @ Measurement {
                timing: Some(Timing::Summary { median, .. }),
                ..
            },
        )) = trial.measurements().next()
        else {
            return Ok(FEW_SAMPLES);
        };
        let size = found
            .metrics
            .values
            .get(SAMPLE_SIZE)
            .map_or(1.0, |sizes| sizes[0].approximately());
        Ok(
            if size < 2.0 && median.approximately() < LEAST_NS_IN_A_SAMPLE {
                FIXED_SIZE
            } else if median.approximately() <= MOST_NS_FOR_MANY_SAMPLES
                && trial.cpu <= MOST_CPU_FOR_MANY_SAMPLES
            {
                MANY_SAMPLES
            } else {
                FEW_SAMPLES
            },
        )
    }

    fn long_pace(&self, pace: Pace) -> Option<Pace> {
        (pace != FIXED_SIZE).then_some(LONG)
    }

    fn call(&self, program: &Program, names: &[&str], pace: Pace, _: &Path) -> io::Result<Call> {
        let call = program
            .call
            .with([
                "--bench",
                "--color=never",
                "--bytes-format=decimal",
                "--exact",
            ])
            .with(PACES[pace].split(' '));
        // The filter knows nothing of threads. An argument may look like a count of them, so both names are given.
        Ok(
            match names[0]
                .rsplit_once("::t=")
                .filter(|(_, threads)| threads.parse::<u32>().is_ok())
            {
                Some((function, threads)) => {
                    call.with([&format!("--threads={threads}"), function, names[0]])
                }
                None => call.with([names[0]]),
            },
        )
    }

    fn read(&self, names: &[&str], stdout: &str, _: &Path) -> Result<Results, String> {
        let rows: Vec<_> = stdout.lines().filter_map(Row::of).collect();
        let mut timed = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.samples.parse::<u64>().is_ok());
        let outcome = match (timed.next(), timed.next()) {
            (Some((place, row)), None) => measurement(row, &rows[place + 1..]).into(),
            (Some(_), Some(_)) => {
                Outcome::Failed("divan ran several benchmarks of this name".into())
            }
            (None, _) if stdout.contains(IGNORED) => Outcome::Skipped,
            (None, _) => return Ok(Results::new()),
        };
        Ok([(names[0].into(), outcome)].into())
    }
}

/// The path of each leaf of a tree that has no columns.
fn leaves(tree: &str) -> Vec<String> {
    let (mut path, mut leaves, mut previous) = (Vec::new(), Vec::new(), "");
    for line in tree.lines() {
        let indented = line.trim_start_matches(['│', ' ']);
        let Some(name) = indented
            .strip_prefix("├─ ")
            .or(indented.strip_prefix("╰─ "))
        else {
            previous = line;
            continue;
        };
        let depth = 1 + (line.chars().count() - indented.chars().count()) / 3;
        // The program's name is the line above the first branch.
        if path.is_empty() {
            path.push(previous);
        } else if depth == path.len() {
            leaves.pop();
        }
        path.truncate(depth);
        path.push(name.strip_suffix(IGNORED).map_or(name, str::trim_end));
        leaves.push(path.join("::"));
    }
    leaves
}

struct Row<'t> {
    /// The tree and the name, and the column `fastest`.
    start: &'t str,
    median: &'t str,
    mean: &'t str,
    samples: &'t str,
    iterations: &'t str,
}

impl<'t> Row<'t> {
    fn of(line: &'t str) -> Option<Self> {
        let columns: Vec<_> = line.rsplitn(6, '│').map(str::trim).collect();
        let [iterations, samples, mean, median, _, start] = columns[..] else {
            return None;
        };
        Some(Self {
            start,
            median,
            mean,
            samples,
            iterations,
        })
    }
}

fn number_and_unit(figure: &str) -> (&str, &str) {
    figure.split_once(' ').unwrap_or((figure, ""))
}

/// `below` are the rows of its counters and allocations.
fn measurement(row: &Row, below: &[Row]) -> Result<Measurement, String> {
    let time = |figure| {
        let (number, unit) = number_and_unit(figure);
        match Decimal::in_base_unit(number, unit) {
            Ok((time, "ns")) => Ok(time),
            _ => Err(format!("divan printed `{figure}`, which is no time")),
        }
    };
    let mut measurement = Measurement::new(
        Timing::Summary {
            median: time(row.median)?,
            mean: time(row.mean)?,
        },
        "ns",
    );
    let size = row
        .iterations
        .parse::<u64>()
        .ok()
        .zip(row.samples.parse::<u64>().ok());
    if let Some(size) = size.and_then(|(iterations, samples)| iterations.checked_div(samples)) {
        measurement
            .metrics
            .add(SAMPLE_SIZE, &size.to_string(), "")?;
    }
    let mut add = |name, figure| {
        let (number, unit) = number_and_unit(figure);
        // A time of zero has an infinite rate.
        measurement.metrics.add(name, number, unit).ok();
    };
    if let Some(counter) = below.first().filter(|row| !row.mean.is_empty()) {
        add(THROUGHPUT, counter.mean);
    }
    let is_of_allocations = |row: &Row| row.start.trim_start_matches(['│', ' ']) == "alloc:";
    if let Some([_, count, bytes]) = below.windows(3).find(|rows| is_of_allocations(&rows[0])) {
        add(ALLOCATIONS, count.mean);
        add(ALLOCATED_BYTES, bytes.mean);
    }
    Ok(measurement)
}
