//! A spawned child starts with the helper's resident memory as its own peak, and the helper is the
//! same large program as the runner. This keeps resident only the code that the helper runs.

use std::{fs, io};

use nix::libc;
use nix::unistd::fork;

/// Where pages are larger, the kernel refuses the advice for some pieces, and they stay longer.
const CODE_PIECE_BYTES: usize = 8 << 10;
/// Few constants are touched, and most of them are the tokenizers' tables. Each cut takes time.
const DATA_PIECE_BYTES: usize = 16 << 10;

/// Returns in two processes. The one that gets `true` is small; the other must exit.
/// There must be only one thread.
#[allow(unsafe_code)]
pub(super) fn continue_in_small_copy() -> io::Result<bool> {
    // One touch of a file's page maps up to 2 MiB around it, but never past the end of a mapping.
    // Advice on every other piece cuts the program's mappings into short ones.
    for line in fs::read_to_string("/proc/self/maps")?.lines() {
        let Some((start, end)) = read_only_file_range(line) else {
            continue;
        };
        let piece_bytes = if line.contains(" r-x") {
            CODE_PIECE_BYTES
        } else {
            DATA_PIECE_BYTES
        };
        for piece in (start..end).step_by(2 * piece_bytes) {
            // SAFETY: the range is mapped, and this advice changes no content.
            unsafe {
                libc::madvise(
                    piece as *mut _,
                    piece_bytes.min(end - piece),
                    libc::MADV_RANDOM,
                )
            };
        }
    }
    // A copy has none of the file's pages mapped, and a high-water mark of its own.
    // SAFETY: there is one thread.
    Ok(unsafe { fork() }?.is_child())
}

fn read_only_file_range(line: &str) -> Option<(usize, usize)> {
    let (range, _) = line
        .split_once(" r-")
        .filter(|(_, rest)| rest.contains('/'))?;
    let (start, end) = range.split_once('-')?;
    Some((
        usize::from_str_radix(start, 16).ok()?,
        usize::from_str_radix(end, 16).ok()?,
    ))
}
