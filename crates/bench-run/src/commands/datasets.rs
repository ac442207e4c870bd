//! `bench-run datasets`: lists the seeded data sets, or writes one to stdout.

use std::io::{self, ErrorKind, IsTerminal};

use bench_data::DATASETS;
use bench_format::plan::{DataFile, Dataset, Rows};
use bench_format::text::grouped;
use clap::Args;
use serde::Deserialize;
use serde::de::value::{Error as WordError, StrDeserializer};

use crate::base::error::{AtPath, Error, Refusal};
use crate::base::progress::print;
use crate::inputs::corpus::{CorpusError, dataset};

#[derive(Args)]
pub struct Datasets {
    /// The data set to write to stdout; without it, they are listed
    name: Option<String>,
    /// A count, small, medium or large [default: small]
    #[arg(long, requires = "name")]
    rows: Option<Rows>,
    /// [default: 1]
    #[arg(long, requires = "name")]
    seed: Option<u64>,
    /// json, jsonl, csv or parquet [default: json]
    #[arg(long, requires = "name", value_parser = |word: &str| DataFile::deserialize(StrDeserializer::<WordError>::new(word)))]
    format: Option<DataFile>,
}

impl Datasets {
    pub fn run(self) -> Result<(), Error> {
        let Some(name) = self.name else {
            let line = |name, [small, medium, large]: [String; 3], about| {
                format!("{name:<16}  {small:>5}  {medium:>6}  {large:>9}  {about}\n")
            };
            let lines = DATASETS
                .iter()
                .map(|set| line(set.name, set.rows.map(grouped), set.about));
            print(&lines.fold(
                line(
                    "data set",
                    ["small", "medium", "large"].map(Into::into),
                    "what",
                ),
                |text, line| text + &line,
            ));
            return Ok(());
        };
        if self.format == Some(DataFile::Parquet) && io::stdout().is_terminal() {
            return Err(Refusal::Flag {
                flag: "--format parquet",
                cause: "this is binary; redirect it to a file".into(),
            }
            .into());
        }
        let wanted = Dataset::new(name, self.rows, self.seed, self.format);
        match dataset::write(&wanted, io::stdout().lock()) {
            Err(CorpusError::Write(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            Err(CorpusError::Write(error)) => Err(error).doing("write to", "stdout".as_ref()),
            written => written.map_err(|error| error.refusal(&wanted.name)),
        }
    }
}
