//! The benchmarks that `select` leaves.

use globset::GlobSet;

use crate::base::globs;

/// Between a program's name and a benchmark's, where that alone is not enough.
pub(super) const IN_PROGRAM: &str = ": ";

pub(super) struct Selection {
    wanted: GlobSet,
    unwanted: GlobSet,
    /// Of each wanted glob, up to its first wildcard.
    starts: Vec<String>,
}

impl Selection {
    /// A glob that matches a group also matches all that is in it.
    pub fn new(select: &[String]) -> Self {
        let with_members =
            |glob: &str| ["", "/*", "::*", "[*"].map(|member| format!("{glob}{member}"));
        let wanted = || select.iter().filter(|glob| !glob.starts_with('!'));
        Self {
            wanted: globs::set_of(wanted().flat_map(|glob| with_members(glob))),
            unwanted: globs::set_of(
                select
                    .iter()
                    .filter_map(|glob| glob.strip_prefix('!'))
                    .flat_map(with_members),
            ),
            starts: wanted()
                .filter_map(|glob| glob.split(['*', '?']).next().map(Into::into))
                .collect(),
        }
    }

    pub fn has(&self, program: &str, name: &str) -> bool {
        let names = spellings(program, name);
        let is_in = |set: &GlobSet| names.iter().any(|name| set.is_match(name));
        (self.starts.is_empty() || is_in(&self.wanted)) && !is_in(&self.unwanted)
    }

    /// Whether it may have `name`, or a benchmark under it.
    pub fn may_have(&self, program: &str, name: &str) -> bool {
        let names = spellings(program, name);
        let fits = |start: &String| {
            names
                .iter()
                .any(|name| name.starts_with(start) || start.starts_with(name))
        };
        (self.starts.is_empty() || self.starts.iter().any(fits))
            && !names.iter().any(|name| self.unwanted.is_match(name))
    }
}

/// With its program, alone, and without its file or its modules.
fn spellings(program: &str, name: &str) -> Vec<String> {
    let tails = name
        .match_indices("::")
        .map(|(place, colons)| &name[place + colons.len()..]);
    [name]
        .into_iter()
        .chain(tails)
        .map(Into::into)
        .chain([format!("{program}{IN_PROGRAM}{name}")])
        .collect()
}
