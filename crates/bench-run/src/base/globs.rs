//! The globs that choose test cases and benchmarks.

use globset::{GlobBuilder, GlobSet};

/// Only `*` and `?` are special: the names are full of brackets.
pub fn set_of(globs: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let glob = |glob: &str| {
        let escaped = globset::escape(glob)
            .replace("[*]", "*")
            .replace("[?]", "?");
        GlobBuilder::new(&escaped)
            .backslash_escape(false)
            .build()
            .ok()
    };
    GlobSet::new(globs.into_iter().filter_map(|text| glob(text.as_ref()))).unwrap_or_default()
}
