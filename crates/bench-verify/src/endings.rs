//! How a cell's runs ended, and what they printed. These can only add a doubt that two sides did the same work.

use std::collections::BTreeSet;

use bench_format::digest::Digest;
use bench_format::fixed_time::FixedTime;
use bench_format::ids::CellId;
use bench_format::plan::PlanView;
use bench_format::run::Sample;

#[derive(Default)]
pub struct Endings {
    compares_output: bool,
    /// The size and digest of each distinct stdout of a sample, if the cell's output is compared.
    pub(crate) printed: BTreeSet<(Option<u64>, Option<Digest>)>,
    pub(crate) exit_codes: BTreeSet<Option<i32>>,
    /// A run exited with an error, and wrote only to stderr.
    pub(crate) only_complained: bool,
    pub fixed_time: Option<FixedTime>,
}

impl Endings {
    pub(crate) fn new(plan: &PlanView, cell: CellId) -> Self {
        let compares_output = plan
            .checks_of(cell)
            .iter()
            .any(|&check| plan.must_print_alike(check).is_some());
        Self {
            compares_output,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, sample: &Sample) {
        self.exit_codes.insert(sample.exit_code);
        self.fixed_time = self.fixed_time.or(sample.fixed_time);
        self.only_complained |= sample.exit_code != Some(0)
            && sample.stdout_bytes == Some(0)
            && sample.stderr_bytes != Some(0);
        if self.compares_output && !sample.warmup {
            self.printed
                .insert((sample.stdout_bytes, sample.stdout_sha256));
        }
    }

    /// Its output is compared, and was not the same in every sample.
    pub fn vary_in_output(&self) -> bool {
        self.printed.len() > 1
    }
}
