//! What the repository itself must hold to. The runner's tests use both commands together.

mod repository;
mod structure;

use std::path::{Path, PathBuf};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
