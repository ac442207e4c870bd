//! Makes a cell of each benchmark that a harness listed, and moves the harness's checks to those cells.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::cell::BENCHMARK;
use crate::fault::{Fault, require, require_name};
use crate::ids::CellId;
use crate::limits;
use crate::plan::harness::{Benchmark, Gap, Lack};
use crate::plan::{Check, Plan, PlannedCell, Stdout, Test, Work};
use crate::run::BenchmarkList;
use crate::text::grouped;

struct Listed<'l> {
    list: &'l BenchmarkList,
    cells: IndexMap<&'l str, CellId>,
}

pub(super) fn add(plan: &mut Plan, lists: &[BenchmarkList]) -> Result<(), Fault> {
    let count: usize = lists.iter().map(|list| list.measured().count()).sum();
    let message = format!(
        "a run has at most {} cells; choose fewer benchmarks",
        grouped(limits::CELLS as u64)
    );
    require(plan.cells.len() + count <= limits::CELLS, &[], message)?;
    let is_harness = |plan: &Plan, cell: CellId| matches!(plan.cells[cell].work, Work::Harness(_));
    let harnesses = plan.cells.keys().filter(|&cell| is_harness(plan, cell));
    let mut harnesses: HashMap<_, _> = harnesses
        .map(|cell| (plan.cells[cell].key.clone(), cell))
        .collect();
    let mut listed = HashMap::new();
    for list in lists {
        let harness = harnesses.remove(&list.cell).ok_or_else(|| {
            Fault::at(
                &[],
                format!("{} is no harness, or is listed twice", list.cell),
            )
        })?;
        listed.insert(harness, add_cells(plan, harness, list)?);
    }

    let (mut checks, mut gaps) = (Vec::new(), Vec::new());
    for (id, check) in plan.all_checks.iter_enumerated() {
        let sides = plan.sides(id);
        if !is_harness(plan, sides.subject) {
            require(
                sides.cells().all(|cell| !is_harness(plan, cell)),
                &[],
                "only a harness can be compared with a harness",
            )?;
            checks.push(check.clone());
            continue;
        }
        // A gate that was not chosen has no list.
        let Some(own) = listed.get(&sides.subject) else {
            continue;
        };
        let other = sides.baseline.and_then(|cell| listed.get(&cell));
        if other.is_none() && sides.baseline.is_some_and(|cell| is_harness(plan, cell)) {
            continue;
        }
        let wanted = plan.gates[check.gate].only.get(BENCHMARK);
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.0 == name);
        let before = checks.len();
        for (&name, &cell) in own.cells.iter().filter(|(name, _)| is_wanted(name)) {
            match other.map(|other| other.cells.get(name)) {
                // It is new.
                Some(None) => {}
                partner => checks.push(moved(
                    check,
                    cell,
                    partner.flatten().copied().or(sides.baseline),
                )),
            }
        }
        require(
            checks.len() <= limits::CHECKS,
            &[],
            "the gates read too many benchmarks; choose fewer",
        )?;

        let theirs = other.into_iter().flat_map(|other| other.cells.keys());
        let missing = theirs.filter(|&&name| is_wanted(name) && !own.cells.contains_key(name));
        let (skipped, gone): (Vec<_>, Vec<_>) = missing
            .map(|&name| name.to_owned())
            .partition(|name| own.list.skipped.contains(name));
        // A selection may well be of another harness's benchmarks.
        let is_left_out = wanted.is_none()
            && own.cells.is_empty()
            && own.list.skipped.is_empty()
            && !own.list.left_out.is_empty();
        let is_idle =
            checks.len() == before && !is_left_out && gone.is_empty() && skipped.is_empty();
        let lacks = [
            (!gone.is_empty(), Lack::Gone(gone)),
            (!skipped.is_empty(), Lack::Skipped(skipped)),
            (is_idle, Lack::Everything),
        ];
        let lacks = lacks.into_iter().filter(|(is_so, _)| *is_so);
        gaps.extend(lacks.map(|(_, lack)| Gap {
            gate: check.gate,
            harness: sides.subject,
            lack,
        }));
    }
    (plan.all_checks, plan.gaps) = (checks.into(), Some(gaps));
    Ok(())
}

fn add_cells<'l>(
    plan: &mut Plan,
    harness: CellId,
    list: &'l BenchmarkList,
) -> Result<Listed<'l>, Fault> {
    let has_selection = plan
        .subject_of(harness)
        .workload
        .harness()
        .is_some_and(|harness| !harness.select.is_empty());
    require(
        has_selection || list.left_out.is_empty(),
        &[],
        format!("{} has no `select`, and left benchmarks out", list.cell),
    )?;
    let mut cells = IndexMap::new();
    for batch in &list.batches {
        for name in batch {
            require_name(name, &[])?;
            let cell = plan.cells.push_and_get_key(PlannedCell {
                key: list.cell.clone().with(BENCHMARK, name),
                work: Work::Benchmark(Benchmark {
                    harness,
                    batch: batch[0].clone(),
                }),
                stdout: Stdout::Digest,
                ..plan.cells[harness]
            });
            require(
                cells.insert(name.as_str(), cell).is_none(),
                &[],
                format!("{} lists `{name}` twice", list.cell),
            )?;
        }
    }
    Ok(Listed { list, cells })
}

fn moved(check: &Check, cell: CellId, baseline: Option<CellId>) -> Check {
    let test = match (&check.test, baseline) {
        (Test::Paired { rule, .. }, Some(baseline)) => Test::Paired {
            rule: Arc::clone(rule),
            cell,
            baseline,
        },
        (Test::Runs { rule, .. }, _) => Test::Runs {
            rule: Arc::clone(rule),
            cell,
            baseline,
        },
        _ => unreachable!("a harness is neither a codec nor a suite"),
    };
    Check {
        gate: check.gate,
        test,
    }
}
