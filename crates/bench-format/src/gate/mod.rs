//! What gates demand. The keys of each kind are read and checked here, and only rules leave.

mod comparison;
mod kinds;

pub use self::comparison::{OneStatistic, Paired, Statistic};
pub(crate) use self::kinds::KindKeys;
pub use self::kinds::{
    CodecRule, Compression, Convergence, GateKind, Level, Reference, Rule, RunsRule, SuiteRule,
};
