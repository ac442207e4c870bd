//! Counts the tokens of each retained store and output again.

use std::collections::BTreeSet;

use bench_data::count_tokens_of_all;
use bench_format::ids::CellId;
use bench_format::layout::{self, SAMPLES};
use bench_format::limits;
use bench_format::plan::Work;
use bench_format::plan::codec::needs;
use bench_format::verdict::ProblemCode as Code;

use crate::bundle::Bundle;
use crate::inspection::Inspection;

/// The cells whose counts it has confirmed.
pub(super) fn check(inspection: &mut Inspection) -> BTreeSet<CellId> {
    let bundle @ Bundle {
        sealed,
        plan,
        cells,
        ..
    } = inspection.bundle;
    let mut confirmed = BTreeSet::new();
    for cell in bundle
        .cells_that_ran()
        .filter(|&cell| plan.counts_tokens(cell))
    {
        let counted = match plan.cells[cell].work {
            Work::Harness(_) | Work::Benchmark(_) => continue,
            Work::Command(_) | Work::Suite(_) => {
                inspection.allow(cells[cell].outputs.iter().flatten().map(layout::output));
                let output = cells[cell]
                    .first_stdout()
                    .and_then(|digest| inspection.read_output(digest));
                count_tokens_of_all([output].into_iter())
            }
            Work::Codec(codec, _) if needs::keeps_store(plan, codec) => {
                let folder = layout::store(cell);
                count_tokens_of_all(sealed.listing_of(&folder).iter().map(|file| {
                    if file.bytes > limits::DATA_BYTES {
                        return None;
                    }
                    inspection.read(&format!("{folder}/{}", file.name), limits::DATA_BYTES)
                }))
            }
            Work::Codec(..) => continue,
        };
        if counted != cells[cell].tokens {
            let message = format!(
                "{SAMPLES} counts other tokens for {} than its output has",
                plan.cells[cell].key
            );
            inspection.problems.add(Code::TokenCount, message);
        }
        confirmed.insert(cell);
    }
    confirmed
}
