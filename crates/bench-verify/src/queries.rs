//! What summaries and exports ask of an admitted bundle.

use bench_format::ids::{CellId, CodecId, CorpusId};
use bench_format::run::{CorpusRecord, Sample, StoreRecord};
use bench_format::schedule::Schedule;
use bench_format::verdict::{Problem, Signer};

use crate::admitted::Admitted;

use crate::problems::Problems;
use crate::samples;

impl Admitted {
    pub fn signer(&self) -> Option<&Signer> {
        self.bundle().sealed.signer.as_ref()
    }

    /// The records of a corpus that was read as JSON.
    pub fn records_of(&self, corpus: CorpusId) -> Option<u64> {
        let mut codecs = self.plan().codecs.iter().zip(&self.recounts().codecs);
        codecs.find(|(cells, _)| cells.corpus == corpus)?.1.records
    }

    pub fn corpus(&self, corpus: CorpusId) -> &CorpusRecord {
        self.bundle().corpus(corpus)
    }

    /// The record of what the codec's first `encode` wrote.
    pub fn store(&self, codec: CodecId) -> Option<&StoreRecord> {
        self.codec(codec).store(self.bundle())
    }

    /// Whether the cell may be given figures: nothing is wrong with it, or with its codec's other half.
    pub fn is_sound(&self, cell: CellId) -> bool {
        self.plan()
            .unit_of(cell)
            .all(|cell| self.status(cell).1.is_none())
    }

    /// Reads the samples again, each with its cell of the plan. Believe them only after an `Ok`.
    pub fn each_sample(&self, mut each: impl FnMut(CellId, &Sample)) -> Result<(), Vec<Problem>> {
        let mut schedule = Schedule::new(self.plan(), self.run());
        let mut problems = Problems::default();
        samples::read(&self.bundle().sealed, &mut problems, |sample| {
            if let Some(turn) = schedule.due() {
                each(turn.cell, sample);
                schedule.record(turn, sample);
            }
        });
        problems.or(())
    }
}
