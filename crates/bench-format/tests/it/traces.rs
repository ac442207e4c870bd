//! The paired rule on real timings, replayed from random offsets with an effect multiplied in.

use std::fs;

use bench_format::paired::Decision;
use bench_format::run::{Outcome, Run, Sample};
use bench_format::schedule::Schedule;
use bench_format::{FORMAT_VERSION, load};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::value::RawValue;

const TRIALS: usize = 200;

/// Each round's wall and CPU time, for each of two runs of one command.
type Trace = Vec<[[u64; 2]; 2]>;

fn traces() -> [Trace; 2] {
    ["gzip-busy", "spin-hogs"].map(|name| {
        let text = fs::read_to_string(format!(
            "{}/../../testdata/traces/{name}.tsv",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let round = |line: &str| {
            let fields: Vec<u64> = line
                .split('\t')
                .map(|field| field.parse().unwrap())
                .collect();
            [[fields[0], fields[1]], [fields[3], fields[4]]]
        };
        text.lines().skip(1).map(round).collect()
    })
}

/// So many runs in ten take so many percent of their time.
#[derive(Clone, Copy)]
struct Effect {
    in_ten: u32,
    percent: u64,
}

const EQUAL: Effect = Effect {
    in_ten: 0,
    percent: 100,
};

/// The decision of each of `cells` pairs, in each trial.
fn replay(
    trace: &Trace,
    gate: &str,
    effect: Effect,
    cells: usize,
    trials: usize,
) -> Vec<Vec<Decision>> {
    let spec = format!(
        "version = 1\nname = 'x'\nmatrix.n = {:?}\nsubject.a.command = ['{{n}}']\nsubject.b.command = ['{{n}}']\n\
         [[gate]]\nid = 'g'\nkind = 'ratio'\nsubject = 'a'\nbaseline = 'b'\n{gate}",
        Vec::from_iter(0..cells)
    );
    let plan = load::plan(&spec, None).unwrap();
    let run = Run {
        format_version: FORMAT_VERSION,
        ..Run::default()
    };
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut trial = || {
        let offsets: Vec<_> = (0..cells).map(|_| random.next_u32() as usize).collect();
        let (mut schedule, mut clock) = (Schedule::new(&plan, &run), 0);
        while let Some(turn) = schedule.due() {
            let (side, pair) = (
                usize::from(turn.cell) / cells,
                usize::from(turn.cell) % cells,
            );
            let is_hit = side == 0 && random.next_u32() % 10 < effect.in_ten;
            let times = trace[(offsets[pair] + turn.number as usize) % trace.len()][side];
            let [wall, cpu] = times.map(|time| {
                if is_hit {
                    time * effect.percent / 100
                } else {
                    time
                }
            });
            let sample = Sample::skipped(0, RawValue::NULL, turn.round, turn.warmup, clock);
            schedule.record(
                turn,
                &Sample {
                    outcome: Outcome::Ok,
                    wall_ns: Some(wall),
                    cpu_ns: Some(cpu),
                    ..sample
                },
            );
            clock += wall;
        }
        schedule
            .standings()
            .into_values()
            .map(|standing| standing.decision)
            .collect()
    };
    (0..trials).map(|_| trial()).collect()
}

fn is_fail(decision: &Decision) -> bool {
    matches!(decision, Decision::Fail | Decision::FailInBlocks)
}

/// For each trace, the trials that pass, fail and abstain.
fn tallies(gate: &str, in_ten: u32, percent: u64) -> [[usize; 3]; 2] {
    traces().map(|trace| {
        let decisions = replay(&trace, gate, Effect { in_ten, percent }, 1, TRIALS).concat();
        let passes = decisions
            .iter()
            .filter(|&&decision| decision == Decision::Pass)
            .count();
        let fails = decisions
            .iter()
            .filter(|decision| is_fail(decision))
            .count();
        let tally = [passes, fails, TRIALS - passes - fails];
        println!("{gate:?}, {in_ten} in 10 at {percent}%: {tally:?}");
        tally
    })
}

const WALL: &str = "metric = 'wall'\nat_most = 1.05";

#[test]
fn a_steady_difference_gets_the_right_verdict() {
    for (gate, percent, most_abstentions) in
        [(WALL, 111, 4), ("metric = 'cpu'\nat_most = 1.01", 102, 10)]
    {
        for [_, fails, abstentions] in tallies(gate, 0, 100) {
            assert!(fails == 0 && abstentions <= most_abstentions);
        }
        for [passes, _, abstentions] in tallies(gate, 10, percent) {
            assert!(passes == 0 && abstentions <= most_abstentions);
        }
    }
}

#[test]
fn a_subject_that_is_sometimes_slow_does_not_pass() {
    for [passes, fails, _] in tallies(WALL, 1, 300) {
        assert!(passes <= 10 && fails >= 180);
    }
    for (in_ten, percent) in [(4, 140), (3, 200), (1, 2000)] {
        assert!(
            tallies(WALL, in_ten, percent)
                .iter()
                .all(|[passes, ..]| *passes <= 2)
        );
    }
}

#[test]
fn two_hundred_equal_cells_do_not_fail() {
    let trials = std::env::var("TRIALS").map_or(10, |trials| trials.parse().unwrap());
    for trace in traces() {
        let runs = replay(&trace, WALL, EQUAL, 200, trials);
        let failed = runs
            .iter()
            .filter(|decisions| decisions.iter().any(is_fail))
            .count();
        println!("{failed} of {trials} runs failed");
        assert!(failed <= trials / 100);
    }
}
