//! `go test -bench`. Each package is one program, and each run of a benchmark gives one mean.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use bench_format::run::{ALLOCATED_BYTES, ALLOCATIONS, THROUGHPUT};
use serde::Deserialize;

use crate::harness::{
    Call, Error, Harness, Host, Listing, Pace, Pilot, Program, Programs, loosely, own_files,
    text_of,
};
use crate::results::{Measurement, Outcome, Results};

/// For `-benchtime`. Each run starts on a clean heap, so a shorter one would miss the collector's work.
const PACES: [&str; 6] = ["20ms", "200ms", "700ms", "1x", "3x", "30x"];
const SHORT: Pace = 0;
const LONGER: Pace = 1;
const LONG: Pace = 2;
/// These are only for listing, and for the pilot.
const ONCE: Pace = 3;
const THREE_TIMES: Pace = 4;
const THIRTY_TIMES: Pace = 5;

/// A benchmark that does not reset the timer counts its set-up, which would hide a change in a short run.
const MOST_SHARE_OF_SET_UP: f64 = 0.1;
const MOST_SET_UP_NS_FOR_LONGER: f64 = 10e6;

/// Flags of `go test` that concern only its run, and take a value.
const RUN_FLAGS: [&str; 6] = ["bench", "run", "count", "benchtime", "cpu", "timeout"];

pub(crate) struct Go;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Package {
    import_path: String,
    dir: PathBuf,
    #[serde(default)]
    test_go_files: Vec<String>,
    #[serde(default)]
    x_test_go_files: Vec<String>,
}

fn has_benchmarks(file: &Path) -> bool {
    file.to_string_lossy().ends_with("_test.go")
        && text_of(file)
            .lines()
            .any(|line| line.starts_with("func Benchmark"))
}

/// Builds the packages that `patterns` name from `go`'s folder. Returns the files of benchmarks that went into them.
fn build(
    host: &mut dyn Host,
    go: &Call,
    flags: &[String],
    patterns: &[String],
    programs: &mut Vec<Program>,
) -> Result<Vec<PathBuf>, Error> {
    let json = go
        .with(["list", "-json"])
        .with(flags)
        .with(patterns)
        .require(host, Error::Build)?
        .stdout;
    let mut built = Vec::new();
    for package in serde_json::Deserializer::from_str(&json).into_iter::<Package>() {
        let package = package.map_err(|error| Error::List(format!("`go list`: {error}")))?;
        let files = package
            .test_go_files
            .iter()
            .chain(&package.x_test_go_files)
            .map(|file| package.dir.join(file));
        let files: Vec<_> = files.filter(|file| has_benchmarks(file)).collect();
        if files.is_empty()
            || programs
                .iter()
                .any(|program| program.call.folder.as_ref() == Some(&package.dir))
        {
            continue;
        }
        let program = host
            .products()
            .join(format!("{:03}.test", programs.len()))
            .to_string_lossy()
            .into_owned();
        go.with(["test", "-c", "-vet=off", "-o", &program])
            .with(flags)
            .with([&package.import_path])
            .require(host, Error::Build)?;
        let call = Call {
            folder: Some(package.dir),
            ..Call::of(vec![program])
        };
        programs.push(Program {
            name: package.import_path,
            call,
            ..Program::default()
        });
        built.extend(files.iter().filter_map(|file| file.canonicalize().ok()));
    }
    Ok(built)
}

