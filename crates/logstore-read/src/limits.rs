//! Bounds that the writer keeps to and the reader enforces.

/// The longest line, or OTLP document. One is held in memory whole.
pub const UNIT_BYTES: usize = 32 << 20;
/// A longer record is kept verbatim. A shorter one is only when the miner has hit a ceiling.
pub const TEMPLATED_BYTES: usize = 64 << 10;

/// The miner's ceiling, in templates.
pub const TEMPLATES: usize = 1 << 16;
/// The miner's ceiling, in bytes of template text.
pub const TEMPLATE_BYTES: usize = 8 << 20;
/// The miner's ceiling, in placeholders over all templates.
pub const SLOTS: usize = 1 << 18;

/// Rebuilt bytes in one block: room for a full block that ends in the longest line.
pub const BLOCK_BYTES: usize = 64 << 20;
/// Rebuilt bytes in a block, on average, after the first two. Each block takes time however empty.
pub const LEAST_BLOCK_BYTES: u64 = 128 << 10;
/// Rows in one block.
pub const BLOCK_ROWS: usize = 4 << 20;
/// Values in one block.
pub const BLOCK_VALUES: usize = 8 << 20;
/// Keys that one variable may be remembered under. Each costs a table and a write for each value.
pub const KEYS_PER_SOURCE: usize = 4;
/// Digit fields in one number, as in `23:59:59.999`.
pub const FIELDS: usize = 4;

/// Files in one store.
pub const FILES: usize = 1 << 20;
/// A Parquet footer. A terabyte of logs needs about 6 MiB.
pub const FOOTER_BYTES: usize = 16 << 20;
/// Blocks in flight, whatever the number of cores, so that memory is the same on any machine.
pub const WORKERS: usize = 3;
/// Services that are counted apart; later ones fold into one.
pub const SERVICES: usize = 1024;
