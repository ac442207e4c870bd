//! Parquet under zstd. A column has the type of its values; one of mixed types is text, by the
//! tables' rule.

use std::sync::Arc;

use bench_data::Json;
use bytes::Bytes;
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::Error;
use crate::table::{Table, record, text, typed};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Text,
    Mixed,
}

impl Kind {
    fn of<'d>(values: impl Iterator<Item = &'d Json<'d>> + Clone) -> Self {
        let holds = |kind: &Self| {
            values.clone().all(|value| match value {
                Json::Null => true,
                Json::Bool(_) => *kind == Self::Bool,
                Json::Negative(_) => *kind == Self::Signed,
                Json::Unsigned(number) => {
                    *kind == Self::Unsigned || (*kind == Self::Signed && *number <= i64::MAX as u64)
                }
                Json::Float(_) => *kind == Self::Float,
                _ => *kind == Self::Text && matches!(value, Json::Text(_)),
            })
        };
        [Self::Text, Self::Bool, Self::Signed, Self::Unsigned, Self::Float]
            .into_iter()
            .find(holds)
            .unwrap_or(Self::Mixed)
    }

    fn column(self, name: &str) -> ParquetResult<Arc<Type>> {
        let (physical, meaning) = match self {
            Self::Bool => (Physical::BOOLEAN, ConvertedType::NONE),
            Self::Signed => (Physical::INT64, ConvertedType::NONE),
            Self::Unsigned => (Physical::INT64, ConvertedType::UINT_64),
            Self::Float => (Physical::DOUBLE, ConvertedType::NONE),
            Self::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
            Self::Mixed => (Physical::BYTE_ARRAY, ConvertedType::NONE),
        };
        Type::primitive_type_builder(name, physical)
            .with_converted_type(meaning)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    }
}

pub(crate) fn encode(table: &Table) -> Result<Vec<u8>, Error> {
    let column = |place: usize| table.rows().map(move |row| row[place]);
    let kinds: Vec<_> = (0..table.names.len()).map(|place| Kind::of(column(place))).collect();
    let columns =
        kinds.iter().zip(&table.names).map(|(kind, name)| kind.column(name)).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("records").with_fields(columns).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_created_by("bench-codecs".into());
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
    let (mut group, mut scratch) = (file.next_row_group()?, Vec::new());
    for (place, kind) in kinds.into_iter().enumerate() {
        let (writer, values) = (group.next_column()?.expect("the schema has each column"), column(place));
        match kind {
            Kind::Bool => write::<BoolType>(writer, values, |value| *value == Json::Bool(true)),
            Kind::Float => write::<DoubleType>(writer, values, |value| {
                if let Json::Float(number) = value { *number } else { 0.0 }
            }),
            Kind::Signed | Kind::Unsigned => write::<Int64Type>(writer, values, |value| match *value {
                Json::Negative(number) => number,
                Json::Unsigned(number) => number as i64,
                _ => 0,
            }),
            Kind::Text | Kind::Mixed => {
                write::<ByteArrayType>(writer, values, |value| ByteArray::from(text(value, &mut scratch)))
            }
        }?;
    }
    group.close()?;
    Ok(file.into_inner()?)
}

fn write<'d, T: DataType>(
    mut writer: SerializedColumnWriter,
    values: impl Iterator<Item = &'d Json<'d>> + Clone,
    convert: impl FnMut(&Json) -> T::T,
) -> ParquetResult<()> {
    let present: Vec<_> = values.clone().map(|value| i16::from(*value != Json::Null)).collect();
    let values: Vec<_> = values.filter(|value| **value != Json::Null).map(convert).collect();
    writer.typed::<T>().write_batch(&values, Some(&present), None)?;
    writer.close()
}

pub(crate) fn decode(bytes: Bytes, names: &mut Vec<String>) -> Result<Json<'_>, Error> {
    use parquet::column::reader::ColumnReader as Reader;
    let file = SerializedFileReader::new(bytes)?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    *names = schema.columns().iter().map(|column| column.name().into()).collect();
    let mut records = Vec::new();
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let rows = group.metadata().num_rows() as usize;
        let column =
            |place: usize| match (group.get_column_reader(place)?, schema.column(place).converted_type()) {
                (Reader::BoolColumnReader(reader), _) => read(reader, rows, Json::Bool),
                (Reader::DoubleColumnReader(reader), _) => read(reader, rows, Json::Float),
                (Reader::Int64ColumnReader(reader), ConvertedType::UINT_64) => {
                    read(reader, rows, |bits| Json::Unsigned(bits as u64))
                }
                (Reader::Int64ColumnReader(reader), _) => read(reader, rows, Json::from),
                (Reader::ByteArrayColumnReader(reader), meaning) => {
                    read(reader, rows, |bytes| match String::from_utf8_lossy(bytes.data()) {
                        text if meaning == ConvertedType::UTF8 => Json::Text(text.into_owned().into()),
                        text => typed(&text),
                    })
                }
                _ => Err(Error::Unsupported("a column has a type that this codec does not write".into())),
            };
        let mut columns: Vec<_> =
            (0..names.len()).map(|place| column(place).map(Vec::into_iter)).collect::<Result<_, _>>()?;
        records
            .extend((0..rows).map(|_| {
                record(names, columns.iter_mut().map(|column| column.next().unwrap_or(Json::Null)))
            }));
    }
    Ok(Json::List(records))
}

fn read<T: DataType>(
    mut reader: parquet::column::reader::ColumnReaderImpl<T>,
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
