//! How hard to try. It follows from the corpus's size alone, never from the machine.

/// Up to this size a corpus is one batch, and gets the most effort.
const SMALL_CORPUS_BYTES: u64 = 30 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// All files share their words, and only compressing has work for a second thread.
    pub one_batch: bool,
    pub zstd_level: i32,
    /// See [`crate::batches::weight`].
    pub batch_weight: usize,
    /// What one thread may need for one block.
    pub block_memory: usize,
}

impl Effort {
    pub fn for_corpus(bytes: u64) -> Self {
        if bytes <= SMALL_CORPUS_BYTES {
            Self {
                one_batch: true,
                zstd_level: 19,
                batch_weight: usize::MAX,
                block_memory: 128 << 20,
            }
        } else {
            Self {
                one_batch: false,
                zstd_level: 7,
                batch_weight: 32 << 20,
                block_memory: 76 << 20,
            }
        }
    }

    /// How many of a variable's values its codings are compared on.
    pub fn trial_values(self, values: usize) -> usize {
        if self.one_batch {
            4096
        } else {
            (values / 16).clamp(32, 768)
        }
    }
}
