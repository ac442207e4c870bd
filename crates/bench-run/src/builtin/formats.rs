//! The built-in data formats and parsers. With `BENCH_ITERATIONS` they repeat their one operation,
//! and report each time; reading the input and writing the output are no part of it.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fmt};

use bench_codecs::{Bytes, Format};
use bench_data::Framing;
use bench_format::run::{COLD_NS, RSS_BEFORE_BYTES, WARM_NS};
use clap::{Subcommand, ValueEnum};
use serde_json::json;

use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::linux::host;
use crate::measure::launch::{ITERATIONS_VARIABLE, REPORT_VARIABLE};

#[derive(Subcommand)]
pub enum Operation {
    Encode {
        #[arg(value_parser = format)]
        format: Format,
        input: PathBuf,
        output: PathBuf,
    },
    Decode {
        #[arg(value_parser = format)]
        format: Format,
        input: PathBuf,
        output: PathBuf,
    },
    Parse {
        parser: Parser,
        corpus: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Parser {
    Read,
    SerdeJson,
    SimdJson,
}

fn format(name: &str) -> Result<Format, &'static str> {
    Format::named(name).ok_or("there is no such format")
}

fn framing(path: &Path) -> Framing {
    Framing::of_name(&path.to_string_lossy())
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).doing("read", path)
}

impl Operation {
    pub fn run(self) -> Result<(), Error> {
        let done = self.attempt();
        if let Err(Error::Format(bench_codecs::Error::Unsupported(reason))) = &done {
            report([json!({ "unsupported": reason })])?;
        }
        done
    }

    fn attempt(self) -> Result<(), Error> {
        match self {
            Self::Encode {
                format,
                input,
                output,
            } => {
                let bytes = read(&input)?;
                let data = bench_codecs::read(framing(&input), &bytes)?;
                iterate(|| timed(|| format.encode(&data)))?;
                fs::write(&output, format.encode(&data)?).doing("write", &output)?;
                // The process ends next, which is quicker than freeing each value.
                std::mem::forget(data);
            }
            Self::Decode {
                format,
                input,
                output,
            } => {
                let (bytes, mut names) = (Bytes::from(read(&input)?), Vec::new());
                iterate(|| timed(|| format.decode(&bytes, &mut names)))?;
                let data = format.decode(&bytes, &mut names)?;
                fs::write(&output, bench_codecs::write(framing(&output), &data)?)
                    .doing("write", &output)?;
                std::mem::forget(data);
            }
            Self::Parse { parser, corpus } => parser.run(&corpus)?,
        }
        Ok(())
    }
}

impl Parser {
    fn run(self, corpus: &Path) -> Result<(), Error> {
        let paths = match corpus.is_dir() {
            true => files::names(corpus)
                .doing("list", corpus)?
                .iter()
                .map(|name| corpus.join(name))
                .collect(),
            false => vec![corpus.to_owned()],
        };
        let read_all = || {
            paths
                .iter()
                .map(|path| read(path))
                .collect::<Result<Vec<_>, _>>()
        };
        let files = if let Self::Read = self {
            Vec::new()
        } else {
            read_all()?
        };
        let documents = paths
            .iter()
            .zip(&files)
            .map(|(path, bytes)| bench_codecs::documents(framing(path), bytes));
        let documents = documents.collect::<Result<Vec<_>, _>>()?.concat();
        let once = || match self {
            Self::Read => timed(read_all),
            Self::SerdeJson => timed(|| bench_codecs::parse_with_serde_json(&documents)),
            Self::SimdJson => {
                let mut copies: Vec<_> =
                    documents.iter().map(|document| document.to_vec()).collect();
                timed(|| bench_codecs::parse_with_simd_json(&mut copies))
            }
        };
        if iterations().is_some() {
            iterate(once)
        } else {
            once().map(drop)
        }
    }
}

fn iterations() -> Option<u32> {
    env::var(ITERATIONS_VARIABLE).ok()?.parse().ok()
}

/// Nanoseconds. The result is freed after the clock stops.
fn timed<T, E: Into<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<u64, Error> {
    let start = Instant::now();
    let result = black_box(work());
    let elapsed = start.elapsed().as_nanos() as u64;
    result.map(|_| elapsed).map_err(Into::into)
}

fn iterate(mut once: impl FnMut() -> Result<u64, Error>) -> Result<(), Error> {
    let Some(count) = iterations() else {
        return Ok(());
    };

    let mut values = Vec::from_iter(host::resident_bytes().map(|bytes| (RSS_BEFORE_BYTES, bytes)));
    for iteration in 0..count {
        values.push((if iteration == 0 { COLD_NS } else { WARM_NS }, once()?));
    }
    report(
        values
            .into_iter()
            .map(|(metric, value)| json!({ "metric": metric, "value": value })),
    )
}

fn report(lines: impl IntoIterator<Item = impl fmt::Display>) -> Result<(), Error> {
    let Some(path) = env::var_os(REPORT_VARIABLE).map(PathBuf::from) else {
        return Ok(());
    };
    let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    File::options()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .doing("write", &path)
}
