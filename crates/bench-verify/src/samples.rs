//! Stage 2 for `samples.jsonl`: each line is a valid sample. It is read in batches, each parsed on
//! all cores, so memory does not grow with the file.

use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use bench_format::cell::Cell;
use bench_format::digest::Hasher;
use bench_format::layout::SAMPLES;
use bench_format::limits;
use bench_format::run::Sample;
use bench_format::schema::Document;
use bench_format::verdict::ProblemCode as Code;
use rayon::prelude::*;

use crate::problems::Problems;
use crate::schema::{Schema, classify};
use crate::seal::Sealed;

const BATCH_BYTES: u64 = 2 << 20;
/// A smaller batch is parsed on this thread.
const PARALLEL_LINES: usize = 1024;

/// Calls `each` for the samples, in order, for as long as there is no problem.
pub(crate) fn read(sealed: &Sealed, problems: &mut Problems, mut each: impl FnMut(&Sample)) {
    let mut hasher = Hasher::default();
    let mut file = match File::open(sealed.path(SAMPLES)) {
        Ok(file) => file,
        Err(error) => return problems.add(Code::Unreadable, format!("{SAMPLES}: {error}")),
    };
    let (mut batch, mut number) = (Vec::new(), 0_u64);
    while !problems.is_full() {
        match file.by_ref().take(BATCH_BYTES).read_to_end(&mut batch) {
            Ok(0) if batch.is_empty() => {
                // What is judged must be what was sealed, even if the file has just been replaced.
                let is_sealed = hasher.finish().0 == sealed.files[SAMPLES].sha256;
                problems.require(is_sealed, Code::DigestMismatch, || {
                    format!("{SAMPLES} changed while it was being read")
                });
                return;
            }
            Ok(0) => {
                return problems.add(
                    Code::InvalidJson,
                    format!("{SAMPLES}: line {} is cut short", number + 1),
                );
            }
            Ok(read) => hasher.update(&batch[batch.len() - read..]),
            Err(error) => return problems.add(Code::Unreadable, format!("{SAMPLES}: {error}")),
        }
        let mut whole = 0;
        let lines: Vec<_> = memchr::memchr_iter(b'\n', &batch)
            .map(|end| &batch[std::mem::replace(&mut whole, end + 1)..end])
            .collect();
        let too_long = lines
            .iter()
            .copied()
            .chain([&batch[whole..]])
            .position(|line| line.len() > limits::SAMPLE_BYTES);
        if let Some(at) = too_long {
            let line = number + at as u64 + 1;
            return problems.add(
                Code::OverLimit,
                format!(
                    "{SAMPLES}: line {line} is longer than {} bytes",
                    limits::SAMPLE_BYTES
                ),
            );
        }
        // In slices, since a batch of empty lines is a million of them.
        for lines in lines.chunks(8 * PARALLEL_LINES) {
            let parsed: Vec<_> = match lines.len() {
                ..PARALLEL_LINES => lines.iter().map(|line| parse(line)).collect(),
                _ => lines.par_iter().map(|line| parse(line)).collect(),
            };
            for sample in &parsed {
                number += 1;
                match sample {
                    Ok(sample) if problems.is_empty() => each(sample),
                    Ok(_) => {}
                    Err((code, cause)) => {
                        problems.add(*code, format!("{SAMPLES}, line {number}: {cause}"))
                    }
                }
            }
            if problems.is_full() {
                return;
            }
        }
        if number > limits::RUNS {
            return problems.add(
                Code::OverLimit,
                format!("{SAMPLES} has over {} lines", limits::RUNS),
            );
        }
        batch.drain(..whole);
    }
}

fn parse(line: &[u8]) -> Result<Sample<'_>, (Code, String)> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::of(Document::Sample));
    let sample: Sample = SCHEMA.parse(line)?;
    // The cell stays text, for speed; only one with several keys can repeat one.
    if sample.cell.get().contains(',') {
        serde_json::from_str::<Cell>(sample.cell.get()).map_err(classify)?;
    }
    Ok(sample)
}
