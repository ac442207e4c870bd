//! All that differs between the versions of the bundle format.

pub struct Format {
    /// Otherwise `run.json` has one size for each `storage`, from after the last run.
    pub sizes_storage_after_each_run: bool,
    /// Otherwise the guard was a stand-in on `PATH`, and a watch for opens.
    pub watches_launches: bool,
    /// Otherwise a command's run for `iterations` had a warm cache, even in a cold cell.
    pub iterates_cold: bool,
    /// Otherwise `run.json` lists the servers that `setup` started, and no others.
    pub looks_for_servers_at_each_run: bool,
    /// `run.json` has `interference`, `sources`, `toolchains` and `spec_file_system` where they matter.
    pub records_surroundings: bool,
}

const FORMATS: [Format; 2] = [
    Format {
        sizes_storage_after_each_run: false,
        watches_launches: false,
        iterates_cold: false,
        looks_for_servers_at_each_run: false,
        records_surroundings: false,
    },
    Format {
        sizes_storage_after_each_run: true,
        watches_launches: true,
        iterates_cold: true,
        looks_for_servers_at_each_run: true,
        records_surroundings: true,
    },
];

/// The version that the runner writes.
pub const FORMAT_VERSION: u32 = FORMATS.len() as u32;

impl Format {
    /// The admitter rejects a version that does not exist before it asks this.
    pub(crate) fn of(version: u32) -> &'static Self {
        &FORMATS[version as usize - 1]
    }
}
