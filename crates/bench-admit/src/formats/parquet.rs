//! Every raw sample, as one Parquet table.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use bench_format::TiVec;
use bench_format::ids::CellId;
use bench_format::run::Sample;
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use serde::Serialize;

use crate::error::Error;
use crate::judged::Sound;

const GROUP_ROWS: usize = 1 << 16;

type Field<T> = (&'static str, fn(&Sample) -> Option<T>);

const TEXTS: [Field<String>; 10] = [
    ("outcome", |sample| word(sample.outcome)),
    ("incident", |sample| word(sample.incident)),
    ("peak_rss_method", |sample| word(sample.peak_rss_method)),
    ("stdout_sha256", |sample| word(sample.stdout_sha256)),
    ("files_sha256", |sample| word(sample.files_sha256)),
    ("reported", |sample| {
        (!sample.reported.is_empty()).then(|| serde_json::json!(sample.reported).to_string())
    }),
    ("metrics", |sample| {
        (!sample.metrics.is_empty()).then(|| serde_json::json!(sample.metrics).to_string())
    }),
    ("units", |sample| {
        (!sample.units.is_empty()).then(|| serde_json::json!(sample.units).to_string())
    }),
    ("timing", |sample| {
        Some(serde_json::json!(sample.timing.as_ref()?).to_string())
    }),
    ("fixed_time", |sample| word(sample.fixed_time)),
];
const COUNTS: [Field<u64>; 17] = [
    ("seq", |sample| Some(sample.seq)),
    ("round", |sample| Some(sample.round.into())),
    ("start_ns", |sample| Some(sample.start_ns)),
    ("wall_ns", |sample| sample.wall_ns),
    ("cpu_ns", |sample| sample.cpu_ns),
    ("user_ns", |sample| sample.user_ns),
    ("peak_rss_bytes", |sample| sample.peak_rss_bytes),
    ("read_bytes", |sample| sample.read_bytes),
    ("exit_code", |sample| sample.exit_code?.try_into().ok()),
    ("signal", |sample| sample.signal?.try_into().ok()),
    ("stdout_bytes", |sample| sample.stdout_bytes),
    ("stderr_bytes", |sample| sample.stderr_bytes),
    ("stored_bytes", |sample| sample.stored_bytes),
    ("physical_bytes", |sample| sample.physical_bytes),
    ("file_count", |sample| sample.file_count),
    ("foreign_files", |sample| sample.foreign_files),
    ("old_files", |sample| sample.old_files),
];
const FLAGS: [Field<bool>; 3] = [
    ("warmup", |sample| Some(sample.warmup)),
    ("stdin_consumed", |sample| sample.stdin_consumed),
    ("beside_server", |sample| sample.beside_server),
];

fn word(value: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(value).ok()?.as_str()?.into())
}

/// The rows of one row group, by column.
#[derive(Default)]
struct Group {
    /// The subject, the cell as JSON, and its status, without which a wrong answer would read as `ok`.
    names: [Vec<Option<ByteArray>>; 3],
    texts: [Vec<Option<ByteArray>>; TEXTS.len()],
    counts: [Vec<Option<i64>>; COUNTS.len()],
    flags: [Vec<Option<bool>>; FLAGS.len()],
}

pub fn render(Sound { whole, .. }: Sound) -> Result<Vec<u8>, Error> {
    if io::stdout().is_terminal() {
        return Err(Error::format("parquet")(
            "this is binary; redirect it to a file",
        ));
    }
    let mut writer = open().map_err(Error::format("parquet"))?;
    let (mut group, mut written) = (Group::default(), Ok(()));
    for admitted in whole.parts() {
        let plan = admitted.plan();
        let mut names: TiVec<CellId, _> = plan
            .cells
            .iter()
            .map(|_| <[ByteArray; 3]>::default())
            .collect();
        for cell in plan.cells_run() {
            names[cell] = [
                plan.subject_of(cell).name.as_str(),
                &plan.label(cell).json(),
                &admitted.status(cell).0.to_string(),
            ]
            .map(ByteArray::from);
        }
        let read = admitted.each_sample(|cell, sample| {
            group
                .names
                .iter_mut()
                .zip(&names[cell])
                .for_each(|(column, name)| column.push(Some(name.clone())));
            group
                .texts
                .iter_mut()
                .zip(TEXTS)
                .for_each(|(column, (_, get))| {
                    column.push(get(sample).map(|text| text.into_bytes().into()))
                });
            group
                .counts
                .iter_mut()
                .zip(COUNTS)
                .for_each(|(column, (_, get))| column.push(get(sample).map(|count| count as i64)));
            group
                .flags
                .iter_mut()
                .zip(FLAGS)
                .for_each(|(column, (_, get))| column.push(get(sample)));
            if group.names[0].len() == GROUP_ROWS && written.is_ok() {
                written = std::mem::take(&mut group).write(&mut writer);
            }
        });
        read.map_err(|_| Error::Changed)?;
    }
    written
        .and_then(|()| group.write(&mut writer))
        .and_then(|()| writer.into_inner())
        .map_err(Error::format("parquet"))
}

fn open() -> ParquetResult<SerializedFileWriter<Vec<u8>>> {
    let texts = ["subject", "cell", "cell_status"]
        .into_iter()
        .chain(TEXTS.map(|field| field.0))
        .map(|name| format!("optional binary {name} (UTF8);"));
    let counts = COUNTS.map(|(name, _)| format!("optional int64 {name} (UINT_64);"));
    let columns: String = texts
        .chain(counts)
        .chain(FLAGS.map(|(name, _)| format!("optional boolean {name};")))
        .collect();
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .build();
    SerializedFileWriter::new(
        Vec::new(),
        Arc::new(parse_message_type(&format!(
            "message samples {{ {columns} }}"
        ))?),
        Arc::new(properties),
    )
}

impl Group {
    fn write(self, writer: &mut SerializedFileWriter<Vec<u8>>) -> ParquetResult<()> {
        let mut group = writer.next_row_group()?;
        self.names
            .into_iter()
            .chain(self.texts)
            .try_for_each(|column| write_column::<ByteArrayType>(&mut group, column))?;
        self.counts
            .into_iter()
            .try_for_each(|column| write_column::<Int64Type>(&mut group, column))?;
        self.flags
            .into_iter()
            .try_for_each(|column| write_column::<BoolType>(&mut group, column))?;
        group.close().map(drop)
    }
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<Vec<u8>>,
    column: Vec<Option<T::T>>,
) -> ParquetResult<()> {
    let present: Vec<_> = column
        .iter()
        .map(|value| i16::from(value.is_some()))
        .collect();
    let mut writer = group
        .next_column()?
        .expect("the schema has a column for each field");
    writer.typed::<T>().write_batch(
        &column.into_iter().flatten().collect::<Vec<_>>(),
        Some(&present),
        None,
    )?;
    writer.close()
}
