//! A suite's cases, under `coverage` and under the other gates.

use bench_format::layout;
use bench_format::run::Shard;
use bench_format::verdict::Judgement;
use bench_verify::Terms;
use serde_json::json;

use crate::simulation::{Simulation, steady, with_fields};
use crate::support::{Bundle, commands, expect, gate, limit, ratio, rule_on};

const SUITES: &str = "list = ['list']\nwarmups = 0\nsamples = 2";

/// Each run's results, as `one:passed two:failed`.
pub fn set_results(bundle: &mut Bundle, cell: usize, runs: &[&str]) {
    let lines = runs.iter().zip(1..).flat_map(|(results, run)| {
        let results = results
            .split_whitespace()
            .map(|result| result.split_once(':').unwrap());
        results.map(move |(case, result)| {
            format!(
                "{}\n",
                json!({ "run": run, "case": case, "result": result })
            )
        })
    });
    bundle.artifacts.insert(
        layout::case_results(cell.into()),
        lines.collect::<String>().into(),
    );
}

/// The first run of `cell` has these results, and its second is sound.
pub fn with_results(gate: &str, cell: usize, results: &str) -> Bundle {
    steady(&(commands(SUITES) + gate))
        .with(|bundle| set_results(bundle, cell, &[results, "one:passed two:passed"]))
}

const GAPS: [(&str, &str); 5] = [
    ("one:passed two:failed", "1 case failed: two"),
    ("one:passed", "1 case had no result: two"),
    ("", "2 cases had no result"),
    ("one:passed two:passed two:passed", "more than one result"),
    (
        "one:passed two:passed three:passed",
        "without being asked for",
    ),
];

#[test]
fn coverage_needs_one_good_result_for_each_case_in_every_run() {
    let coverage = gate("coverage", "");
    with_results(&coverage, 0, "one:passed two:ignored").passes();
    assert_eq!(
        with_results(&coverage, 0, "one:passed two:ignored")
            .finding()
            .value
            .unwrap()
            .display,
        "1.000000"
    );
    with_results(&coverage, 0, "one:ignored two:ignored").abstains("every case was ignored");
    for (results, cause) in GAPS {
        with_results(&coverage, 0, results).fails(cause);
    }
    with_fields(
        &(commands(SUITES) + &coverage),
        "a",
        json!({ "exit_code": 1 }),
    )
    .fails("status 1");
}

#[test]
fn no_other_gate_passes_on_a_suite_with_gaps() {
    let faster = ratio("wall", "at_most = 1\nstatistic = 'max'");
    for (gate, cell) in [
        (gate("succeeds", ""), 0),
        (limit("wall", "at_most = '1s'"), 0),
        (faster.clone(), 1),
    ] {
        with_results(&gate, cell, "one:passed two:passed").passes();
        with_results(&gate, cell, "one:ignored two:ignored").abstains("every case was ignored");
        for (results, cause) in GAPS {
            with_results(&gate, cell, results).abstains(cause);
        }
    }
    with_results(&faster, 0, "one:passed two:ignored").abstains("all the cases that b did");
    let other_halves = with_results(&faster, 0, "one:passed two:ignored")
        .with(|bundle| set_results(bundle, 1, &["one:ignored two:passed"; 2]));
    other_halves.abstains("all the cases that b did");
    with_results(
        &faster.replace("at_most", "at_least"),
        1,
        "one:passed two:ignored",
    )
    .abstains("all the cases that a did");
    with_results(&faster, 1, "one:passed two:ignored").passes();
    with_results(&gate("succeeds", ""), 1, "one:passed two:failed").abstains("no gate reads it");
}

#[test]
fn one_slice_may_be_all_ignored_but_not_every_slice() {
    let body = format!(
        "subject.a = {{ command = ['a'], list = ['list'], sliced = true }}\n{}",
        gate("coverage", "")
    );
    let slices = |results: [&str; 2]| {
        let slice = |index: u32| {
            let bundle = Simulation {
                shard: Some(Shard { index, count: 2 }),
                ..Simulation::default()
            }
            .run(&body, |_| json!({}));
            bundle.with(|bundle| set_results(bundle, 0, &[results[index as usize - 1]]))
        };
        rule_on(&[slice(1), slice(2)], Terms::default()).unwrap()
    };
    expect(&slices(["one:ignored", "two:passed"]), Judgement::Pass, "");
    expect(
        &slices(["one:ignored", "two:ignored"]),
        Judgement::Abstain,
        "no case of a passed",
    );
}
