//! Every value that a cell's samples reported of their iterations. These are only shown.

use bench_format::run::{COLD_NS, Halves, RSS_BEFORE_BYTES, Sample, WARM_NS};

use crate::series::Series;

#[derive(Default)]
pub struct InProcess {
    pub cold_ns: Series,
    pub warm_ns: Series,
    pub rss_before_bytes: Series,
}

impl InProcess {
    pub(crate) fn add(&mut self, sample: &Sample) {
        for (name, series) in [
            (COLD_NS, &mut self.cold_ns),
            (WARM_NS, &mut self.warm_ns),
            (RSS_BEFORE_BYTES, &mut self.rss_before_bytes),
        ] {
            let values = sample.reported.get(name).into_iter().flatten();
            series.values.extend(values.map(|value| {
                2 * Halves::from(value.whole().unwrap_or(value.approximately() as u64))
            }));
        }
    }
}
