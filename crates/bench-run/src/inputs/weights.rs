//! `--weights`: the durations in an earlier verdict, which balance the shards.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bench_format::cell::{Cell, SHARD};
use bench_format::digest::Digest;
use bench_format::limits;
use bench_format::metric::Metric;
use bench_format::plan::Plan;
use bench_format::run::Weights;
use bench_format::verdict::{CellSummary, Verdict};

use crate::base::error::{AtPath, Error, Refusal};

pub struct Durations {
    pub record: Weights,
    /// By cell and case.
    pub cases: HashMap<Cell, HashMap<String, u64>>,
}

pub fn load(path: &Path, plan: &Plan) -> Result<Durations, Error> {
    let refuse = |cause: String| Refusal::Flag {
        flag: "--weights",
        cause: format!("{} {cause}", path.display()),
    };
    let mut json = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::VERDICT_BYTES).read_to_end(&mut json))
        .or_refuse("read", path)?;
    let verdict: Verdict = serde_json::from_slice(
        json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json),
    )
    .map_err(|error| {
        refuse(format!(
            "is not what `bench-admit --format json` prints, in UTF-8: {error}"
        ))
    })?;
    let total = |summary: &CellSummary| {
        Some(
            (summary.metrics.get(&Metric::Wall)?.mean.approximately()
                * (summary.warmups + summary.samples) as f64) as u64,
        )
    };
    let summaries = verdict.evidence.iter().flat_map(|evidence| &evidence.cells);
    let cells: HashMap<_, _> = summaries
        .filter_map(|summary| Some((&summary.cell, total(summary)?)))
        .collect();
    let cell_ns: Vec<_> = plan
        .cells
        .iter()
        .map(|cell| cells.get(&cell.key).copied())
        .collect();

    let mut cases = HashMap::<_, HashMap<_, _>>::new();
    for finding in verdict.findings {
        // An ignored case takes no time.
        let ran = finding
            .cases
            .into_iter()
            .filter(|case| case.result.is_some());
        cases
            .entry(finding.cell.without(SHARD))
            .or_default()
            .extend(ran.map(|case| (case.case, case.duration_ns.unwrap_or(0))));
    }
    let has_cases = plan
        .cells
        .iter()
        .any(|cell| cases.get(&cell.key).is_some_and(|cases| !cases.is_empty()));
    if !has_cases && cell_ns.iter().all(Option::is_none) {
        return Err(refuse("has no duration for any cell or case of this spec".into()).into());
    }
    Ok(Durations {
        record: Weights {
            verdict_sha256: Digest::of(&json),
            cell_ns,
        },
        cases,
    })
}
