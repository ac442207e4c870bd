//! Mines templates from logs and writes them, with their typed values, as plain Parquet.
//! `docs/logstore.md` gives the layout and the reasons for it.
//!
//! The text goes through [`batches`], [`shapes`], [`miner`], [`events`], [`values`], [`model`] and
//! [`pages`]. Only the miner and the files are shared between blocks.

mod batches;
mod effort;
mod events;
mod lexer;
mod miner;
mod model;
mod pages;
mod shapes;
mod skeleton;
mod tables;
mod values;

use std::fs;
use std::path::{Path, PathBuf};

use logstore_read::relay::{self, Relay};
use logstore_read::source::SourceError;
use logstore_read::{StoredFile, limits};

use crate::batches::Batches;
use crate::effort::Effort;
use crate::events::Events;
use crate::miner::Miner;
use crate::shapes::Shapes;
use crate::tables::{BlockChunks, Tables};
use crate::values::Values;

pub struct InputFile {
    /// The relative path under which the store gives the file back.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0} files, and a store holds at most {limit}", limit = limits::FILES)]
    TooManyFiles(usize),
    #[error("cannot write the store: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot write the store: {0}")]
    Parquet(#[from] parquet::errors::ParquetError),
}

/// Buffers that a thread reuses from block to block.
#[derive(Default)]
struct Scratch {
    shapes: Shapes,
    events: Events,
    values: Values,
    numbers: model::Numbers,
    planes: Vec<u8>,
}

/// Writes the store of `files` into `folder`, which must exist.
pub fn write(files: &[InputFile], folder: &Path, threads: usize) -> Result<(), WriteError> {
    if files.len() > limits::FILES {
        return Err(WriteError::TooManyFiles(files.len()));
    }
    let listing = files.iter().map(|file| match fs::metadata(&file.path) {
        Ok(metadata) => Ok(StoredFile {
            name: file.name.clone(),
            size: metadata.len(),
        }),
        Err(source) => Err(SourceError::Io {
            name: file.name.clone(),
            source,
        }),
    });
    let listing: Vec<_> = listing.collect::<Result<_, _>>()?;
    let effort = Effort::for_corpus(listing.iter().map(|file| file.size).sum());

    let mut miner = Relay::new(Miner::new());
    let mut tables = Relay::new(Tables::create(folder)?);
    let jobs = Batches::new(files, effort.batch_weight)
        .map(|batch| (batch, miner.next_leg(), tables.next_leg()));
    relay::work_through(
        jobs,
        threads,
        |scratch: &mut Scratch, (batch, mut mining, mut writing)| {
            let Scratch {
                shapes,
                events,
                values,
                numbers,
                planes,
            } = scratch;
            let batch = batch?;
            let (mut unread, mut blocks) = (&batch.chunks[..], Vec::new());
            while !unread.is_empty() {
                shapes.read(&batch.text, &mut unread, effort.block_memory)?;
                let Some(mined) = mining.state().map(|miner| miner.mine(shapes)) else {
                    return Ok(());
                };
                if unread.is_empty() {
                    mining.pass_on();
                }
                let variables = events.gather(shapes, &mined);
                values.read(&batch.text, events, &variables.patterns);
                let rules = model::encode(events, values, effort, numbers);
                blocks.push(BlockChunks::compress(
                    &events.rows,
                    &rules,
                    numbers,
                    values,
                    effort,
                    planes,
                )?);
            }
            writing
                .state()
                .map(|tables| {
                    blocks
                        .into_iter()
                        .try_for_each(|block| tables.append(block))
                })
                .transpose()?;
            writing.pass_on();
            Ok::<_, WriteError>(())
        },
    )?;
    tables
        .finish()
        .close(&listing, miner.finish().templates(), effort)
}
