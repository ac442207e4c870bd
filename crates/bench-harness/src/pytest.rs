//! pytest-benchmark. Its own file leaves out a benchmark that failed, so a plugin of ours lists and reports them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use regex::Regex;
use serde::Deserialize;

use crate::harness::{
    Call, Error, Harness, Host, Listing, Pace, Program, Programs, own_files, text_of,
};
use crate::results::{Measurement, Outcome, Results};

const PLUGIN: &str = include_str!("pytest_plugin.py");
const PLUGIN_MODULE: &str = "_bench_pytest_plugin";

/// Each benchmark's `max_time`, in seconds.
const PACES: [f64; 2] = [0.01, 0.5];
const LONG: Pace = 1;

/// The plugin reads the names to run, and for how long, from one file of this folder, if that is there, and writes the other.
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
        let call = if let Some(line) = line {
            Call::of(line)
        } else {
            let places = places_of_benchmarks(host.folder());
            if places.is_empty() {
                return Ok(Programs::default());
            }
            Call::default()
                .with(["python3", "-m", "pytest"])
                .with(places)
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
        Ok(Programs::only(Program::of(call)))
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
        fs::write(
            scratch.join(NAMES),
            serde_json::to_vec(&(names, PACES[pace]))?,
        )?;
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

/// The test files that take the fixture, or import a file that does; and the folders whose `conftest.py` does. A
/// project's `testpaths` and `python_files` often leave its benchmarks out.
fn places_of_benchmarks(folder: &Path) -> Vec<String> {
    let regex = |pattern: &str| Regex::new(pattern).expect("it is a regex");
    let in_a_test = regex(r"def (test|bench)\w*\([^)]*benchmark");
    let in_any = regex(
        r#"def \w+\([^)]*\bbenchmark\b|(usefixtures|getfixturevalue)\([^)]*["']benchmark["']"#,
    );
    let has_tests = regex(r"(?m)^\s*((async )?def test|class Test)");
    let files = own_files(folder).filter(|file| file.extension() == Some("py".as_ref()));
    let sources = files.map(|file| {
        (
            Path::new(".").join(file.strip_prefix(folder).unwrap_or(&file)),
            text_of(&file),
        )
    });
    let (mut found, mut others): (Vec<_>, Vec<_>) =
        sources.partition(|(_, source)| in_a_test.is_match(source) || in_any.is_match(source));

    // A class may inherit its benchmarks.
    let mut followed = 0;
    while let Some((path, _)) = found.get(followed) {
        let module = if path.ends_with("__init__.py") {
            path.parent().and_then(Path::file_name)
        } else {
            path.file_stem()
        };
        let module = regex::escape(&module.unwrap_or_default().to_string_lossy());
        let imports = regex(&format!(
            r"(?m)^\s*(from|import|pytest_plugins)\b[^\n(]*(\([^)]*)?\b{module}\b"
        ));
        let is_of_tests = |path: &Path, source: &str| {
            path.ends_with("conftest.py")
                || has_tests.is_match(source)
                || source.contains("\nclass ")
        };
        found.extend(others.extract_if(.., |(path, source)| {
            imports.is_match(source) && is_of_tests(path, source)
        }));
        followed += 1;
    }
    let place = |(path, source): &(PathBuf, String)| match path.ends_with("conftest.py") {
        true => path.parent().map(Path::to_owned),
        false => (in_a_test.is_match(source) || has_tests.is_match(source)).then(|| path.clone()),
    };
    let places: BTreeSet<_> = found.iter().filter_map(place).collect();
    places
        .iter()
        .map(|place| place.to_string_lossy().into())
        .collect()
}
