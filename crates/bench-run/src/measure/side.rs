//! Where a cell that has a `revision` runs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use bench_format::ids::CellId;

pub type Sides = HashMap<CellId, Arc<Side>>;

pub struct Side {
    /// What stands for the spec's folder in its checkout.
    pub folder: PathBuf,
    /// The variables that keep it apart from the user's environment, and from the other sides.
    pub env: Vec<(String, String)>,
    pub withheld: Vec<String>,
    pub is_built: bool,
}
