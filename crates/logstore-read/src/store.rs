//! Opens a store and rebuilds its blocks.

use std::io;
use std::path::Path;

use parquet::data_type::{ByteArrayType, Int32Type, Int64Type};

use crate::block::Block;
use crate::layout::{self, Template};
use crate::relay::{self, Relay};
use crate::table::{Budget, TableReader};
use crate::walk::Walk;
use crate::{ReadError, limits};
use bench_format::run::LogCounts;

#[derive(Debug, PartialEq)]
pub struct StoredFile {
    pub name: String,
    pub size: u64,
}

/// Templates that differ only in their line end are versions of one template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TemplateVersion {
    pub id: u32,
    pub version: u32,
}

/// Receives what a store holds, in order.
pub trait Visitor: Send {
    /// The next bytes of a file. Called at least once for each, even an empty one.
    fn bytes(&mut self, file: usize, bytes: &[u8]) -> io::Result<()>;

    /// The next record, with its first template if it has one.
    #[inline]
    fn record(&mut self, _file: usize, _template: Option<TemplateVersion>) {}
}

pub struct Store {
    files: Vec<StoredFile>,
    templates: Vec<Template>,
    rows: TableReader,
    variables: TableReader,
    numbers: TableReader,
    words: TableReader,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, ReadError> {
        let open = |table| TableReader::open(folder, table);
        let store = Self {
            files: read_files(&open(&layout::FILES)?)?,
            templates: read_templates(&open(&layout::TEMPLATES)?)?,
            rows: open(&layout::ROWS)?,
            variables: open(&layout::VARIABLES)?,
            numbers: open(&layout::NUMBERS)?,
            words: open(&layout::WORDS)?,
        };
        for table in [&store.variables, &store.numbers, &store.words] {
            table.require_groups(store.rows.groups())?;
        }
        Ok(store)
    }

    pub fn files(&self) -> &[StoredFile] {
        &self.files
    }

    /// Rebuilds every file, and counts its records and templates.
    pub fn read(&self, visitor: &mut impl Visitor) -> Result<LogCounts, ReadError> {
        let total = self
            .files
            .iter()
            .fold(0_u64, |total, file| total.saturating_add(file.size));
        let most_bytes = total.min(limits::BLOCK_BYTES as u64) as usize;
        let mut relay = Relay::new(Walk::new(&self.files, &self.templates, visitor));
        let jobs = (0..self.rows.groups()).map(|index| (index, relay.next_leg()));
        let threads = relay::workers().min(self.rows.groups());
        relay::work_through(jobs, threads, |block: &mut Block, (index, mut leg)| {
            self.load(index, most_bytes, block)?;
            block
                .rebuild(&self.templates, most_bytes)
                .map_err(|fault| ReadError::Block {
                    block: index,
                    fault,
                })?;
            leg.state()
                .map(|walk| walk.block(index, block))
                .transpose()?;
            leg.pass_on();
            Ok(())
        })?;
        relay.finish().finish()
    }

    /// No column needs more than a few entries for each byte that it rebuilds.
    fn load(&self, index: usize, most_bytes: usize, block: &mut Block) -> Result<(), ReadError> {
        let budget = |values: usize, bytes_each: usize, text_bytes: usize| {
            let values = values.min(2 * most_bytes);
            Budget {
                values,
                bytes: values * bytes_each + text_bytes + 1024,
            }
        };
        self.rows
            .read::<Int32Type>(index, 0, budget(limits::BLOCK_ROWS, 8, 0), &mut block.rows)?;
        let rules = budget(limits::SLOTS, 160, most_bytes);
        self.variables
            .read::<ByteArrayType>(index, 0, rules, &mut block.rules)?;
        let numbers = budget(2 * limits::BLOCK_VALUES, 8, 0);
        self.numbers
            .read::<Int64Type>(index, 0, numbers, &mut block.numbers)?;
        let words = budget(limits::BLOCK_VALUES, 4, most_bytes);
        self.words
            .read::<ByteArrayType>(index, 0, words, &mut block.words)
    }
}

fn read_files(table: &TableReader) -> Result<Vec<StoredFile>, ReadError> {
    table.require_groups(1)?;
    let budget = Budget {
        values: limits::FILES,
        bytes: limits::BLOCK_BYTES,
    };
    let (mut names, mut sizes) = (Vec::new(), Vec::new());
    table.read::<ByteArrayType>(0, 0, budget, &mut names)?;
    table.read::<Int64Type>(0, 1, budget, &mut sizes)?;
    let files = names
        .iter()
        .zip(sizes)
        .map(|(name, size)| match name.as_utf8() {
            Ok(name) if name.split('/').all(|part| !matches!(part, "" | "." | "..")) => {
                Ok(StoredFile {
                    name: name.into(),
                    size: size as u64,
                })
            }
            _ => Err(ReadError::FileName(
                String::from_utf8_lossy(name.data()).into(),
            )),
        });
    files.collect()
}

fn read_templates(table: &TableReader) -> Result<Vec<Template>, ReadError> {
    table.require_groups(1)?;
    let budget = Budget {
        values: limits::TEMPLATES,
        bytes: limits::TEMPLATE_BYTES + 4 * limits::TEMPLATES,
    };
    let mut texts = Vec::new();
    table.read::<ByteArrayType>(0, 0, budget, &mut texts)?;
    (texts
        .iter()
        .map(|text| Template::parse(text.data().to_vec()))
        .collect::<Option<Vec<_>>>())
    .filter(|all| {
        all.iter()
            .map(|template| template.slots.len())
            .sum::<usize>()
            <= limits::SLOTS
    })
    .ok_or(ReadError::Table {
        table: layout::TEMPLATES.file,
        cause: "a placeholder is not closed, or there are too many".into(),
    })
}
