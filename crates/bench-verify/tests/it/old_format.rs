//! A bundle of format 1 passes unless its own evidence shows a fault that has since been fixed.

use bench_format::verdict::ProblemCode as Code;
use serde_json::{Value, json};

use crate::simulation::Simulation;
use crate::support::{Bundle, commands, gate, limit, ratio};

fn old(body: &str, fields: Value) -> Bundle {
    let simulation = Simulation {
        version: 1,
        ..Simulation::default()
    };
    let mut bundle = simulation.run(body, |_| fields.clone());
    for sample in &mut bundle.samples {
        sample.as_object_mut().unwrap().retain(|key, _| {
            ![
                "beside_server",
                "foreign_files",
                "old_files",
                "metrics",
                "stored_bytes",
            ]
            .contains(&key.as_str())
        });
    }
    bundle.with_run(json!({ "spec_file_system": null }))
}

/// `a` and then `b`, each with a `storage` and its size at the end.
fn with_footprints(order: &str, gate: &str, sides: [(&str, u64); 2]) -> Bundle {
    let sides = ["a", "b"].into_iter().zip(sides);
    let subjects: String = sides
        .clone()
        .map(|(subject, (name, _))| {
            format!("subject.{subject} = {{ command = ['x'], storage = '{name}' }}\n")
        })
        .collect();
    let footprints: Vec<_> = sides.map(|(subject, (name, bytes))| json!({ "subject": subject, "name": name, "stored_bytes": bytes, "gzip_bytes": 5 })).collect();
    old(
        &format!("protocol.order = '{order}'\n{subjects}{gate}"),
        json!({}),
    )
    .with_run(json!({ "footprints": footprints }))
}

#[test]
fn a_footprint_from_the_end_passes_only_if_no_other_cell_could_have_written_it() {
    let small = limit("stored_bytes", "at_most = 50");
    for own in [[("one", 10), ("two", 20)], [("{work}", 10), ("{work}", 10)]] {
        with_footprints("shuffled", &small, own).passes();
    }
    with_footprints("shuffled", &small, [("one", 51), ("two", 20)]).fails("51 B");
    with_footprints("shuffled", &small, [("one", 0), ("two", 20)]).abstains("empty");
    for shared in [
        [("out", 10), ("./out/", 20)],
        [("out", 10), ("link", 10)],
        [("out", 20), ("out/b", 10)],
        [("out/a", 10), ("out", 20)],
    ] {
        for order in ["shuffled", "sequential"] {
            with_footprints(order, &small, shared).abstains("another cell may have written");
        }
    }

    let shared = [("{work}", 10), ("{work}", 10)];
    with_footprints("sequential", &small, shared).abstains("another cell may have written");
    with_footprints("sequential", &small.replace("'a'", "'b'"), shared).passes();
    let blocks = ratio("physical_bytes", "at_most = 1\nstatistic = 'max'");
    with_footprints("sequential", &blocks, shared).passes();
    with_footprints("shuffled", &blocks, [("out", 10), ("out", 10)])
        .abstains("another cell may have written");
    with_footprints(
        "shuffled",
        &limit("wall", "at_most = '1s'"),
        [("out", 10), ("out", 10)],
    )
    .passes();
}

#[test]
fn what_a_cold_command_reported_of_its_iterations_was_warm() {
    let judge = |keys: &str, metric| {
        old(
            &(commands(keys) + &limit(metric, "at_most = 100")),
            json!({ "reported": { "x": [1] } }),
        )
    };
    judge("cache = 'cold'\niterations = 2", "reported.x").abstains("from a warm run");
    judge("cache = 'cold'\niterations = 2", "stdout_bytes").passes();
    judge("cache = 'cold'", "reported.x").passes();
    judge("iterations = 2", "reported.x").passes();
    let new = commands("cache = 'cold'\niterations = 2") + &limit("reported.x", "at_most = 100");
    crate::simulation::with_fields(&new, "a", json!({ "reported": { "x": [1] } })).passes();
}

#[test]
fn its_servers_and_probes_still_count() {
    let bundle = old(&(commands("") + &limit("cpu", "at_most = '1s'")), json!({}));
    bundle.passes();
    bundle
        .with_run(json!({ "servers": ["b"] }))
        .abstains("a server");

    let guarded = old(
        &format!(
            "guard.forbid = ['cc']\n{}{}",
            commands(""),
            gate("succeeds", "")
        ),
        json!({}),
    );
    let probed = |exit_code, real_files, opens_noticed| {
        guarded.with_run(json!({ "probes": [{ "program": "cc", "recorded": true, "exit_code": exit_code, "real_files": real_files, "opens_noticed": opens_noticed }] }))
    };
    probed(97, 1, 1).passes();
    probed(97, 0, 0).abstains("found nowhere");
    probed(0, 1, 1).is_rejected(Code::GuardUnprobed);
    probed(97, 1, 0).is_rejected(Code::GuardUnprobed);
}
