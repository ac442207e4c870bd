//! Whether shards that have no clean checkout had the same sources.

use std::collections::HashMap;

use bench_format::limits;
use bench_format::run::{Run, WRITTEN};
use bench_format::text::counted;

/// What the shards say of one file.
#[derive(Default)]
struct File<'a> {
    shards: usize,
    content: Option<&'a String>,
    is_code: bool,
    differs: bool,
    is_output: bool,
}

/// Why they may not have had the same, if they may not.
pub(crate) fn doubt(shards: &[&Run]) -> Option<String> {
    let is_exempt = |run: &&Run| run.has_clean_checkout() || !run.format().records_surroundings;
    if shards.len() < 2 || shards.iter().all(is_exempt) {
        return None;
    }
    let mut files = HashMap::<_, File>::new();
    for run in shards {
        let Some(sources) = &run.sources else {
            let most = counted(limits::SOURCE_FILES as u64, "file");
            return Some(format!(
                "their sources are not listed: the limit is {most}, and {} GiB",
                limits::SOURCE_BYTES >> 30
            ));
        };
        for (listed, is_code) in [(&sources.code, true), (&sources.other, false)] {
            for (name, content) in listed {
                let file = files.entry(name).or_default();
                file.shards += 1;
                file.is_code |= is_code;
                if content == WRITTEN {
                    file.is_output = true;
                } else {
                    file.differs |= *file.content.get_or_insert(content) != content;
                }
            }
        }
    }
    let is_unlike = |file: &&File| {
        !file.is_output && (file.differs || (file.is_code && file.shards < shards.len()))
    };
    let unlike = files.values().filter(is_unlike).count() as u64;
    (unlike > 0).then(|| format!("they differ in {}", counted(unlike, "file")))
}
