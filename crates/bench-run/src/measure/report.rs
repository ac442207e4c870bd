//! The report channel: JSON Lines that a subject writes to the file that `BENCH_REPORT` names.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use bench_format::limits;
use bench_format::run::CaseResult;
use bench_harness::{MetricLine, Metrics};
use serde::Deserialize;

/// One result of a test case, as the subject gave it.
pub struct Reported {
    pub case: String,
    pub result: CaseResult,
    pub duration_ns: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("BENCH_REPORT: {0}")]
    Io(#[from] io::Error),
    #[error("BENCH_REPORT is not a plain file of at most {} MiB", limits::REPORT_BYTES >> 20)]
    TooLarge,
    #[error("BENCH_REPORT, line {0}: {1}")]
    Line(usize, String),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"expected {"metric": NAME, "value": NUMBER} with an optional "unit", {"case": NAME, "result": "passed", "failed" or "ignored", "duration_ns": INTEGER}, {"unsupported": REASON}, {"template_born": RECORD}, {"verbatim": RECORD} or {"hit_ceiling": true}"#
)]
enum Line {
    Case {
        case: String,
        result: CaseResult,
        duration_ns: Option<u64>,
    },
    Refusal {
        unsupported: String,
    },
    Birth {
        template_born: u64,
    },
    Verbatim {
        verbatim: u64,
    },
    Ceiling {
        hit_ceiling: bool,
    },
}

/// A record, from 1: within a file of the corpus, or within all of it.
pub type Place = (Option<usize>, u64);

#[derive(Default)]
pub struct Marks {
    pub births: usize,
    pub verbatim: bool,
}

/// What the processes of one run reported.
#[derive(Default)]
pub struct Report {
    pub metrics: Metrics,
    /// A line named a benchmark, which counts only from a harness.
    pub names_benchmarks: bool,
    pub cases: Vec<Reported>,
    pub unsupported: Option<String>,

    pub records: BTreeMap<Place, Marks>,
    pub hit_ceiling: bool,
}

/// The case that `line` reports, if it reports one.
pub fn case_of(line: &[u8]) -> Option<Reported> {
    let Line::Case {
        case,
        result,
        duration_ns,
    } = serde_json::from_slice(line).ok()?
    else {
        return None;
    };
    Some(Reported {
        case,
        result,
        duration_ns,
    })
}

impl Report {
    pub fn has_failed_case(&self) -> bool {
        self.cases
            .iter()
            .any(|case| case.result == CaseResult::Failed)
    }
    /// Reads and removes the report of a process whose input was the corpus's `file`, or all of it.
    pub fn take(&mut self, path: &Path, file: Option<usize>) -> Result<(), ReportError> {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return Ok(());
        };
        let text = (metadata.is_file() && metadata.len() <= limits::REPORT_BYTES)
            .then(|| fs::read_to_string(path));
        if metadata.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }?;
        let text = text.ok_or(ReportError::TooLarge)??;
        for (line, number) in text
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            if let Ok(line) = serde_json::from_str::<MetricLine>(line) {
                match line.benchmark {
                    Some(_) => self.names_benchmarks = true,
                    None => line
                        .add_to(&mut self.metrics)
                        .map_err(|cause| ReportError::Line(number, cause))?,
                }
                continue;
            }
            match serde_json::from_str(line)
                .map_err(|error| ReportError::Line(number, error.to_string()))?
            {
                Line::Case {
                    case,
                    result,
                    duration_ns,
                } => self.cases.push(Reported {
                    case,
                    result,
                    duration_ns,
                }),
                Line::Refusal { unsupported } => self.unsupported = Some(unsupported),
                Line::Birth { template_born } => {
                    self.records
                        .entry((file, template_born))
                        .or_default()
                        .births += 1
                }
                Line::Verbatim { verbatim } => {
                    self.records.entry((file, verbatim)).or_default().verbatim = true
                }
                Line::Ceiling { hit_ceiling } => self.hit_ceiling |= hit_ceiling,
            }
        }
        Ok(())
    }
}
