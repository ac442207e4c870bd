//! What keeps `bench` from a verdict.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("`{0}` is neither beside `bench` nor on PATH; install the three programs together")]
    NoProgram(&'static str),
    #[error("cannot {doing} {}: {source}", path.display())]
    Io {
        doing: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("bench-run made no bundle")]
    NoBundle,
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn io(doing: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            doing,
            path: path.into(),
            source,
        }
    }

    /// The runner has said why.
    pub fn is_reported(&self) -> bool {
        matches!(self, Self::NoBundle | Self::Interrupted)
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Interrupted => 130,
            _ => 2,
        }
    }
}
