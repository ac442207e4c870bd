//! The paired rule on real timings, replayed from random offsets with an effect multiplied in.

use std::fs;
use std::sync::Arc;

use bench_format::gate::Paired;
use bench_format::metric::Metric;
use bench_format::number::Quantity;
use bench_format::paired::{Decision, PairedTest, Value};
use bench_format::run::{Outcome, Run, Sample, Timing};
use bench_format::schedule::Schedule;
use bench_format::threshold::{Bound, Threshold};
use bench_format::versions::LATEST_STOP_RULE;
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

/// The passes of a harness whose every run is ten timings of the trace. `min_time` has gone by, as it has in any large suite.
fn passes_of_a_harness(trace: &Trace, effect: Effect) -> usize {
    let rule = Arc::new(Paired {
        metric: Metric::Time,
        threshold: Threshold {
            bound: Bound::AtMost,
            value: Quantity::constant("1.05"),
        },
        confidence: Quantity::constant("0.99"),
    });
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut passes = || {
        let (mut test, offset) = (
            PairedTest::new(Arc::clone(&rule), LATEST_STOP_RULE, 20),
            random.next_u32() as usize,
        );
        for start in (offset..).step_by(10).take(200) {
            let [own, other] = [0, 1].map(|side| {
                let sample = |place: usize| {
                    let percent = if side == 0 && random.next_u32() % 10 < effect.in_ten {
                        effect.percent
                    } else {
                        100
                    };
                    (
                        1,
                        (trace[place % trace.len()][side][0] * percent / 100).into(),
                    )
                };
                let timing = Timing::Samples((start..start + 10).map(sample).collect());
                Some(Value {
                    median: timing.median()?,
                    mean: timing.mean()?,
                })
            });
            test.observe(own, other);
            if !test.is_open(true) {
                break;
            }
        }
        test.standing(true).decision == Decision::Pass
    };
    (0..TRIALS).filter(|_| passes()).count()
}

#[test]
fn a_slow_minority_of_a_harnesss_samples_does_not_pass() {
    for trace in traces() {
        let [equal, rare, common] = [(0, 100), (1, 300), (3, 150)]
            .map(|(in_ten, percent)| passes_of_a_harness(&trace, Effect { in_ten, percent }));
        println!("passes: equal {equal}, 3× in one sample of ten {rare}, 1.5× in three {common}");
        assert!(equal >= 180 && rare <= 2 && common <= 2);
    }
}
