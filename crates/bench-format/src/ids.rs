//! The places of things in a plan. Each has a type of its own, and none has arithmetic.

use std::fmt;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl From<usize> for $name {
            fn from(place: usize) -> Self {
                Self(place)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids!(
    CorpusId,
    SubjectId,
    CellId,
    /// A codec on one corpus, at one point of the matrix.
    CodecId,
    /// A suite at one point of the matrix.
    SuiteId,
    GateId,
    /// One gate on one cell.
    CheckId
);
