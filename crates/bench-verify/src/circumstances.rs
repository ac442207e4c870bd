//! What the runs of one cell say of how they were measured. Where a sample is silent, the worse is assumed.

use bench_format::run::{RssMethod, Run, Sample};

/// Each is true if it is true of any run that was `ok`.
#[derive(Default)]
pub(crate) struct Circumstances {
    pub beside_server: bool,
    pub at_memory_floor: bool,
    pub unwatched: bool,
    pub empty_storage: bool,
    pub foreign_files: bool,
    /// Its `storage` has files from before the runner started, beside new ones.
    pub old_among_new_files: bool,
    pub only_old_files: bool,
}

impl Circumstances {
    pub fn add(&mut self, sample: &Sample, run: &Run) {
        let format = run.format();
        self.beside_server |= if format.looks_for_servers_at_each_run {
            sample.beside_server != Some(false)
        } else {
            !run.servers.is_empty()
        };
        self.at_memory_floor |= !matches!(
            sample.peak_rss_method,
            Some(RssMethod::Wait4 | RssMethod::SampledTree)
        );
        self.unwatched |= sample.unwatched;
        self.empty_storage |= sample.file_count.unwrap_or(0) == 0;
        if format.sizes_storage_after_each_run {
            self.empty_storage |= sample.stored_bytes.unwrap_or(0) == 0;
            self.foreign_files |= sample.foreign_files != Some(0);
            match sample.old_files {
                Some(0) => {}
                Some(old) if Some(old) == sample.file_count => self.only_old_files = true,
                _ => self.old_among_new_files = true,
            }
        }
    }
}
