//! Writes pages into the store's Parquet files, with no statistics or indexes: in a small store
//! they would outweigh the data.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, thread};

use bytes::Bytes;
use logstore_read::StoredFile;
use logstore_read::layout::{self, Rule, Table};
use parquet::basic::{Compression, PageType};
use parquet::column::page::{CompressedPage, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;

use crate::model::Numbers;
use crate::values::Values;
use crate::{Effort, WriteError, pages};

/// The pages of one column of one row group.
type Chunk = Vec<CompressedPage>;

const BLOCK_TABLES: [&Table; 4] = [
    &layout::ROWS,
    &layout::VARIABLES,
    &layout::NUMBERS,
    &layout::WORDS,
];

/// One block's chunk of each of [`BLOCK_TABLES`].
pub(crate) struct BlockChunks([Chunk; 4]);

impl BlockChunks {
    pub fn compress(
        rows: &[u32],
        rules: &[Rule],
        numbers: &Numbers,
        values: &Values,
        effort: Effort,
        planes: &mut Vec<u8>,
    ) -> Result<Self, WriteError> {
        let level = effort.zstd_level;
        let rules: Vec<_> = rules
            .iter()
            .enumerate()
            .map(|(own, rule)| rule.print(own))
            .collect();
        let words = numbers.words.iter().map(|&word| values.words.get(word));
        let mut integers =
            || pages::integers(&numbers.numbers, &numbers.stream_ends, level, planes);
        let others = || -> io::Result<_> {
            let rules = pages::strings(rules.iter().map(Vec::as_slice), &[], level)?;
            Ok((
                pages::dictionary(rows, level)?,
                rules,
                pages::strings(words, &numbers.word_ends, level)?,
            ))
        };
        let (integers, others) = if effort.one_batch {
            thread::scope(|scope| {
                let others = scope.spawn(others);
                (
                    integers(),
                    others
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                )
            })
        } else {
            (integers(), others())
        };
        let (rows, rules, words) = others?;
        Ok(Self([
            rows.into(),
            vec![rules],
            vec![integers?],
            vec![words],
        ]))
    }
}

pub(crate) struct Tables {
    folder: PathBuf,
    block_tables: Vec<TableWriter>,
}

impl Tables {
    pub fn create(folder: &Path) -> Result<Self, WriteError> {
        let block_tables = BLOCK_TABLES
            .iter()
            .map(|table| TableWriter::create(folder, table));
        Ok(Self {
            folder: folder.into(),
            block_tables: block_tables.collect::<Result<_, _>>()?,
        })
    }

    pub fn append(&mut self, chunks: BlockChunks) -> Result<(), WriteError> {
        self.block_tables
            .iter_mut()
            .zip(chunks.0)
            .try_for_each(|(table, chunk)| table.append([chunk]))
    }

    pub fn close<'a>(
        mut self,
        files: &[StoredFile],
        templates: impl Iterator<Item = &'a [u8]>,
        effort: Effort,
    ) -> Result<(), WriteError> {
        let level = effort.zstd_level;
        let sizes: Vec<_> = files.iter().map(|file| file.size).collect();
        let mut listing = TableWriter::create(&self.folder, &layout::FILES)?;
        listing.append([
            vec![pages::strings(
                files.iter().map(|file| file.name.as_bytes()),
                &[],
                level,
            )?],
            vec![pages::integers(&sizes, &[], level, &mut Vec::new())?],
        ])?;
        let mut texts = TableWriter::create(&self.folder, &layout::TEMPLATES)?;
        texts.append([vec![pages::strings(templates, &[], level)?]])?;
        self.block_tables.extend([listing, texts]);
        self.block_tables
            .into_iter()
            .try_for_each(|table| Ok(table.0.close().map(drop)?))
    }
}

struct TableWriter(SerializedFileWriter<File>);

impl TableWriter {
    fn create(folder: &Path, table: &Table) -> Result<Self, WriteError> {
        let properties = WriterProperties::builder()
            .set_created_by(String::new())
            .set_offset_index_disabled(true);
        let (file, schema) = (
            File::create(folder.join(table.file))?,
            parse_message_type(table.schema)?,
        );
        Ok(Self(SerializedFileWriter::new(
            file,
            Arc::new(schema),
            Arc::new(properties.build()),
        )?))
    }

    fn append(&mut self, chunks: impl IntoIterator<Item = Chunk>) -> Result<(), WriteError> {
        let columns = self.0.schema_descr().columns().to_vec();
        let mut group = self.0.next_row_group()?;
        for (chunk, column) in chunks.into_iter().zip(columns) {
            let mut metadata = ColumnChunkMetaData::builder(column)
                .set_compression(Compression::ZSTD(Default::default()))
                .set_encodings(chunk.iter().map(CompressedPage::encoding).collect());
            let mut sink = TrackedWrite::new(Vec::new());
            let (mut rows, mut uncompressed) = (0, 0);
            for page in chunk {
                let written = SerializedPageWriter::new(&mut sink).write_page(page)?;
                uncompressed += written.uncompressed_size as i64;
                metadata = if written.page_type == PageType::DICTIONARY_PAGE {
                    metadata.set_dictionary_page_offset(Some(written.offset as i64))
                } else {
                    rows = written.num_values;
                    metadata.set_data_page_offset(written.offset as i64)
                };
            }
            let bytes = Bytes::from(sink.into_inner()?);
            let metadata = metadata
                .set_num_values(rows.into())
                .set_total_compressed_size(bytes.len() as i64)
                .set_total_uncompressed_size(uncompressed)
                .build()?;
            let closed = ColumnCloseResult {
                bytes_written: bytes.len() as u64,
                rows_written: rows.into(),
                metadata,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(&bytes, closed)?;
        }
        group.close()?;
        Ok(())
    }
}
