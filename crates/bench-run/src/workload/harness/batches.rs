//! Which benchmarks share a process, and at what pace they run. Untimed trials decide that, alike for all sides.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bench_format::IndexMap;
use bench_format::ids::CellId;
use bench_format::plan::PlanView;
use bench_format::run::BenchmarkList;
use bench_harness::{Ended, Harness, Host, Outcome, Pace, Program, Results, Trial};

use super::host::CellHost;
use super::runs::Benchmark;
use crate::base::error::Error;
use crate::base::files;
use crate::base::progress::{Counting, Progress};

/// One harness's cell, while it is being listed.
pub(super) struct Listed<'a> {
    pub cell: CellId,
    /// Some gate judges it. A baseline that is slower in long runs gives no wrong pass.
    pub is_judged: bool,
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
        let (mut alone, mut even): (Vec<_>, Vec<_>) = batch
            .into_iter()
            .partition(|name| tried.iter().any(|tried| tried.skipped.contains(name)));
        let long_pace = bench_harness::of(all[sides[0]].host.keys.kind).long_pace(pace);
        let is_one_harness = sides
            .iter()
            .all(|&side| all[side].host.keys.kind == all[sides[0]].host.keys.kind);
        let long = match long_pace.filter(|_| is_one_harness) {
            Some(long_pace) => slower_when_long(all, &sides, &even, [pace, long_pace])?,
            None => Vec::new(),
        };
        alone.extend(even.extract_if(.., |name| long.contains(name)));
        for (&side, tried) in sides.iter().zip(&tried) {
            let listed = &mut all[side];
            for name in even.iter().chain(&alone) {
                listed.chosen[name].pace = if is_one_harness {
                    long_pace.filter(|_| long.contains(name)).unwrap_or(pace)
                } else {
                    tried.pace
                };
            }
            listed
                .list
                .batches
                .extend((!even.is_empty()).then(|| even.clone()));
            for name in alone.iter().cloned() {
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

fn run_trial(
    host: &mut CellHost,
    harness: &dyn Harness,
    program: &Program,
    names: &[&str],
    pace: Pace,
    limit: Option<Duration>,
) -> Result<(Ended, Results), bench_harness::Error> {
    files::reset(host.scratch())?;
    let ended = host.run_within(&harness.call(program, names, pace, host.scratch())?, limit)?;
    let results = harness
        .read(names, &ended.stdout, host.scratch())
        .unwrap_or_default();
    Ok((ended, results))
}

/// Those of `batch` whose mean rises more in a long run on a judged side than on another, as with a flush in every
/// fiftieth call. Noise does that too, but not to the same side each time.
fn slower_when_long(
    all: &mut [Listed],
    sides: &[usize],
    batch: &[String],
    paces: [Pace; 2],
) -> Result<Vec<String>, Error> {
    const TRIALS: usize = 6;
    const NOTABLE_RISE: f64 = 1.05;
    let mut suspects: Vec<_> = batch.iter().map(|name| (name.clone(), None)).collect();
    for _ in 0..TRIALS {
        let names: Vec<_> = suspects.iter().map(|(name, _)| name.clone()).collect();
        if names.is_empty() {
            break;
        }
        let rises = sides
            .iter()
            .map(|&side| all[side].rises(&names, paces))
            .collect::<Result<Vec<_>, _>>()?;
        let mut places = 0..;
        suspects.retain_mut(|(_, slow_side)| {
            let place = places.next().unwrap_or_default();
            let of_sides = || rises.iter().map(|rises| rises[place]);
            let least = if sides.len() > 1 {
                of_sides().fold(f64::INFINITY, f64::min)
            } else {
                1.0
            };
            let side = of_sides().zip(sides).position(|(rise, &side)| {
                all[side].is_judged && rise > NOTABLE_RISE * least.max(1.0)
            });
            side.is_some_and(|side| *slow_side.get_or_insert(side) == side)
        });
    }
    Ok(suspects.into_iter().map(|(name, _)| name).collect())
}

impl<'a> Listed<'a> {
    pub fn new(plan: &PlanView, cell: CellId, host: CellHost<'a>) -> Self {
        let list = BenchmarkList {
            cell: plan.cells[cell].key.clone(),
            ..BenchmarkList::default()
        };
        let is_judged = plan
            .checks_of(cell)
            .iter()
            .any(|&check| plan.sides(check).subject == cell);
        Self {
            cell,
            is_judged,
            host,
            programs: Vec::new(),
            start_ups: Vec::new(),
            chosen: IndexMap::new(),
            list,
        }
    }

    /// For each benchmark, its mean at the second pace over its median at the first. It is infinite if only the second fails.
    fn rises(&mut self, batch: &[String], paces: [Pace; 2]) -> Result<Vec<f64>, Error> {
        let (harness, program) = (
            bench_harness::of(self.host.keys.kind),
            &self.programs[self.chosen[&batch[0]].program],
        );
        let names: Vec<_> = batch
            .iter()
            .map(|name| self.chosen[name].name.as_str())
            .collect();
        let mut results = Vec::new();
        for pace in paces {
            let tried = run_trial(&mut self.host, harness, program, &names, pace, None);
            results.push(
                self.host
                    .sort_out(tried)?
                    .map(|(_, results)| results)
                    .unwrap_or_default(),
            );
        }
        let rise = |name: &&str| match (results[0].get(*name), results[1].get(*name)) {
            (Some(Outcome::Measured(short)), Some(Outcome::Measured(long))) => {
                long.nanoseconds() / short.typical_nanoseconds()
            }
            (Some(Outcome::Measured(_)), _) => f64::INFINITY,
            _ => 1.0,
        };
        Ok(names.iter().map(rise).collect())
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
            let (limit, began) = (
                limit.map(|limit| limit * count + 3 * start_up),
                Instant::now(),
            );
            let (ended, results) = run_trial(host, harness, program, &names, pace, limit)?;
            tried.time.get_or_insert(began.elapsed());
            tried.has_crashed =
                ended.failure.is_some() && limit.is_none_or(|limit| began.elapsed() < limit);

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
