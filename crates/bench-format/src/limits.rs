//! Limits on specs and bundles. Each is far above real use; past one, input is refused at once.

/// A spec is typed by hand.
pub const SPEC_BYTES: u64 = 1 << 20;
/// `run.json` and `SHA256SUMS` have an entry for each file and template.
pub const DOCUMENT_BYTES: u64 = 64 << 20;
/// `samples.jsonl`.
pub const JOURNAL_BYTES: u64 = 16 << 30;
/// One line of `samples.jsonl`, with its reported metrics.
pub const SAMPLE_BYTES: usize = 1 << 20;
/// A signature, or one key.
pub const SIGNATURE_BYTES: u64 = 64 << 10;

/// Cells in a spec.
pub const CELLS: usize = 100_000;
/// Axes in a matrix.
pub const AXES: usize = 16;
/// A name, or a value of an axis. Each is repeated in every sample.
pub const NAME_BYTES: usize = 1024;
/// Bytes in the names and values of all cells together.
pub const CELL_BYTES: usize = 32 << 20;
/// Pairs of a gate and a cell.
pub const CHECKS: usize = 250_000;
/// Runs that a spec may call for, warm-ups included.
pub const RUNS: u64 = 5_000_000;
/// Runs that the gates may read, each counted once for each gate.
pub const READINGS: u64 = 50_000_000;
/// Rounds that a gate with a confidence looks at. Its exact arithmetic grows with their square.
pub const CONFIDENCE_ROUNDS: u32 = 10_000;
/// Cells in a ranking, which compares each with every other.
pub const RANKED_CELLS: usize = 256;
/// The instructions of one run, by function.
pub const PROFILE_BYTES: u64 = 64 << 20;
/// Shards of one run.
pub const SHARDS: u32 = 10_000;
/// The files, and their bytes, that a shard without a clean checkout hashes as its sources.
pub const SOURCE_FILES: usize = 100_000;
pub const SOURCE_BYTES: u64 = 4 << 30;
/// Programs that a guard forbids.
pub const GUARDED: usize = 64;
/// Digits in a number of a spec, and the size of its exponent.
pub const DIGITS: usize = 40;

/// Files in a corpus, a store or a bundle.
pub const FILES: usize = 250_000;
/// A corpus. It bounds what a small store may expand to.
pub const CORPUS_BYTES: u64 = 1 << 40;
/// An answer or a record. Its rows are compared in memory, at some 50 times their size.
pub const OUTPUT_BYTES: u64 = 16 << 20;
/// What one run may write to the report channel.
pub const REPORT_BYTES: u64 = 64 << 20;
/// The cases that a suite lists.
pub const CASES: usize = 1_000_000;
/// Their names, their results from all runs, or one JUnit file.
pub const CASE_BYTES: u64 = 256 << 20;
/// A saved verdict, which holds each case's duration.
pub const VERDICT_BYTES: u64 = 1 << 30;
/// Metric values that one run may report.
pub const REPORTED_VALUES: usize = 40_000;

/// A harness's own samples in one run of a benchmark.
pub const HARNESS_SAMPLES: usize = 20_000;
/// Rows of a generated data set.
pub const ROWS: u64 = 100_000_000;
/// A file whose round trip is classified, or whose tokens are counted. It is held in memory.
pub const DATA_BYTES: u64 = 2 << 30;
/// In-process iterations.
pub const ITERATIONS: u32 = 10_000;
/// Records in a prompt, and tasks of one kind.
pub const SAMPLE_RECORDS: usize = 5_000;
pub const TASKS: usize = 100;
/// One reply of a model.
pub const REPLY_BYTES: u64 = 256 << 10;
