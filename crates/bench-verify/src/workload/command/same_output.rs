//! A fast wrong answer is not a speed-up.

use bench_format::ids::CheckId;

use crate::bundle::Bundle;
use crate::evidence::Cause;

/// Why the check's subject may not do the work that its baseline does.
pub(crate) fn other_output(bundle: &Bundle, check: CheckId) -> Option<Cause> {
    let cells = bundle.plan.must_print_alike(check)?;
    let [own, other] = cells.map(|cell| &bundle.cells[cell].endings.printed);
    let [key, baseline] = cells.map(|cell| &bundle.plan.cells[cell].key);
    let is_silent = |printed: &&(Option<u64>, _)| printed.0.unwrap_or(0) == 0;
    let how = if other.len() == 1 && own != other {
        let mut differences = bundle.run.output_differences.iter();
        match differences
            .find(|difference| difference.cell == *key && difference.baseline == *baseline)
        {
            Some(difference) => difference.to_string(),
            None if own.len() > 1 => "its output varies from run to run".into(),
            None => "their digests differ".into(),
        }
    } else if own.iter().any(|printed| is_silent(&printed))
        && !other.iter().any(|printed| is_silent(&printed))
    {
        "a run printed nothing".into()
    } else {
        return None;
    };
    Some(Cause::new(
        format!("{key} does not print what {baseline} does: {how}"),
        "if that is intended, give `bench` --different-output, or say `same_output = false` in the gate",
    ))
}
