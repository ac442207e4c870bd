//! Counts the tokens of each retained store and output again.

use std::collections::BTreeSet;

use bench_data::count_tokens_of_all;
use bench_format::layout::{self, SAMPLES};
use bench_format::limits;
use bench_format::verdict::ProblemCode as Code;

use super::Bundle;
use crate::problems::Problems;

/// The cells whose counts it has confirmed.
pub(super) fn check(
    Bundle { sealed, plan, runs, .. }: Bundle,
    expected: &mut BTreeSet<String>,
    problems: &mut Problems,
) -> BTreeSet<usize> {
    let mut confirmed = BTreeSet::new();
    for cell in plan.cells_run().filter(|&cell| plan.counts_tokens(cell)) {
        let Some(first) = runs.cells[cell].first_output else { continue };
        let counted = if plan.cells[cell].keeps_output {
            expected.extend(runs.cells[cell].outputs.iter().flatten().map(layout::output));
            count_tokens_of_all(
                [first.stdout_sha256.and_then(|digest| sealed.read_output(digest, problems))].into_iter(),
            )
        } else if plan.retains(cell) {
            let (folder, files) = (layout::store(cell), sealed.listing_of(&layout::store(cell)));
            let fitting = files.iter().map(|file| Some(file).filter(|file| file.bytes <= limits::DATA_BYTES));
            count_tokens_of_all(
                fitting.map(|file| sealed.read(&format!("{folder}/{}", file?.name), problems)),
            )
        } else {
            continue;
        };
        problems.require(counted == runs.cells[cell].tokens, Code::TokenCount, || {
            format!("{SAMPLES} counts other tokens for {} than its output has", plan.cells[cell].key)
        });
        confirmed.insert(cell);
    }
    confirmed
}
