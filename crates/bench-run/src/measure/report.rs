//! The report channel: JSON Lines that a subject writes to the file that `BENCH_REPORT` names.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use bench_format::cases::CaseResult;
use bench_format::limits;
use bench_format::run::LogCounts;
use logstore_read::census::{Counter, Kept};
use logstore_read::source::{Chunks, Format, SourceError};
use serde::Deserialize;

use crate::corpus::Staged;
use crate::suite::junit::Reported;

#[derive(Debug, thiserror::Error)]
pub(super) enum ReportError {
    #[error("BENCH_REPORT: {0}")]
    Io(#[from] io::Error),
    #[error("BENCH_REPORT is not a plain file of at most {} MiB, with at most {} values", limits::REPORT_BYTES >> 20, limits::REPORTED_VALUES)]
    TooLarge,
    #[error("BENCH_REPORT, line {0}: {1}")]
    Line(usize, serde_json::Error),
    #[error(
        "BENCH_REPORT names record {0}, which is not a record of text in the input, or is both verbatim and a birth"
    )]
    NoSuchRecord(u64),
    #[error(transparent)]
    Source(#[from] SourceError),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"expected {"metric": NAME, "value": INTEGER}, {"case": NAME, "result": "passed", "failed" or "ignored", "duration_ns": INTEGER}, {"unsupported": REASON}, {"template_born": RECORD}, {"verbatim": RECORD} or {"hit_ceiling": true}"#
)]
enum Line {
    Metric { metric: String, value: u64 },
    Case { case: String, result: CaseResult, duration_ns: Option<u64> },
    Refusal { unsupported: String },
    Birth { template_born: u64 },
    Verbatim { verbatim: u64 },
    Ceiling { hit_ceiling: bool },
}

/// A record, from 1: within a file of the corpus, or within all of it.
type Place = (Option<usize>, u64);

#[derive(Default)]
struct Marks {
    births: usize,
    verbatim: bool,
}

/// What the processes of one run reported.
#[derive(Default)]
pub(super) struct Report {
    pub metrics: BTreeMap<String, Vec<u64>>,
    pub cases: Vec<Reported>,
    pub unsupported: Option<String>,
    /// A stand-in for the bytes that `metrics` take in the sample.
    weight: usize,
    records: BTreeMap<Place, Marks>,
    hit_ceiling: bool,
}

/// The case that `line` reports, if it reports one.
pub(super) fn case_of(line: &[u8]) -> Option<Reported> {
    let Line::Case { case, result, duration_ns } = serde_json::from_slice(line).ok()? else { return None };
    Some(Reported { case, result, duration_ns })
}

impl Report {
    /// Reads and removes the report of a process whose input was the corpus's `file`, or all of it.
    pub fn take(&mut self, path: &Path, file: Option<usize>) -> Result<(), ReportError> {
        let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(()) };
        let text =
            (metadata.is_file() && metadata.len() <= limits::REPORT_BYTES).then(|| fs::read_to_string(path));
        if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
        let text = text.ok_or(ReportError::TooLarge)??;
        for (line, number) in
            text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
        {
            match serde_json::from_str(line).map_err(|error| ReportError::Line(number, error))? {
                Line::Metric { metric, value } => {
                    self.weight += if self.metrics.contains_key(&metric) { 1 } else { 1 + metric.len() };
                    if self.weight > limits::REPORTED_VALUES {
                        return Err(ReportError::TooLarge);
                    }
                    self.metrics.entry(metric).or_default().push(value);
                }
                Line::Case { case, result, duration_ns } => {
                    self.cases.push(Reported { case, result, duration_ns })
                }
                Line::Refusal { unsupported } => self.unsupported = Some(unsupported),
                Line::Birth { template_born } => {
                    self.records.entry((file, template_born)).or_default().births += 1
                }
                Line::Verbatim { verbatim } => {
                    self.records.entry((file, verbatim)).or_default().verbatim = true
                }
                Line::Ceiling { hit_ceiling } => self.hit_ceiling |= hit_ceiling,
            }
        }
        Ok(())
    }

    /// Counts the corpus's records and services itself, and takes only the births on trust.
    pub fn count_templates(&mut self, corpus: &Staged) -> Result<Option<LogCounts>, ReportError> {
        if self.records.is_empty() && !self.hit_ceiling {
            return Ok(None);
        }
        let (mut counter, mut buffer, mut in_corpus) = (Counter::default(), Vec::new(), 0);
        if self.hit_ceiling {
            counter.hit_ceiling();
        }
        let mut misplaced = None;
        for (index, file) in corpus.record.files.iter().enumerate() {
            let path = corpus.folder.join(&file.name);
            let (mut chunks, mut format, mut in_file) = (Chunks::open(&file.name, &path)?, Format::Text, 0);
            while let Some(chunk) = chunks.append_to(&mut buffer)? {
                format = chunk.format;
                chunk.records(&buffer, |record| {
                    (in_file, in_corpus) = (in_file + 1, in_corpus + 1);
                    let places = [(Some(index), in_file), (None, in_corpus)];
                    let Marks { births, verbatim } =
                        places.iter().find_map(|place| self.records.remove(place)).unwrap_or_default();
                    let kept = match record.text.map(|text| text.len()) {
                        Some(bytes) if !verbatim => Kept::Templated { bytes, template_bytes: None, births },
                        _ if births > 0 => return misplaced = Some(in_corpus),
                        Some(bytes) => Kept::Verbatim { bytes },
                        None => Kept::Structured,
                    };
                    counter.record(record.service, kept);
                })?;
                buffer.clear();
            }
            counter.file(format, file.bytes);
        }
        if let Some(record) = misplaced.or(self.records.keys().next().map(|place| place.1)) {
            return Err(ReportError::NoSuchRecord(record));
        }
        let counts = serde_json::to_value(counter.finish()).and_then(serde_json::from_value);
        Ok(Some(counts.map_err(io::Error::from)?))
    }
}
