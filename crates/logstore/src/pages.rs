//! Parquet pages in standard encodings. They are put together here, not by the parquet crate, so
//! that zstd can be told to start a new Huffman table where the data changes character.

use std::io::{self, Write};

use logstore_read::limits;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page};

/// About what a new zstd block costs, in tables and in broken matches.
const TABLE_BITS: f32 = 1000.0;
/// Shorter streams are weighed together with the next.
const LEAST_STRETCH: usize = 96;
/// On this much text the highest levels take seconds, for a few percent.
const LONG_TEXT_BYTES: usize = 1 << 20;
const LONG_TEXT_LEVEL: i32 = 9;
/// With a window of 2 MiB, level 19 needs half the memory. Streams are shorter than that.
const WINDOW_LOG: u32 = 21;

/// `PLAIN` byte arrays. Like values lie together, and `ends` says where each such run ends.
pub(crate) fn strings<'a>(
    values: impl Iterator<Item = &'a [u8]>,
    ends: &[usize],
    level: i32,
) -> io::Result<CompressedPage> {
    let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
    for value in values {
        bytes.extend((value.len() as u32).to_le_bytes());
        bytes.extend_from_slice(value);
        offsets.push(bytes.len());
    }
    let level = if bytes.len() > LONG_TEXT_BYTES {
        level.min(LONG_TEXT_LEVEL)
    } else {
        level
    };
    data_page(
        &bytes,
        ends.iter().map(|&end| offsets[end]),
        offsets.len() - 1,
        Encoding::PLAIN,
        level,
    )
}

/// `BYTE_STREAM_SPLIT` 64-bit integers: all their lowest bytes, then the next, and so on.
pub(crate) fn integers(
    values: &[u64],
    ends: &[usize],
    level: i32,
    planes: &mut Vec<u8>,
) -> io::Result<CompressedPage> {
    let count = values.len();
    planes.clear();
    planes.resize(count * 8, 0);
    // Most codes are small, so most stretches of most planes stay zero.
    for (stretch, start) in values.chunks(1024).zip((0..).step_by(1024)) {
        let used = stretch.iter().fold(0, |used, value| used | value);
        for plane in (0..8).filter(|plane| (used >> (8 * plane)) as u8 != 0) {
            let bytes = &mut planes[plane * count + start..];
            bytes
                .iter_mut()
                .zip(stretch)
                .for_each(|(byte, value)| *byte = (value >> (8 * plane)) as u8);
        }
    }
    let ends = (0..8).flat_map(|plane| ends.iter().map(move |end| plane * count + end));
    data_page(planes, ends, count, Encoding::BYTE_STREAM_SPLIT, level)
}

/// `RLE_DICTIONARY` template ids, as one bit-packed run of whole bytes, which zstd can match.
pub(crate) fn dictionary(values: &[u32], level: i32) -> io::Result<[CompressedPage; 2]> {
    let (mut places, mut entries) = (vec![None; limits::TEMPLATES], Vec::new());
    let indices = values.iter().map(|&value| {
        *places[value as usize].get_or_insert_with(|| {
            entries.extend(value.to_le_bytes());
            (entries.len() / 4 - 1) as u16
        })
    });
    let indices: Vec<u16> = indices.collect();
    let count = entries.len() / 4;
    let width = if count <= 256 { 1 } else { 2 };
    let groups = values.len().div_ceil(8);
    let mut bytes = vec![8 * width as u8];
    let mut header = groups << 1 | 1;
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.push(header as u8);
    let length = bytes.len() + groups * 8 * width;
    match width {
        1 => bytes.extend(indices.iter().map(|&index| index as u8)),
        _ => bytes.extend(indices.iter().flat_map(|index| index.to_le_bytes())),
    }
    bytes.resize(length, 0);

    let buf = compress(&entries, [].into_iter(), level)?.into();
    let page = Page::DictionaryPage {
        buf,
        num_values: count as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    let indices = data_page(
        &bytes,
        [].into_iter(),
        values.len(),
        Encoding::RLE_DICTIONARY,
        level,
    )?;
    Ok([CompressedPage::new(page, entries.len()), indices])
}

fn data_page(
    bytes: &[u8],
    ends: impl Iterator<Item = usize>,
    count: usize,
    encoding: Encoding,
    level: i32,
) -> io::Result<CompressedPage> {
    let page = Page::DataPage {
        buf: compress(bytes, ends, level)?.into(),
        num_values: count as u32,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    Ok(CompressedPage::new(page, bytes.len()))
}

/// One zstd frame, with a new block at each of `ends` where that pays.
fn compress(bytes: &[u8], ends: impl Iterator<Item = usize>, level: i32) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), level)?;
    encoder.window_log(WINDOW_LOG)?;
    encoder.set_pledged_src_size(Some(bytes.len() as u64))?;
    let (mut written, mut weighed, mut block) = (0, 0, Histogram::default());
    for end in ends {
        if end - weighed < LEAST_STRETCH {
            continue;
        }
        let stretch = Histogram::of(&bytes[weighed..end]);
        if stretch.total > 0 {
            let joined = block.with(&stretch);
            block = if joined.bits()
                > block.bits() + stretch.bits() + TABLE_BITS + 4.0 * stretch.kinds()
            {
                encoder.write_all(&bytes[written..weighed])?;
                encoder.flush()?;
                written = weighed;
                stretch
            } else {
                joined
            };
        }
        weighed = end;
    }
    encoder.write_all(&bytes[written..])?;
    encoder.finish()
}

/// The bytes that zstd is likely to code as literals.
struct Histogram {
    counts: [u32; 256],
    total: u32,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            counts: [0; 256],
            total: 0,
        }
    }
}

impl Histogram {
    fn of(bytes: &[u8]) -> Self {
        let mut histogram = Self::default();
        // A long stream is sampled.
        let step = bytes.len() / 8192 + 1;
        for word in bytes
            .as_chunks::<8>()
            .0
            .iter()
            .step_by(step)
            .filter(|&&word| word != [word[0]; 8])
        {
            word.iter()
                .for_each(|&byte| histogram.counts[usize::from(byte)] += step as u32);
            histogram.total += 8 * step as u32;
        }
        histogram
    }

    fn with(&self, other: &Self) -> Self {
        Self {
            counts: std::array::from_fn(|byte| self.counts[byte] + other.counts[byte]),
            total: self.total + other.total,
        }
    }

    fn kinds(&self) -> f32 {
        self.counts.iter().filter(|&&count| count > 0).count() as f32
    }

    fn bits(&self) -> f32 {
        let used = self.counts.iter().filter(|&&count| count > 0);
        used.map(|&count| count as f32 * (self.total as f32 / count as f32).log2().max(1.0))
            .sum()
    }
}
