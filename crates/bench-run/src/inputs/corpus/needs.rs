//! What the subjects need of a corpus, which is checked before any of them runs.

use bench_format::ids::CorpusId;
use bench_format::plan::PlanView;
use bench_format::plan::codec::needs::{codecs, template_counts};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Files,
    /// A codec reads it, so a file that is compressed already would spoil the ratio.
    Content,
    /// A data format makes a round trip on it.
    Json,
    /// A log store reads it.
    Records,
}

impl Needs {
    pub fn of(plan: &PlanView, corpus: CorpusId) -> Self {
        let counted = template_counts(plan);
        let readers = codecs(plan).filter(|(_, cells)| cells.corpus == corpus);
        let needs = readers.map(|(codec, cells)| {
            if cells.codec.is_log_store() || counted.contains(&codec) {
                Self::Records
            } else if cells.level.is_some() {
                Self::Json
            } else {
                Self::Content
            }
        });
        needs.max().unwrap_or(Self::Files)
    }
}