impl Harness for Go {
    fn programs(&self, host: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error> {
        let words = line.unwrap_or_else(|| ["go", "test"].map(Into::into).into());
        if words.get(1).is_none_or(|word| word != "test") {
            return Ok(Programs::only(Program::of(Call::of(words))));
        }
        let (go, (flags, patterns)) =
            (Call::of(words[..1].into()), flags_and_patterns(&words[2..]));
        let (mut programs, all) = (Programs::default(), [String::from("./...")]);
        let mut built = build(
            host,
            &go,
            &flags,
            if patterns.is_empty() { &all } else { &patterns },
            &mut programs.found,
        )?;
        if !patterns.is_empty() {
            return Ok(programs);
        }
        // `./...` ends at another module, in which a project often keeps its benchmarks.
        let top = host.folder().canonicalize()?;
        let files: Vec<_> = own_files(&top)
            .filter(|file| has_benchmarks(file))
            .collect();
        let module_of = |file: &PathBuf| {
            Some(
                file.ancestors()
                    .take_while(|folder| *folder != top)
                    .find(|folder| folder.join("go.mod").exists())?
                    .to_owned(),
            )
        };
        for module in files.iter().filter_map(module_of).collect::<BTreeSet<_>>() {
            match build(
                host,
                &Call {
                    folder: Some(module),
                    ..go.clone()
                },
                &flags,
                &all,
                &mut programs.found,
            ) {
                // If only one side has it, its benchmarks are gone or new.
                Err(Error::Build(_)) => {}
                inner => built.extend(inner?),
            }
        }
        let unbuilt = files.iter().filter(|file| !built.contains(file));
        programs.unread.extend(
            unbuilt.filter_map(|file| Some(file.strip_prefix(&top).ok()?.to_string_lossy().into())),
        );
        Ok(programs)
    }

    /// Only a run shows sub-benchmarks. Each function gets a process, so that a panic hides no other.
    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error> {
        let ended = program
            .call
            .with(["-test.list=^Benchmark"])
            .require(host, Error::List)?;
        let mut names = Vec::new();
        for function in ended.stdout.lines().filter(|line| is_name(line)) {
            let mut printed = String::new();
            if host.may_want(program, function) {
                printed = host
                    .run(&self.call(program, &[function], ONCE, host.scratch())?)?
                    .stdout;
            }
            let is_inside = |name: &str, outer: &str| {
                name.strip_prefix(outer)
                    .is_some_and(|rest| rest.starts_with('/'))
            };
            let inner = printed
                .lines()
                .filter(|line| is_name(line) && is_inside(line, function));
            let started: Vec<_> = [function].into_iter().chain(inner).collect();
            let measured = self
                .read(&started, &printed, host.scratch())
                .unwrap_or_default();
            for (place, &name) in started.iter().enumerate() {
                let is_parent = started
                    .get(place + 1)
                    .is_some_and(|next| is_inside(next, name));
                if !is_parent || matches!(measured.get(name), Some(Outcome::Measured(_))) {
                    names.push(name.into());
                }
            }
        }
        Ok(Listing {
            names,
            start_up: ended.cpu,
        })
    }

    /// Two counts of iterations give the time that does not grow with them.
    fn pace(&self, _: &Program, pilot: &mut Pilot) -> Result<Pace, Error> {
        let short = pilot(SHORT, None)?;
        let is_near_three = short
            .measurements()
            .any(|(_, found)| (2..=12).contains(&found.iterations()));
        let counted = pilot(
            if is_near_three {
                THIRTY_TIMES
            } else {
                THREE_TIMES
            },
            None,
        )?;
        let mut pace = SHORT;
        for (name, found) in short.measurements() {
            let Some(Outcome::Measured(other)) = counted.results.get(name) else {
                continue;
            };
            let [(count, total), (other_count, other_total)] = [found, other].map(|found| {
                (
                    found.iterations() as f64,
                    found.iterations() as f64 * found.nanoseconds(),
                )
            });
            let set_up = total - count * (total - other_total) / (count - other_count);
            if set_up > MOST_SHARE_OF_SET_UP * total {
                pace = pace.max(if set_up <= MOST_SET_UP_NS_FOR_LONGER {
                    LONGER
                } else {
                    LONG
                });
            }
        }
        Ok(pace)
    }

    fn long_pace(&self, pace: Pace) -> Option<Pace> {
        (pace != LONG).then_some(LONG)
    }

    fn call(&self, program: &Program, names: &[&str], pace: Pace, _: &Path) -> io::Result<Call> {
        // Go holds each part of a name against the same part of the pattern.
        let pattern = |name: &&str| {
            name.split('/')
                .map(|part| format!("^{}$", loosely(part)))
                .collect::<Vec<_>>()
                .join("/")
        };
        let patterns: Vec<_> = names.iter().map(pattern).collect();
        let chosen = [
            format!("-test.bench={}", patterns.join("|")),
            format!("-test.benchtime={}", PACES[pace]),
        ];
        // With `-v`, a result is printed in one piece, after all that the benchmark prints.
        Ok(program
            .call
            .with(["-test.run=^$", "-test.v", "-test.benchmem", "-test.count=1"])
            .with(chosen))
    }

    fn read(&self, names: &[&str], stdout: &str, _: &Path) -> Result<Results, String> {
        let (mut results, mut started) = (Results::new(), "");
        for line in stdout.lines() {
            let ending = |mark| line.trim_start().strip_prefix(mark);
            if is_name(line) {
                started = line;
            } else if let Some(name) = ending("--- SKIP: ") {
                let inside = names.iter().filter(|own| {
                    own.strip_prefix(name)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                });
                inside.for_each(|&own| _ = results.entry(own.into()).or_insert(Outcome::Skipped));
            } else if let Some(name) = ending("--- FAIL: ") {
                results.insert(name.into(), Outcome::Failed("the benchmark failed".into()));
            } else if let Some((iterations, figures)) = figures_of(line, started) {
                results.insert(started.into(), measurement(iterations, &figures).into());
            }
        }
        Ok(results)
    }
}

/// What is left of the arguments of `go test` for a build, and the packages that they name.
fn flags_and_patterns(words: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut flags, mut patterns, mut words) = (Vec::new(), Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let name = word
            .trim_start_matches('-')
            .split('=')
            .next()
            .unwrap_or_default();
        if word.starts_with('-') && RUN_FLAGS.contains(&name) {
            if !word.contains('=') {
                words.next();
            }
        } else if !word.starts_with('-') && (word.starts_with('.') || word.contains('/')) {
            patterns.push(word.clone());
        } else if !["-benchmem", "-v"].contains(&word.as_str()) {
            flags.push(word.clone());
        }
    }

