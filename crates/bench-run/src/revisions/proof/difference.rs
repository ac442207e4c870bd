//! The first place at which two outputs differ.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

const BYTES_BEFORE: u64 = 40;
const BYTES_AFTER: u64 = 40;

/// Its line, from 1, and that line of each file around the place. `None` if they are equal.
pub(super) fn first(files: [&Path; 2]) -> io::Result<Option<(u64, [String; 2])>> {
    let [mut own, mut other] = [
        BufReader::new(File::open(files[0])?).bytes(),
        BufReader::new(File::open(files[1])?).bytes(),
    ];
    let (mut line, mut line_start) = (1, 0);
    for offset in 0_u64.. {
        match (own.next().transpose()?, other.next().transpose()?) {
            (None, None) => break,
            (Some(b'\n'), Some(b'\n')) => (line, line_start) = (line + 1, offset + 1),
            (own, other) if own == other => {}
            _ => {
                let start = offset.saturating_sub(BYTES_BEFORE).max(line_start);
                let length = offset - start + BYTES_AFTER;
                return Ok(Some((
                    line,
                    [
                        excerpt(files[0], start, length)?,
                        excerpt(files[1], start, length)?,
                    ],
                )));
            }
        }
    }
    Ok(None)
}

/// With its line break, since that may be the difference.
fn excerpt(path: &Path, start: u64, length: u64) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes)
        .split_inclusive('\n')
        .next()
        .unwrap_or_default()
        .into())
}
