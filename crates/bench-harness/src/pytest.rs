//! pytest-benchmark. Its own file leaves out a benchmark that failed, so a plugin of ours lists and reports them.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use regex::Regex;
use serde::Deserialize;

use crate::harness::{Call, Error, Harness, Host, Listing, Pace, Program, Programs};
use crate::results::{Measurement, Outcome, Results};

const PLUGIN: &str = include_str!("pytest_plugin.py");
const PLUGIN_MODULE: &str = "_bench_pytest_plugin";

/// The plugin reads the names to run from one file of this folder, if that is there, and writes the other.
const FOLDER_VARIABLE: &str = "BENCH_PYTEST_FOLDER";
const NAMES: &str = "names.json";
const RESULTS: &str = "results.json";

pub(crate) struct Pytest;

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Reported {
    Measured {
        iterations: u64,
        seconds: Vec<String>,
    },
    Skipped,
    Failed {
        cause: String,
    },
}

impl Harness for Pytest {
    fn programs(&self, host: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error> {
        let call = match (line, places_of_benchmarks(host.folder())) {
            (Some(line), _) => Call::of(line),
            (None, places) if places.is_empty() => return Ok(Programs::default()),
            (None, places) => Call::default()
                .with(["python3", "-m", "pytest"])
                .with(places),
        };
        fs::write(
            host.tools().join(PLUGIN_MODULE).with_extension("py"),
            PLUGIN,
        )?;
        let own = host.variable("PYTHONPATH").filter(|path| !path.is_empty());
        let path: Vec<_> = own
            .into_iter()
            .chain([host.tools().to_string_lossy().into()])
            .collect();
        let cache = format!("cache_dir={}", host.scratch().join("cache").display());
        let call = call
            .with(["-p", PLUGIN_MODULE, "-q", "-o", &cache])
            .with_variable("PYTHONPATH", path.join(":"));
        Ok(Programs {
            found: vec![Program {
                call,
                ..Program::default()
            }],
            unread: Vec::new(),
        })
    }

    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error> {
        let call = program
            .call
            .with(["--collect-only"])
            .with_variable(FOLDER_VARIABLE, host.scratch());
        let ended = call.require(host, Error::List)?;
        let names = serde_json::from_slice(&fs::read(host.scratch().join(RESULTS))?)
            .map_err(io::Error::other)?;
        Ok(Listing {
            names,
            start_up: ended.cpu,
        })
    }

    fn batch_size(&self, start_up: Duration) -> usize {
        (start_up.as_millis() as usize / 10).clamp(25, 100)
    }

    fn call(&self, program: &Program, names: &[&str], _: Pace, scratch: &Path) -> io::Result<Call> {
        fs::write(scratch.join(NAMES), serde_json::to_vec(names)?)?;
        Ok(program.call.clone().with_variable(FOLDER_VARIABLE, scratch))
    }

    fn read(&self, _: &[&str], _: &str, scratch: &Path) -> Result<Results, String> {
        let json = fs::read(scratch.join(RESULTS))
            .map_err(|error| format!("pytest gave no results: {error}"))?;
        let all: HashMap<String, Reported> =
            serde_json::from_slice(&json).map_err(|error| format!("pytest's results: {error}"))?;
        let outcome = |reported| match reported {
            Reported::Measured {
                iterations,
                seconds,
            } => Measurement::of_iterations(
                seconds.iter().map(|time| (iterations, time.as_str(), "s")),
            )
            .into(),
            Reported::Skipped => Outcome::Skipped,
            Reported::Failed { cause } => Outcome::Failed(cause),
        };
        Ok(all
            .into_iter()
            .map(|(name, reported)| (name, outcome(reported)))
            .collect())
    }
}

/// The files with a test that takes the fixture, and the folders with a fixture that does. A project's
/// `testpaths` and `python_files` often leave its benchmarks out.
fn places_of_benchmarks(folder: &Path) -> Vec<String> {
    let [in_a_test, in_a_fixture] = [
        r"def (test|bench)\w*\([^)]*benchmark",
        r"def \w+\([^)]*\bbenchmark\b",
    ]
    .map(|pattern| Regex::new(pattern).expect("it is a regex"));
    let is_installed = |path: &Path| {
        path.join("pyvenv.cfg").exists()
            || path.ends_with("site-packages")
            || path.ends_with("node_modules")
    };
    let files = ignore::WalkBuilder::new(folder)
        .filter_entry(move |entry| !is_installed(entry.path()))
        .build()
        .flatten();
    let mut places = Vec::new();
    for file in files.filter(|file| file.path().extension() == Some("py".as_ref())) {
        let source =
            String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned();
        let path = Path::new(".").join(file.path().strip_prefix(folder).unwrap_or(file.path()));
        if path.ends_with("conftest.py") {
            places.extend(
                path.parent()
                    .filter(|_| in_a_fixture.is_match(&source))
                    .map(Path::to_owned),
            );
        } else if in_a_test.is_match(&source) {
            places.push(path);
        }
    }
    places.sort();
    places
        .iter()
        .map(|place| place.to_string_lossy().into())
        .collect()
}
