//! For each benchmark harness: how to list its benchmarks, run a few briefly, and read the result.
//! Nothing here starts a process. The runner does that, as a [`Host`].

mod cargo;
mod criterion;
mod divan;
mod go;
mod google;
mod harness;
mod own;
mod pytest;
mod results;
pub mod signs;

use bench_format::plan::harness::Kind;

pub use self::harness::{
    Call, Ended, Error, Harness, Host, Listing, Pace, Pilot, Program, Programs, Trial,
};
pub use self::own::MetricLine;
pub use self::results::{Measurement, Metrics, Outcome, Results};

pub fn of(kind: Kind) -> &'static dyn Harness {
    match kind {
        Kind::Criterion => &criterion::Criterion,
        Kind::Divan => &divan::Divan,
        Kind::Go => &go::Go,
        Kind::PytestBenchmark => &pytest::Pytest,
        Kind::GoogleBenchmark => &google::Google,
        Kind::Own => &own::Own,
    }
}
