//! A harness's evidence. The replay has held the samples to its list; what is left are benchmarks with no partner.

mod fixed_time;
mod gaps;

pub(crate) use self::fixed_time::runs_for_a_fixed_time;
pub(crate) use self::gaps::gaps;
