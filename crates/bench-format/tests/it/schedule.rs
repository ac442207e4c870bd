//! The schedule, without a clock.

use bench_format::digest::Digest;
use bench_format::run::{Outcome, Run, Sample};
use bench_format::schedule::{Schedule, Turn};
use bench_format::{FORMAT_VERSION, load};

/// The cells in the order that they run in, where `a` takes 1 ns and any other 2.
fn order(body: &str, seed: &[u8]) -> String {
    let plan = load::plan(&format!("version = 1\nname = 'x'\n{body}"), None).unwrap();
    let run = Run {
        format_version: FORMAT_VERSION,
        seed: Digest::of(seed),
        ..Run::default()
    };
    let (mut schedule, mut order) = (Schedule::new(&plan, &run), String::new());
    let key = serde_json::value::to_raw_value(&()).unwrap();
    while let Some(turn) = schedule.due() {
        let cell = usize::from(turn.cell);
        order.push(char::from(b'a' + cell as u8));
        let sample = Sample::skipped(0, &key, turn.round, turn.warmup, 0);
        schedule.record(
            turn,
            &Sample {
                outcome: Outcome::Ok,
                wall_ns: Some(if cell == 0 { 1 } else { 2 }),
                ..sample
            },
        );
    }
    order
}

const SUBJECTS: &str = "[subject]\na.command = ['x']\nb.command = ['x']\nc.command = ['x']\n";

/// Bundles depend on this order. It is from the rule in `docs/bundle.md`, worked with Python's hashlib.
#[test]
fn the_shuffle_is_frozen() {
    assert_eq!(
        order(&format!("protocol.samples = 3\n{SUBJECTS}"), b"seed"),
        "cabcbaabcbca"
    );
}

#[test]
fn a_statistic_keeps_its_samples_when_a_confidence_is_decided_early() {
    let gates = "[[gate]]\nid = 'r'\nkind = 'ratio'\nsubject = 'a'\nbaseline = 'b'\nmetric = 'wall'\nat_most = 0.9
                 [[gate]]\nid = 'l'\nkind = 'limit'\nsubject = 'a'\nmetric = 'wall'\nat_most = '1s'\nstatistic = 'p95'";
    let order = order(
        &format!("protocol = {{ warmups = 0, min_time = '0s' }}\n{SUBJECTS}{gates}"),
        b"",
    );
    assert_eq!(
        ['a', 'b', 'c'].map(|cell| order.matches(cell).count()),
        [60, 60, 10]
    );
}

#[test]
fn a_cell_has_one_earliest_stop() {
    let plan = load::plan(
        "version = 1\nname = 'x'\nsubject.a = { command = ['x'], warmups = 2, samples = 2 }",
        None,
    )
    .unwrap();
    let stops = [(true, 2), (false, 1), (false, 2)].map(|(warmup, round)| {
        Turn {
            cell: 0.into(),
            round,
            warmup,
            number: 0,
            is_counted: false,
            skip: None,
        }
        .is_earliest_stop(&plan)
    });
    assert_eq!(stops, [false, false, true]);
}

#[test]
fn runs_and_readings_are_limited() {
    let loads = |samples: u32, gates: usize| {
        let gates: String = (0..gates)
            .map(|id| format!("[[gate]]\nid = 'g{id}'\nkind = 'succeeds'\nsubject = 'a'\n"))
            .collect();
        load::plan(&format!("version = 1\nname = 'x'\nsubject.a = {{ command = ['x'], samples = {samples} }}\n{gates}"), None).is_ok()
    };
    // The warm-up is one more run.
    assert_eq!(
        [
            loads(4_999_999, 10),
            loads(5_000_000, 1),
            loads(4_999_999, 11)
        ],
        [true, false, false]
    );
}

#[test]
fn no_seed_decodes_before_it_has_encoded() {
    let codec = "protocol.samples = 2\ncorpus.c.path = 'x'\nsubject.z.builtin = 'logstore'";
    assert!((0..50).all(|seed| order(codec, &[seed]).starts_with("ab")));
}
