//! A fuzzer's input is several files, with a separator between them.

use std::sync::Once;

pub const SEPARATOR: &[u8] = b"\n--next file--\n";

pub fn split(mut input: &[u8]) -> Vec<&[u8]> {
    let mut files = Vec::new();
    while let Some(at) = input
        .windows(SEPARATOR.len())
        .position(|window| window == SEPARATOR)
    {
        files.push(&input[..at]);
        input = &input[at + SEPARATOR.len()..];
    }
    files.push(input);
    files
}

/// libFuzzer aborts on any panic, even one of the parquet crate's that the reader catches.
pub fn allow_handled_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let abort = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !logstore_read::panic_is_handled() {
                abort(panic);
            }
        }));
    });
}
