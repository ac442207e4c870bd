//! Writes a seeded data set.

use std::io::Write;

use bench_codecs::Format;
use bench_data::{DATASETS, Framing, Json, compare_values};
use bench_format::plan::{DataFile, Dataset};
use bench_format::text::suggestion;

use super::error::CorpusError;
use crate::linux::interrupt;

pub fn find(name: &str) -> Result<&'static bench_data::Dataset, CorpusError> {
    bench_data::Dataset::named(name).ok_or_else(|| {
        CorpusError::NoDataset(
            name.into(),
            suggestion(name, DATASETS.iter().map(|set| set.name)),
        )
    })
}

pub fn write(wanted: &Dataset, mut to: impl Write) -> Result<(), CorpusError> {
    let (dataset, file) = (find(&wanted.name)?, wanted.format);
    let records = dataset
        .records(wanted.seed, wanted.row_count(dataset.rows))
        .take_while(|_| !interrupt::is_pending());
    let unwritable = |cause| CorpusError::Unwritable {
        format: file.to_string(),
        cause,
    };
    let written = match file {
        DataFile::Json => Framing::Array.write(records, &mut to),
        DataFile::Jsonl => Framing::Lines.write(records, &mut to),
        DataFile::Csv => {
            to.write_all(&as_table(Format::Csv, records.collect()).map_err(unwritable)?)
        }
        DataFile::Parquet => {
            to.write_all(&as_table(Format::Parquet, records.collect()).map_err(unwritable)?)
        }
    };
    let ended = if interrupt::is_pending() {
        Err(std::io::ErrorKind::Interrupted.into())
    } else {
        to.flush()
    };
    written.and(ended).map_err(CorpusError::Write)
}

/// A table holds the data only if it gives it back.
fn as_table(format: Format, records: Vec<Json>) -> Result<bench_codecs::Bytes, String> {
    let (data, mut names) = (Json::List(records), Vec::new());
    let bytes = format
        .encode(&data)
        .map_err(|error| error.to_string())?
        .into();
    let departure = compare_values(
        &data,
        &format
            .decode(&bytes, &mut names)
            .map_err(|error| error.to_string())?,
    );
    departure.map_or(Ok(bytes), |departure| Err(departure.to_string()))
}
