//! One pass over a corpus file: unpack, hash and copy.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::thread;

use bench_format::digest::{Hasher, ListedFile, starts_like_listing};
use bench_format::limits;

use super::error::CorpusError;
use super::sources::{Packing, Source};
use crate::base::files;
use crate::linux::interrupt;

const STEP_BYTES: usize = 512 << 10;

/// How compressed files start, and whether `unpack` reads them.
const MAGIC: [(&[u8], &str, bool); 6] = [
    (b"\x28\xb5\x2f\xfd", "zstd", true),
    (b"\x1f\x8b\x08", "gzip", true),
    (b"\xfd7zXZ\0", "xz", false),
    (b"BZh91AY&SY", "bzip2", false),
    (b"\x04\x22\x4d\x18", "lz4", false),
    (b"PK\x03\x04", "zip", false),
];

pub(super) fn read(
    source: &Source,
    copy: Option<&Path>,
    refuses_compressed: bool,
    is_alone: bool,
) -> Result<ListedFile, CorpusError> {
    let unreadable = |error| CorpusError::Io {
        path: source.path.clone(),
        source: error,
    };
    let mut content = open(source).map_err(unreadable)?;
    let mut next = || {
        if interrupt::is_pending() {
            return Err(unreadable(io::ErrorKind::Interrupted.into()));
        }
        let mut step = Vec::with_capacity(STEP_BYTES);
        content
            .by_ref()
            .take(STEP_BYTES as u64)
            .read_to_end(&mut step)
            .map_err(unreadable)?;
        Ok(step)
    };
    let mut step = next()?;
    if is_alone && starts_like_listing(&step) {
        return Err(CorpusError::LikeListing(source.path.clone()));
    }
    if let Some(&(_, format, unpackable)) = MAGIC
        .iter()
        .find(|(magic, ..)| refuses_compressed && step.starts_with(magic))
    {
        return Err(CorpusError::Compressed {
            file: source.path.display().to_string(),
            format,
            unpackable,
        });
    }

    let target = copy.map(|folder| folder.join(&source.name));
    let unwritable = |error| CorpusError::Io {
        path: target.clone().unwrap_or_default(),
        source: error,
    };
    let create = |path: &Path| files::create_parent(path).and_then(|()| File::create(path));
    let mut file = target
        .as_deref()
        .map(create)
        .transpose()
        .map_err(unwritable)?;
    let mut write = |step: &[u8]| {
        file.as_mut()
            .map_or(Ok(()), |file| file.write_all(step))
            .map_err(unwritable)
    };
    let mut hasher = Hasher::default();
    if step.len() < STEP_BYTES {
        write(&step)?;
        hasher.update(&step);
    } else {
        // Hashing takes as long as the rest together, so a large file gets a thread for it.
        thread::scope(|scope| {
            let (to_hash, steps) = sync_channel::<Vec<u8>>(4);
            scope.spawn(|| steps.into_iter().for_each(|step| hasher.update(&step)));
            let mut bytes = 0;
            while !step.is_empty() {
                bytes += step.len() as u64;
                if bytes > limits::CORPUS_BYTES {
                    return Err(CorpusError::TooLarge);
                }
                write(&step)?;
                to_hash.send(std::mem::replace(&mut step, next()?)).ok();
            }
            Ok(())
        })?;
    }
    let (sha256, bytes) = hasher.finish();
    Ok(ListedFile {
        name: source.name.clone(),
        bytes,
        sha256,
    })
}

fn open(source: &Source) -> io::Result<Box<dyn Read>> {
    let file = File::open(&source.path)?;
    Ok(match source.packing {
        Packing::None => Box::new(file),
        Packing::Zstd => {
            let mut decoder = zstd::Decoder::new(file)?;
            // As written by `zstd --long=31`.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        Packing::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(file))),
    })
}
