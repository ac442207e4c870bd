//! Which runs a bundle must have.

use serde_json::json;

use crate::codecs::CODEC;
use crate::simulation::{Simulation, in_format, simulate, steady, with_fields, with_values};
use crate::support::{Bundle, commands, gate, limit, ratio};

/// The first letter of each run's subject, or of its operation: a capital for a warm-up, and `-` if it is skipped.
fn order(bundle: &Bundle) -> String {
    let letter = |sample: &serde_json::Value| {
        let cell = &sample["cell"];
        let name = &cell
            .get("operation")
            .unwrap_or(&cell["subject"])
            .as_str()
            .unwrap()[..1];
        match (sample["outcome"] == "skipped", sample["warmup"] == true) {
            (true, _) => "-".into(),
            (_, true) => name.to_uppercase(),
            _ => name.into(),
        }
    };
    bundle.samples.iter().map(letter).collect()
}

fn samples(bundle: &Bundle) -> [usize; 2] {
    ['a', 'b'].map(|subject| order(bundle).matches(subject).count())
}

fn paired(protocol: &str, more: &str) -> String {
    format!(
        "[protocol]\n{protocol}\n{}{}{more}",
        commands(""),
        ratio("cpu", "at_most = 1.05")
    )
}

const UNDECIDED: [u64; 40] = {
    let mut values = [100; 40];
    let mut round = 0;
    while round < 40 {
        values[round] = 200;
        round += 2;
    }
    values
};

#[test]
fn each_layout_has_its_order() {
    let with = |protocol| {
        order(&steady(&format!(
            "[protocol]\nsamples = 3\n{protocol}\n{}",
            commands("")
        )))
    };
    assert_eq!(with("order = 'alternating'\nwarmups = 2"), "ABBAabbaab");
    assert_eq!(with("order = 'sequential'"), "aaabbb");
    assert_eq!(with("order = 'sequential'\nwarmups = 1"), "AaaaBbbb");
}

#[test]
fn a_cell_gets_the_samples_that_its_gates_need() {
    assert_eq!(samples(&steady(&commands(""))), [10, 10]);
    assert_eq!(
        samples(&steady(
            &(commands("") + &limit("wall", "at_most = '1s'\nstatistic = 'p95'"))
        )),
        [60, 10]
    );
    assert_eq!(samples(&steady(&paired("", ""))), [60, 60]);
    // A round takes 200 ns, and so does the warm-up.
    assert_eq!(samples(&steady(&paired("min_time = '0s'", ""))), [11, 11]);
    assert_eq!(
        samples(&steady(&paired("min_time = '4000ns'", ""))),
        [19, 19]
    );
    assert_eq!(
        samples(&steady(&paired("min_time = '4001ns'", ""))),
        [20, 20]
    );
    assert_eq!(samples(&steady(&paired("samples = 20", ""))), [20, 20]);
    assert_eq!(
        order(&steady(&format!(
            "protocol.order = 'sequential'\n{}",
            commands("")
        ))),
        "ab"
    );
    assert_eq!(order(&steady(&commands("iterations = 2"))).len(), 2);
    assert_eq!(order(&steady(CODEC)), "ed");
    assert_eq!(
        order(&steady(&format!(
            "{CODEC}{}",
            limit("stored_bytes", "at_most = 10")
        ))),
        "ed"
    );
    let timed = limit("wall", "at_most = '1s'\nwhere.operation = 'decode'");
    assert_eq!(
        order(&steady(&format!("{CODEC}{timed}"))).replace('e', ""),
        "EDdddddddddd"
    );
}

#[test]
fn a_statistic_has_its_ten_samples_however_soon_a_confidence_decides() {
    let gates = ratio("cpu", "at_most = 1.05\nconfidence = 0.5") + &limit("wall", "at_most = '1s'");
    let body = format!("protocol.min_time = '0s'\n{}{gates}", commands(""));
    assert_eq!(samples(&steady(&body)), [10, 10]);
    assert_eq!(samples(&in_format(1, &body, &[100], &[100])), [10, 3]);
    let undecided = paired("max_samples = 30", &limit("wall", "at_most = '1s'"));
    assert_eq!(
        samples(&with_values(&undecided, "cpu_ns", &UNDECIDED, &[100])),
        [30, 30]
    );
}

