//! What the runs of one cell say of how they were measured. Where a sample is silent, the worse is assumed.

use bench_format::run::{RssMethod, Run, Sample};

/// Each is true if it is true of any run that was `ok`.
#[derive(Default)]
pub(crate) struct Circumstances {
    pub beside_server: bool,
    pub at_memory_floor: bool,
    pub unwatched: bool,
    pub empty_storage: bool,
    pub some_files_foreign: bool,
    pub all_files_foreign: bool,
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
            let foreign = sample.foreign_files.unwrap_or(u64::MAX);
            self.empty_storage |= sample.stored_bytes.unwrap_or(0) == 0;
            self.some_files_foreign |= foreign > 0;
            self.all_files_foreign |= foreign >= sample.file_count.unwrap_or(0).max(1);
        }
    }
}
