//! Finds the harnesses that the project in the present folder uses.

use std::path::Path;

use bench_format::plan::harness::Kind;
use bench_harness::signs::{IN_SOURCES, Sources};

use crate::error::Error;
use crate::git;
use crate::output::say;

/// In any of these revisions, so that a harness which one of them lacks is noticed.
pub fn find(revisions: [&str; 2]) -> Result<Vec<Kind>, Error> {
    let (mut kinds, mut hints) = (Vec::new(), Vec::new());
    for sources in &IN_SOURCES {
        let Some(file) = revisions
            .into_iter()
            .find_map(|revision| git::file_with(revision, sources.patterns, sources.files))
        else {
            continue;
        };
        if sources.kind == Kind::GoogleBenchmark {
            hints.push(format!("{file} uses Google Benchmark, which needs: --harness google-benchmark --build 'CMD' -- PROGRAM"));
        } else if has_manifest(sources) {
            kinds.push(sources.kind);
        } else {
            hints.push(format!(
                "{file} uses {}; to run that, start in the folder of its {}",
                sources.kind, sources.manifests[0]
            ));
        }
    }
    if !kinds.is_empty() {
        hints
            .iter()
            .for_each(|hint| say(&format!("not run: {}", bench_format::text::printable(hint))));
        return Ok(kinds);
    }
    hints.push("name one with --harness, or give a command to measure after `--`, as in: --build make -- './tool input'".into());
    Err(Error::Usage(format!(
        "found no benchmarks of Criterion, divan, Go or pytest-benchmark in or under this folder\n{}",
        hints.join("\n")
    )))
}

fn has_manifest(sources: &Sources) -> bool {
    let Ok(here) = std::env::current_dir() else {
        return false;
    };
    let has_one = |folder: &Path| {
        sources
            .manifests
            .iter()
            .any(|name| folder.join(name).exists())
    };
    sources.manifests.is_empty() || here.ancestors().any(has_one)
}