#[test]
fn an_undecided_gate_goes_on_to_its_limit_in_samples_or_in_time() {
    let run = |protocol| with_values(&paired(protocol, ""), "cpu_ns", &UNDECIDED, &[100]);
    assert_eq!(samples(&run("max_samples = 30")), [30, 30]);
    run("max_samples = 30").abstains("undecided: 15 of 30");
    // A round takes 200 ns, and so does the warm-up.
    assert_eq!(samples(&run("max_time = '1000ns'")), [4, 4]);
    assert_eq!(samples(&run("max_time = '1001ns'")), [5, 5]);
    run("max_time = '1000ns'").abstains("too few rounds");
}

#[test]
fn by_default_an_undecided_gate_stops_at_200_rounds_once_the_run_has_lasted_a_minute() {
    let rounds = |version, wall_ns: u64| {
        let bundle = Simulation {
            version,
            ..Simulation::default()
        }
        .run(&paired("", ""), |step| {
            let is_high = step.subject == "a" && step.place.is_some_and(|place| place % 2 == 0);
            json!({ "cpu_ns": if is_high { 110 } else { 100 }, "wall_ns": wall_ns })
        });
        samples(&bundle)[0]
    };
    assert_eq!(
        [
            rounds(2, 1_000_000_000),
            rounds(2, 100_000_000),
            rounds(1, 100)
        ],
        [200, 299, 200]
    );
    assert_eq!(rounds(2, 100), 10_000);
}

#[test]
fn a_ranking_stops_once_its_order_is_settled_or_after_three_seconds_a_cell() {
    let body = format!(
        "protocol = {{ rank = 'cpu', warmups = 0 }}\n{}",
        commands("")
    );
    let run = |body: &str, values: &[u64], wall_ns: u64| {
        samples(&simulate(body, |step| {
            let cpu = if step.subject == "a" {
                values[step.place.unwrap() % values.len()]
            } else {
                100
            };
            json!({ "cpu_ns": cpu, "wall_ns": wall_ns })
        }))
    };
    assert_eq!(run(&body, &[200], 100), [11, 11]);
    assert_eq!(run(&body, &[50], 100), [11, 11]);
    assert_eq!(run(&body, &[99, 101], 100_000_000), [30, 30]);
    assert_eq!(run(&body, &[200], 10_000_000_000), [3, 3]);
    assert_eq!(
        run(&(body + &ratio("cpu", "at_most = 1.05")), &[99, 101], 100),
        [60, 60]
    );
}

#[test]
fn a_failed_run_ends_its_cell_and_its_pair() {
    let failure = |step: &crate::simulation::Step| json!({ "exit_code": u8::from(step.subject == "b" && step.place == Some(2)) });
    let bundle = simulate(&paired("order = 'alternating'", ""), failure);
    assert_eq!(order(&bundle), "ABabbaab");
    bundle.abstains("the baseline has no figure");

    let phases = format!(
        "protocol.order = 'sequential'\n{}{}",
        commands("samples = 2"),
        gate("succeeds", "")
    );
    assert_eq!(
        order(&with_fields(&phases, "a", json!({ "exit_code": 1 }))),
        "a-"
    );
    assert_eq!(
        order(&with_fields(CODEC, "a", json!({ "exit_code": 1 }))),
        "e-"
    );
}

#[test]
fn a_cold_cell_is_skipped_where_the_cache_cannot_be_dropped() {
    let body = format!(
        "protocol.order = 'alternating'\nprotocol.samples = 1\nsubject.a = {{ command = ['a'], cache = 'cold' }}\nsubject.b.command = ['b']\n{}",
        gate("succeeds", "")
    );
    let bundle = Simulation {
        drops_cache: false,
        ..Simulation::default()
    }
    .run(&body, |_| json!({}));
    assert_eq!(order(&bundle), "-Bb");
    bundle.abstains("run as root");
    steady(&body).passes();
}

#[test]
fn gates_leaves_out_only_the_cells_that_no_chosen_gate_needs() {
    let gates = gate("succeeds", "") + "[[gate]]\nid = 'other'\nkind = 'succeeds'\nsubject = 'b'\n";
    let run = |start: &str, end: &str| {
        let chosen = Simulation {
            gates: Some(vec!["succeeds".into()]),
            ..Simulation::default()
        };
        chosen.run(
            &format!("{start}\n{}{gates}{end}", commands("samples = 1")),
            |_| json!({}),
        )
    };
    assert_eq!(samples(&run("", "")), [1, 0]);
    run("", "").abstains("the run skipped other");
    run("", "advisory = true").passes();
    assert_eq!(samples(&run("", "advisory = true")), [1, 1]);
    assert_eq!(samples(&run("protocol.order = 'sequential'", "")), [1, 1]);
}
