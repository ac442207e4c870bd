//! Which benchmarks share a process, and at what pace they run. Untimed trials decide that, alike for all sides.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bench_format::IndexMap;
use bench_format::cell::Cell;
use bench_format::ids::CellId;
use bench_format::run::BenchmarkList;
use bench_harness::{Host, Outcome, Pace, Program, Trial};

use super::host::CellHost;
use super::runs::Benchmark;
use crate::base::error::Error;
use crate::base::files;
use crate::base::progress::{Counting, Progress};

/// One harness's cell, while it is being listed.
pub(super) struct Listed<'a> {
    pub cell: CellId,
    pub host: CellHost<'a>,
    pub programs: Vec<Program>,
    pub start_ups: Vec<Duration>,
    /// By the name that the bundle has.
    pub chosen: IndexMap<String, Benchmark>,
    pub list: BenchmarkList,
}

/// What the trials of one batch showed on one side.
#[derive(Default)]
struct Tried {
    pace: Pace,
    skipped: HashSet<String>,
    has_crashed: bool,
    /// Of the first trial.
    time: Option<Duration>,
}

/// Fills in each list's batches and what it skips. Returns about what a round will take.
pub(super) fn arrange(all: &mut [Listed], progress: &Progress) -> Result<Duration, Error> {
    // Only benchmarks that have the same program on each side share a process.
    let mut places = IndexMap::<_, Vec<_>>::new();
    for (side, listed) in all.iter().enumerate() {
        listed.chosen.iter().for_each(|(name, benchmark)| {
            places
                .entry(name.clone())
                .or_default()
                .push((side, benchmark.program))
        });
    }
    let mut groups = IndexMap::<_, Vec<_>>::new();
    places
        .into_iter()
        .for_each(|(name, programs)| groups.entry(programs).or_default().push(name));

    let mut waiting = Vec::new();
    for (programs, names) in &groups {
        let size = |&(side, program): &(usize, usize)| {
            bench_harness::of(all[side].host.keys.kind).batch_size(all[side].start_ups[program])
        };
        let size = programs.iter().map(size).min().unwrap_or(1);
        let sides: Vec<_> = programs.iter().map(|(side, _)| *side).collect();
        waiting.extend(
            names
                .chunks(size)
                .map(|batch| (sides.clone(), batch.to_vec())),
        );
    }
    waiting.reverse();

    progress.counted_step(
        "trying each benchmark",
        waiting.len() as u64,
        Counting::Runs,
    );
    let mut round = Duration::ZERO;
    while let Some((sides, batch)) = waiting.pop() {
        let tried = sides
            .iter()
            .map(|&side| all[side].try_out(&batch))
            .collect::<Result<Vec<_>, _>>()?;
        // So that one benchmark's crash is not blamed on the others.
        if batch.len() > 1 && tried.iter().any(|tried| tried.has_crashed) {
            waiting.extend(
                batch
                    .into_iter()
                    .rev()
                    .map(|name| (sides.clone(), vec![name])),
            );
            continue;
        }
        let pace = tried
            .iter()
            .map(|tried| tried.pace)
            .max()
            .unwrap_or_default();
        let (uneven, even): (Vec<_>, Vec<_>) = batch
            .into_iter()
            .partition(|name| tried.iter().any(|tried| tried.skipped.contains(name)));
        for (&side, tried) in sides.iter().zip(&tried) {
            let listed = &mut all[side];
            even.iter()
                .chain(&uneven)
                .for_each(|name| listed.chosen[name].pace = pace);
            listed
                .list
                .batches
                .extend((!even.is_empty()).then(|| even.clone()));
            for name in uneven.iter().cloned() {
                if tried.skipped.contains(&name) {
                    listed.list.skipped.push(name)
                } else {
                    listed.list.batches.push(vec![name])
                }
            }
            round += tried.time.unwrap_or_default();
        }
        progress.advance(1);
    }
    progress.end_bar();
    Ok(round)
}

impl<'a> Listed<'a> {
    pub fn new(cell: CellId, host: CellHost<'a>, key: Cell) -> Self {
        let list = BenchmarkList {
            cell: key,
            ..BenchmarkList::default()
        };
        Self {
            cell,
            host,
            programs: Vec::new(),
            start_ups: Vec::new(),
            chosen: IndexMap::new(),
            list,
        }
    }

    fn try_out(&mut self, batch: &[String]) -> Result<Tried, Error> {
        let (harness, host) = (bench_harness::of(self.host.keys.kind), &mut self.host);
        let place = self.chosen[&batch[0]].program;
        let (program, start_up) = (&self.programs[place], self.start_ups[place]);
        let names: Vec<_> = batch
            .iter()
            .map(|name| self.chosen[name].name.as_str())
            .collect();
        let (mut tried, count) = (
            Tried::default(),
            u32::try_from(names.len()).unwrap_or(u32::MAX),
        );
        let pace = harness.pace(program, &mut |pace, limit| {
            files::reset(host.scratch())?;
            let (call, began) = (
                harness.call(program, &names, pace, host.scratch())?,
                Instant::now(),
            );
            let limit = limit.map(|limit| limit * count + 3 * start_up);
            let ended = host.run_within(&call, limit)?;
            tried.time.get_or_insert(began.elapsed());
            tried.has_crashed =
                ended.failure.is_some() && limit.is_none_or(|limit| began.elapsed() < limit);
            let results = harness
                .read(&names, &ended.stdout, host.scratch())
                .unwrap_or_default();
            let skipped = batch
                .iter()
                .zip(&names)
                .filter(|(_, own)| matches!(results.get(**own), Some(Outcome::Skipped)));
            tried.skipped = skipped.map(|(name, _)| name.clone()).collect();
            Ok(Trial {
                results,
                has_succeeded: ended.failure.is_none(),
                cpu: ended.cpu.saturating_sub(start_up) / count,
            })
        });
        // What went wrong here will go wrong in its first run, which records it.
        tried.pace = self.host.sort_out(pace)?.unwrap_or_default();
        Ok(tried)
    }
}
