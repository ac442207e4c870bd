//! Parquet under zstd. A column has the type of its values; one of mixed types is text, by the
//! tables' rule.

use std::sync::Arc;

use bench_data::Json;
use bytes::Bytes;
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader as Reader, ColumnReaderImpl};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::Error;
use crate::table::{Table, record, text, typed};

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Empty,
    Bool,
    /// Both signed and unsigned columns could hold it.
    Natural,
    Signed,
    Unsigned,
    Float,
    Text,
    Mixed,
}

impl Kind {
    fn with(self, value: &Json) -> Self {
        let own = match *value {
            Json::Null => return self,
            Json::Bool(_) => Self::Bool,
            Json::Negative(_) => Self::Signed,
            Json::Unsigned(number) if number <= i64::MAX as u64 => Self::Natural,
            Json::Unsigned(_) => Self::Unsigned,
            Json::Float(_) => Self::Float,
            Json::Text(_) => Self::Text,
            _ => Self::Mixed,
        };
        match (self, own) {
            (Self::Empty, kind) | (Self::Natural, kind @ (Self::Signed | Self::Unsigned)) => kind,
            (kind @ (Self::Signed | Self::Unsigned), Self::Natural) => kind,
            _ if self == own => own,
            _ => Self::Mixed,
        }
    }

    fn field(self, name: &str) -> ParquetResult<Arc<Type>> {
        let (physical, meaning) = match self {
            Self::Bool => (Physical::BOOLEAN, ConvertedType::NONE),
            Self::Natural | Self::Signed => (Physical::INT64, ConvertedType::NONE),
            Self::Unsigned => (Physical::INT64, ConvertedType::UINT_64),
            Self::Float => (Physical::DOUBLE, ConvertedType::NONE),
            Self::Empty | Self::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
            Self::Mixed => (Physical::BYTE_ARRAY, ConvertedType::NONE),
        };
        Type::primitive_type_builder(name, physical)
            .with_converted_type(meaning)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    }
}

/// Its values are in the one list that its kind uses.
#[derive(Clone, Default)]
struct Column {
    kind: Kind,
    present: Vec<i16>,
    flags: Vec<bool>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    /// Back to back, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Column {
    fn push(&mut self, value: &Json, scratch: &mut Vec<u8>) {
        self.present.push(i16::from(!matches!(value, Json::Null)));
        match (self.kind == Kind::Mixed, value) {
            (_, Json::Null) => {}
            (false, &Json::Bool(flag)) => self.flags.push(flag),
            (false, &Json::Negative(number)) => self.integers.push(number),
            (false, &Json::Unsigned(number)) => self.integers.push(number as i64),
            (false, &Json::Float(number)) => self.floats.push(number),
            _ => {
                self.text.extend_from_slice(text(value, scratch));
                self.ends.push(self.text.len());
            }
        }
    }

    fn write(self, mut writer: SerializedColumnWriter) -> ParquetResult<()> {
        let present = Some(&self.present[..]);
        match self.kind {
            Kind::Bool => writer
                .typed::<BoolType>()
                .write_batch(&self.flags, present, None),
            Kind::Float => writer
                .typed::<DoubleType>()
                .write_batch(&self.floats, present, None),
            Kind::Natural | Kind::Signed | Kind::Unsigned => writer
                .typed::<Int64Type>()
                .write_batch(&self.integers, present, None),
            Kind::Empty | Kind::Text | Kind::Mixed => {
                let (text, mut start) = (Bytes::from(self.text), 0);
                let values: Vec<ByteArray> = self
                    .ends
                    .iter()
                    .map(|&end| text.slice(std::mem::replace(&mut start, end)..end).into())
                    .collect();
                writer
                    .typed::<ByteArrayType>()
                    .write_batch(&values, present, None)
            }
        }?;
        writer.close()
    }
}

pub(crate) fn encode(table: &Table) -> Result<Vec<u8>, Error> {
    // Row by row, as the records lie in memory.
    let (mut columns, mut scratch) = (vec![Column::default(); table.names.len()], Vec::new());
    for row in table.rows() {
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, value)| column.kind = column.kind.with(value));
    }
    for row in table.rows() {
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, value)| column.push(value, &mut scratch));
    }
    let fields = columns
        .iter()
        .zip(&table.names)
        .map(|(column, name)| column.kind.field(name))
        .collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("records")
        .with_fields(fields)
        .build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_created_by("bench-codecs".into());
    let mut file =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
    let mut group = file.next_row_group()?;
    for column in columns {
        column.write(group.next_column()?.expect("the schema has each column"))?;
    }
    group.close()?;
    Ok(file.into_inner()?)
}

pub(crate) fn decode(bytes: Bytes, names: &mut Vec<String>) -> Result<Json<'_>, Error> {
    let file = SerializedFileReader::new(bytes)?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    *names = schema
        .columns()
        .iter()
        .map(|column| column.name().into())
        .collect();
    let mut records = Vec::new();
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let rows = group.metadata().num_rows() as usize;
        let column = |place: usize| match (
            group.get_column_reader(place)?,
            schema.column(place).converted_type(),
        ) {
            (Reader::BoolColumnReader(reader), _) => read(reader, rows, Json::Bool),
            (Reader::DoubleColumnReader(reader), _) => read(reader, rows, Json::Float),
            (Reader::Int64ColumnReader(reader), ConvertedType::UINT_64) => {
                read(reader, rows, |bits| Json::Unsigned(bits as u64))
            }
            (Reader::Int64ColumnReader(reader), _) => read(reader, rows, Json::from),
            (Reader::ByteArrayColumnReader(reader), meaning) => read(reader, rows, |bytes| {
                match String::from_utf8_lossy(bytes.data()) {
                    text if meaning == ConvertedType::UTF8 => Json::Text(text.into_owned().into()),
                    text => typed(&text),
                }
            }),
            _ => Err(Error::Unsupported(
                "a column has a type that this codec does not write".into(),
            )),
        };
        let mut columns: Vec<_> = (0..names.len())
            .map(|place| column(place).map(Vec::into_iter))
            .collect::<Result<_, _>>()?;
        records.extend((0..rows).map(|_| {
            record(
                names,
                columns
                    .iter_mut()
                    .map(|column| column.next().unwrap_or(Json::Null)),
            )
        }));
    }
    Ok(Json::List(records))
}

fn read<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    rows: usize,
    convert: impl Fn(T::T) -> Json<'static>,
) -> Result<Vec<Json<'static>>, Error> {
    let (mut present, mut values) = (Vec::new(), Vec::new());
    reader.read_records(rows, Some(&mut present), None, &mut values)?;
    let mut values = values.into_iter().map(convert);
    Ok(present
        .into_iter()
        .map(|level| if level == 1 { values.next() } else { None }.unwrap_or(Json::Null))
        .collect())
}