    (flags, patterns)
}

fn is_name(line: &str) -> bool {
    line.starts_with("Benchmark") && !line.contains(char::is_whitespace)
}

/// From `NAME-8  1000  12.5 ns/op  3 B/op`. The number after the name is the count of CPUs, unless that is 1.
fn figures_of<'l>(line: &'l str, name: &str) -> Option<(u64, Vec<&'l str>)> {
    let (_, rest) = line.rsplit_once(name).filter(|_| !name.is_empty())?;
    let (cpus, rest) = rest.split_once(char::is_whitespace)?;
    if !cpus.is_empty() {
        cpus.strip_prefix('-')?.parse::<u32>().ok()?;
    }
    let mut words = rest.split_whitespace();
    Some((words.next()?.parse().ok()?, words.collect()))
}

fn measurement(iterations: u64, figures: &[&str]) -> Result<Measurement, String> {
    let (figures, _) = figures.as_chunks::<2>();
    let [time, _] = figures
        .iter()
        .find(|[_, unit]| *unit == "ns/op")
        .ok_or("the benchmark reported no ns/op")?;
    let mut measurement = Measurement::of_iterations([(iterations, *time, "ns")])?;
    for &[number, unit] in figures {
        let (name, unit) = match unit {
            "ns/op" => continue,
            "MB/s" => (THROUGHPUT, unit),
            "B/op" => (ALLOCATED_BYTES, unit),
            "allocs/op" => (ALLOCATIONS, ""),
            own if own.ends_with("/s") => (own, "1/s"),
            own => (own, ""),
        };
        // A metric of its own may be negative, or not a number.
        measurement.metrics.add(name, number, unit).ok();
    }
    Ok(measurement)
}
