//! The verdict that `--record` saves beside a bundle.

use std::fs;
use std::path::{Path, PathBuf};

use bench_format::limits;
use bench_format::verdict::Verdict;

use crate::error::Error;
use crate::files::{self, read};
use crate::output;

/// What it adds to the bundle's path.
pub const RECORD_SUFFIX: &str = ".verdict.json";

/// Beside the bundle, even if its path is `.` or ends in a slash.
fn record_path(bundle: &Path) -> PathBuf {
    let mut path = bundle
        .canonicalize()
        .unwrap_or_else(|_| bundle.into())
        .into_os_string();
    path.push(RECORD_SUFFIX);
    path.into()
}

pub fn save(bundle: &Path, verdict: &Verdict) -> Result<(), Error> {
    files::replace(&record_path(bundle), &output::json(verdict))
}

/// The verdict that `--record` saved, or why it cannot be read. It may come from a stranger too.
pub fn load(bundle: &Path) -> Option<Result<Verdict, String>> {
    let path = record_path(bundle);
    Some(match fs::symlink_metadata(&path).ok()?.is_file() {
        true => read(&path, limits::VERDICT_BYTES)
            .map_err(|error| error.to_string())
            .and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string())),
        false => Err("it is not a regular file".into()),
    })
}
