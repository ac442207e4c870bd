//! A harness of the user's own, which names a `benchmark` on each line of the report channel.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use bench_format::run::Timing;
use bench_format::{IndexMap, limits};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::harness::{Call, Error, Harness, Host, Listing, Pace, Program, Programs};
use crate::results::{Measurement, Metrics, Outcome, Results, TIME};

const REPORT_VARIABLE: &str = "BENCH_REPORT";
/// Names the file of the benchmarks that are due, one on each line. A harness may run the others too.
const NAMES_VARIABLE: &str = "BENCH_BENCHMARKS";
const REPORT: &str = "report.jsonl";

pub(crate) struct Own;

/// A value on the report channel.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MetricLine<'l> {
    pub benchmark: Option<String>,
    metric: String,
    #[serde(borrow)]
    value: &'l RawValue,
    unit: Option<String>,
}

impl MetricLine<'_> {
    pub fn add_to(&self, metrics: &mut Metrics) -> Result<(), String> {
        let usual = if self.benchmark.is_some() && self.metric == TIME {
            "ns"
        } else {
            ""
        };
        metrics.add(
            &self.metric,
            self.value.get(),
            self.unit.as_deref().unwrap_or(usual),
        )
    }
}

impl Harness for Own {
    fn programs(&self, _: &mut dyn Host, line: Option<Vec<String>>) -> Result<Programs, Error> {
        let call = Call::of(line.expect("the plan demands a command"));
        Ok(Programs::only(Program::of(call)))
    }

    fn list(&self, host: &mut dyn Host, program: &mut Program) -> Result<Listing, Error> {
        let call = program
            .call
            .clone()
            .with_variable(REPORT_VARIABLE, host.scratch().join(REPORT));
        let ended = call.require(host, Error::List)?;
        let names = read_report(host.scratch())
            .map_err(Error::List)?
            .into_keys()
            .collect();
        Ok(Listing {
            names,
            start_up: ended.cpu,
        })
    }

    fn batch_size(&self, _: Duration) -> usize {
        usize::MAX
    }

    fn call(&self, program: &Program, names: &[&str], _: Pace, scratch: &Path) -> io::Result<Call> {
        let due = scratch.join("benchmarks.txt");
        fs::write(&due, names.join("\n") + "\n")?;
        Ok(program
            .call
            .clone()
            .with_variable(REPORT_VARIABLE, scratch.join(REPORT))
            .with_variable(NAMES_VARIABLE, due))
    }

    fn read(&self, _: &[&str], _: &str, scratch: &Path) -> Result<Results, String> {
        let outcome = |mut metrics: Metrics| {
            let times = metrics.values.remove(TIME);
            let timing = times
                .map(|times| Timing::Samples(times.into_iter().map(|time| (1, time)).collect()));
            Outcome::Measured(Measurement { timing, metrics })
        };
        Ok(read_report(scratch)?
            .into_iter()
            .map(|(name, metrics)| (name, outcome(metrics)))
            .collect())
    }
}

fn read_report(scratch: &Path) -> Result<IndexMap<String, Metrics>, String> {
    let path = scratch.join(REPORT);
    let mut benchmarks = IndexMap::new();
    let Ok(file) = path.symlink_metadata() else {
        return Ok(benchmarks);
    };
    if !file.is_file() || file.len() > limits::REPORT_BYTES {
        return Err(format!(
            "{REPORT_VARIABLE} is not a plain file of at most {} MiB",
            limits::REPORT_BYTES >> 20
        ));
    }
    let text = fs::read_to_string(path).map_err(|error| format!("{REPORT_VARIABLE}: {error}"))?;
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
        let mut add = || {
            let line: MetricLine = serde_json::from_str(line).map_err(|error| error.to_string())?;
            let name = line
                .benchmark
                .clone()
                .filter(|name| !name.trim().is_empty() && !name.contains('\n'));
            line.add_to(
                benchmarks
                    .entry(name.ok_or(
                        "each line of a harness needs a `benchmark`, with a name on one line",
                    )?)
                    .or_default(),
            )
        };
        add().map_err(|cause| format!("{REPORT_VARIABLE}, line {number}: {cause}"))?;
    }
    Ok(benchmarks)
}
