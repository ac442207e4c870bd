//! CSV and TSV, with a header, and quoted as in RFC 4180.

use bench_data::Json;

use crate::Error;
use crate::table::{Table, record, text, typed};

pub(crate) fn encode(table: &Table, delimiter: u8) -> Result<Vec<u8>, Error> {
    let (mut writer, mut scratch) = (
        csv::WriterBuilder::new()
            .delimiter(delimiter)
            .from_writer(Vec::new()),
        Vec::new(),
    );
    writer.write_record(&table.names)?;
    for row in table.rows() {
        row.iter()
            .try_for_each(|value| writer.write_field(text(value, &mut scratch)))?;
        writer.write_record(None::<&[u8]>)?;
    }
    Ok(writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?)
}

pub(crate) fn decode<'a>(
    bytes: &[u8],
    delimiter: u8,
    names: &'a mut Vec<String>,
) -> Result<Json<'a>, Error> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .from_reader(bytes);
    *names = reader.headers()?.iter().map(Into::into).collect();
    let (mut row, mut records) = (csv::StringRecord::new(), Vec::new());
    while reader.read_record(&mut row)? {
        records.push(record(names, row.iter().map(typed)));
    }
    Ok(Json::List(records))
}
