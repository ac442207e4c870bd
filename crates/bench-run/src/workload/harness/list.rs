//! Builds and lists each harness, and gives each benchmark the name that it has on every side.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use bench_format::digest::Digest;
use bench_format::run::BenchmarkList;
use bench_format::text::{counted, printable, suggestion};

use super::batches::{self, Listed};
use super::host::CellHost;
use super::runs::{Benchmark, Harnesses};
use super::selection::{IN_PROGRAM, Selection};
use crate::base::error::{Error, Refusal};
use crate::base::progress::Progress;
use crate::measure::launch::Launcher;

/// A longer name is cut, and ends with a digest of the whole.
const NAME_CHARS: usize = 200;

/// `lists` gets those of the harnesses that could be listed.
pub fn list(
    launcher: Launcher,
    progress: &Progress,
    lists: &mut Vec<BenchmarkList>,
) -> Result<Harnesses, Error> {
    let (plan, mut harnesses, mut all) = (launcher.plan, Harnesses::default(), Vec::new());
    for cell in plan.harnesses().filter(|&cell| launcher.can_run(cell)) {
        progress.doing(&format!(
            "listing the benchmarks of {}",
            plan.cells[cell].key
        ));
        let mut listed = Listed::new(plan, cell, CellHost::new(launcher, cell, None)?);
        let benchmarks = find_benchmarks(&mut listed);
        match listed.host.sort_out(benchmarks)? {
            Ok(benchmarks) => all.push((listed, benchmarks)),
            Err(failure) => _ = harnesses.failures.insert(cell, failure),
        }
    }
    if all.is_empty() {
        return Ok(harnesses);
    }
    let is_whole = all.len() == plan.harnesses().count();
    if is_whole {
        require_matches(launcher, &all)?;
    }
    let mut all = name_and_select(launcher, all)?;
    if is_whole {
        let round = batches::arrange(&mut all, progress)?;
        let measured: HashSet<_> = all
            .iter()
            .flat_map(|listed| listed.list.measured())
            .collect();
        if measured.is_empty() {
            return Err(
                Refusal::NoBenchmarks("every benchmark was skipped, or left out".into()).into(),
            );
        }
        announce(measured.len(), round, progress);
    }
    for Listed {
        cell,
        programs,
        chosen,
        list,
        ..
    } in all
    {
        harnesses.add(cell, programs, chosen);
        lists.push(list);
    }
    Ok(harnesses)
}

fn find_benchmarks(listed: &mut Listed) -> Result<Vec<Benchmark>, bench_harness::Error> {
    let (mut programs, harness) = (
        listed.host.programs()?,
        bench_harness::of(listed.host.keys.kind),
    );
    let mut benchmarks = Vec::new();
    for (place, program) in programs.found.iter_mut().enumerate() {
        let listing = harness.list(&mut listed.host, program)?;
        listed.start_ups.push(listing.start_up);
        let mut seen = HashSet::new();
        if let Some(name) = listing.names.iter().find(|&name| !seen.insert(name)) {
            return Err(bench_harness::Error::List(format!(
                "two benchmarks of one program have the name `{name}`; rename one"
            )));
        }
        benchmarks.extend(listing.names.into_iter().map(|name| Benchmark {
            program: place,
            name,
            pace: 0,
        }));
    }
    (listed.programs, listed.list.unread) = (programs.found, programs.unread);
    Ok(benchmarks)
}

/// A glob with a typing error would otherwise leave its benchmarks out unnoticed.
fn require_matches(launcher: Launcher, all: &[(Listed, Vec<Benchmark>)]) -> Result<(), Refusal> {
    let benchmarks = || {
        all.iter().flat_map(|(listed, benchmarks)| {
            benchmarks
                .iter()
                .map(|benchmark| (&listed.programs[benchmark.program].name, &benchmark.name))
        })
    };
    if benchmarks().next().is_none() {
        let kind = all[0].0.host.keys.kind;
        return Err(Refusal::NoBenchmarks(format!(
            "the harness `{kind}` lists none, in or under the folder in which it starts"
        )));
    }
    let globs = launcher
        .plan
        .harnesses()
        .filter_map(|cell| launcher.plan.subject_of(cell).workload.harness());
    for glob in globs
        .flat_map(|harness| &harness.select)
        .filter(|glob| !glob.starts_with('!'))
    {
        let selection = Selection::new(std::slice::from_ref(glob));
        if !benchmarks().any(|(program, name)| selection.has(program, name)) {
            let names: std::collections::BTreeSet<_> =
                benchmarks().map(|(_, name)| name.as_str()).collect();
            return Err(Refusal::NoBenchmarks(format!(
                "none matches `{glob}`; {}",
                suggestion(glob, names)
            )));
        }
    }
    Ok(())
}

/// A name that two programs of any one side have gets its program's on every side.
fn name_and_select<'a>(
    launcher: Launcher,
    all: Vec<(Listed<'a>, Vec<Benchmark>)>,
) -> Result<Vec<Listed<'a>>, Refusal> {
    let mut shared = HashSet::new();
    for (_, benchmarks) in &all {
        let mut programs = HashMap::new();
        let clashes = benchmarks.iter().filter(|benchmark| {
            programs
                .insert(&benchmark.name, benchmark.program)
                .is_some()
        });
        shared.extend(clashes.map(|benchmark| benchmark.name.clone()));
    }
    let redact = launcher.redactor();
    let select = |(mut listed, benchmarks): (Listed<'a>, Vec<Benchmark>)| {
        for benchmark in benchmarks {
            let (program, own) = (&listed.programs[benchmark.program].name, &benchmark.name);
            let name = shortened(redact(&if shared.contains(own) {
                format!("{program}{IN_PROGRAM}{own}")
            } else {
                own.clone()
            }));
            if !listed.host.selection.has(program, own) {
                listed.list.left_out.push(name);
            } else if listed.chosen.insert(name.clone(), benchmark).is_some() {
                return Err(Refusal::SharedName(name));
            }
        }
        Ok(listed)
    };
    all.into_iter().map(select).collect()
}

fn shortened(name: String) -> String {
    match name.char_indices().nth(NAME_CHARS) {
        Some((end, _)) => format!("{}…{}", &name[..end], Digest::of(name.as_bytes()).short()),
        None => name,
    }
}

/// `round` is about what one round will take.
fn announce(benchmarks: usize, round: Duration, progress: &Progress) {
    const USUAL_ROUNDS: u32 = 12;
    const WORTH_AN_ESTIMATE: Duration = Duration::from_secs(10);
    let time = round * USUAL_ROUNDS;
    let estimate = if time < WORTH_AN_ESTIMATE {
        String::new()
    } else {
        format!(", for {} or more", indicatif::HumanDuration(time))
    };
    progress.say(&printable(&format!(
        "measuring {}{estimate}",
        counted(benchmarks as u64, "benchmark")
    )));
}
