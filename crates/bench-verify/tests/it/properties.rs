//! What must hold of any evidence.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bench_format::digest::Digest;
use bench_format::run::Shard;
use bench_format::verdict::Judgement;
use bench_verify::Terms;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::codecs::{CODEC, convergence};
use crate::simulation::{Simulation, steady, with_fields, with_values};
use crate::support::{Bundle, commands, gate, limit, ratio, rule_on};
use crate::whole_run::{answering, claimed, guarded, shards};
use crate::{accuracy, suites};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs that do not pass, each for one reason.
static SHORT_OF_A_PASS: LazyLock<Vec<Vec<Bundle>>> = LazyLock::new(|| {
    let few = commands("storage = 'out'\nsamples = 2");
    let of_a = |gate: String, fields| with_fields(&(few.clone() + &gate), "a", fields);
    let source = |content| json!({ "count": 1, "code": {}, "other": { "f": content } });
    let alone = [
        with_values(
            &(commands("") + &ratio("cpu", "at_most = 1.05")),
            "cpu_ns",
            &[200],
            &[100],
        ),
        with_values(
            &(few.clone() + &limit("gzip_bytes", "at_most = 50")),
            "cpu_ns",
            &[1],
            &[1],
        ),
        with_values(
            &(few.clone() + &limit("peak_rss", "at_most = 100")),
            "peak_rss_bytes",
            &[100, 200],
            &[1],
        ),
        of_a(
            limit("reported.x", "at_most = 1"),
            json!({ "reported": { "x": [2] } }),
        ),
        of_a(
            gate("succeeds", ""),
            json!({ "incident": "left-processes" }),
        ),
        of_a(
            limit("cpu", "at_most = '1s'"),
            json!({ "beside_server": true }),
        ),
        of_a(
            limit("peak_rss", "at_least = 1"),
            json!({ "peak_rss_method": "floor" }),
        ),
        of_a(
            limit("physical_bytes", "at_most = 100"),
            json!({ "stored_bytes": 0 }),
        ),
        of_a(
            limit("file_count", "at_least = 1"),
            json!({ "foreign_files": 1 }),
        ),
        steady(&(commands("cache = 'cold'\nsamples = 1") + &limit("wall", "at_most = '1s'")))
            .with_run(json!({ "spec_file_system": "tmpfs" })),
        guarded("", json!({ "launches": { "cc": 1 } })),
        guarded("", json!({ "unwatched": true })).with(|bundle| {
            let unwatched = bundle
                .samples
                .iter_mut()
                .filter(|sample| sample["unwatched"] == true);
            unwatched.for_each(|sample| sample["launches"] = json!({}));
        }),
        guarded("", json!({})).with(|bundle| bundle.run["probes"][0]["real_files"] = 0.into()),
        guarded("", json!({})).with_run(json!({ "guard_refused": true, "probes": [] })),
        guarded("", json!({})).cut(3),
        claimed().with_run(json!({ "checkout": { "dirty": true } })),
        claimed().with_run(json!({ "toolchains": [{ "subject": "a", "output": "cc 2" }] })),
        of_a(
            limit("file_count", "at_least = 1"),
            json!({ "old_files": 1 }),
        ),
        of_a(gate("succeeds", ""), json!({}))
            .with(|bundle| bundle.run["interference"][0]["program_replaced"] = true.into()),
        answering("1\n", "2\n", "index"),
        answering("1\n", "1\n", "scan"),
        steady(&format!("{CODEC}{}", gate("compression", "at_least = 4"))),
        with_fields(
            &format!("{CODEC}{}", gate("reconstruction", "")),
            "a",
            json!({ "files_sha256": Digest::of(b"less") }),
        ),
        convergence(&[json!({}), json!({ "births": [51] })]),
        accuracy::asked("at_least = 0.5", &["rrwwww"]),
        suites::with_results(&gate("coverage", ""), 0, "one:passed two:failed"),
        suites::with_results(&gate("succeeds", ""), 1, "one:passed two:failed"),
    ];
    alone
        .into_iter()
        .map(|bundle| vec![bundle])
        .chain([shards([source("1"), source("2")])])
        .collect()
});

/// The JSON pointer of each value below `value`.
fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(place, child)| (place.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        all.push(format!("{at}/{key}"));
        pointers(child, &format!("{at}/{key}"), all);
    }
}

/// A number or a flag has no empty form: another value would be made-up evidence, and not less of it.
fn lose(root: &mut Value, pointer: &str, is_removed: bool) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match (
        is_removed,
        root.pointer_mut(if is_removed { parent } else { pointer }),
    ) {
        (true, Some(Value::Object(fields))) => drop(fields.remove(key)),
        (true, Some(Value::Array(items))) => drop(items.remove(key.parse().unwrap())),
        (false, Some(Value::Object(fields))) => fields.clear(),
        (false, Some(Value::Array(items))) => items.clear(),
        (false, Some(Value::String(text))) => text.clear(),
        (false, Some(other)) => *other = Value::Null,
        _ => {}
    }
}

#[derive(Clone, Copy, Debug)]
enum Loss {
    InRun,
    InOneSample,
    InEverySample,
    Sample,
    Artifact,
    LineOfArtifact,
}

fn apply(bundle: &mut Bundle, loss: Loss, [which, what]: [Index; 2], is_removed: bool) {
    let any_pointer = |value: &Value| {
        let mut all = Vec::new();
        pointers(value, "", &mut all);
        what.get(&all).clone()
    };
    let artifact = (!bundle.artifacts.is_empty()).then(|| {
        bundle
            .artifacts
            .keys()
            .nth(which.index(bundle.artifacts.len()))
            .unwrap()
            .clone()
    });
    let sample = which.index(bundle.samples.len());
    match (loss, artifact) {
        (Loss::InOneSample, _) => {
            let pointer = any_pointer(&bundle.samples[sample]);
            lose(&mut bundle.samples[sample], &pointer, is_removed);
        }
        (Loss::InEverySample, _) => {
            let pointer = any_pointer(&bundle.samples[sample]);
            bundle
                .samples
                .iter_mut()
                .for_each(|sample| lose(sample, &pointer, is_removed));
        }
        (Loss::Sample, _) if bundle.samples.len() > 1 => {
            bundle.samples.remove(sample);
            bundle.renumber();
        }
        (Loss::Artifact, Some(name)) if is_removed => drop(bundle.artifacts.remove(&name)),
        (Loss::Artifact, Some(name)) => drop(bundle.artifacts.insert(name, Vec::new())),
        (Loss::LineOfArtifact, Some(name)) => {
            let mut lines: Vec<_> = bundle.artifacts[&name]
                .split(|&byte| byte == b'\n')
                .collect();
            lines.remove(what.index(lines.len()));
            let rest = lines.join(&b'\n');
            bundle.artifacts.insert(name, rest);
        }
        _ => {
            let pointer = any_pointer(&bundle.run);
            lose(&mut bundle.run, &pointer, is_removed);
        }
    }
}

fn is_a_pass(run: &[Bundle]) -> bool {
    rule_on(run, Terms::default()).is_ok_and(|ruling| ruling.result == Judgement::Pass)
}

#[test]
fn the_runs_that_evidence_is_taken_from_are_admitted_and_do_not_pass() {
    for run in SHORT_OF_A_PASS.iter() {
        assert_ne!(
            rule_on(run, Terms::default()).unwrap().result,
            Judgement::Pass
        );
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    /// One piece at a time: to remove a record and all that counts it is to make up another run.
    #[test]
    fn less_evidence_never_makes_a_pass(
        run in any::<Index>(),
        loss in select(&[Loss::InRun, Loss::InOneSample, Loss::InEverySample, Loss::Sample, Loss::Artifact, Loss::LineOfArtifact][..]),
        places in any::<[Index; 2]>(),
        is_removed in any::<bool>(),
    ) {
        let mut run = run.get(&SHORT_OF_A_PASS).clone();
        apply(&mut run[0], loss, places, is_removed);
        prop_assert!(!is_a_pass(&run), "{run:?}");
    }
}

const STATISTICS: [&str; 8] = [
    "",
    "confidence = 'none'",
    "statistic = 'median'",
    "statistic = 'mean'",
    "statistic = 'min'",
    "statistic = 'max'",
    "statistic = 'p95'",
    "statistic = 'first'",
];

proptest! {
    #![proptest_config(seeded(200))]

    /// `max_cv` is left out: raising a low run steadies a series, and that is all that it asks about.
    #[test]
    fn a_worse_subject_never_gets_a_better_verdict(
        rounds in prop::collection::vec((90..110_u64, 95..105_u64, prop_oneof![4 => 0..3_u64, 1 => 0..80_u64]), 30),
        (metric, field) in select(&[("cpu", "cpu_ns"), ("peak_rss", "peak_rss_bytes"), ("stdout_bytes", "stdout_bytes")][..]),
        statistic in select(&STATISTICS[..]),
        threshold in 85..115_u32,
        (is_ratio, is_upper_bound) in any::<(bool, bool)>(),
    ) {
        let bound = if is_upper_bound { "at_most" } else { "at_least" };
        let gate = match (is_ratio, metric) {
            (true, _) => ratio(metric, &format!("{statistic}\n{bound} = {}", f64::from(threshold) / 100.0)),
            (false, "cpu") => limit(metric, &format!("{bound} = '{threshold}ns'")),
            (false, _) => limit(metric, &format!("{bound} = {threshold}")),
        };
        let body = format!("protocol = {{ max_samples = 30, min_time = '0s' }}\n{}{gate}", commands(""));
        let baseline: Vec<_> = rounds.iter().map(|round| round.1).collect();
        let result = |subject: Vec<u64>| with_values(&body, field, &subject, &baseline).ruling().result;
        let worse = rounds.iter().map(|&(value, _, loss)| if is_upper_bound { value + loss } else { value - loss });
        prop_assert!(result(worse.collect()) >= result(rounds.iter().map(|round| round.0).collect()));
    }

    #[test]
    fn the_order_of_subjects_gates_and_shards_changes_no_result(
        values in any::<[[u8; 16]; 4]>(),
        failing in select(&["a", "b", "c", "d", "", "", ""][..]),
        subjects in Just(vec!["a", "b", "c", "d"]).prop_shuffle(),
        gates in Just(vec![0_usize, 1, 2, 3]).prop_shuffle(),
        shards in Just(vec![1, 2, 3]).prop_shuffle(),
    ) {
        let all_gates = [
            ratio("cpu", "at_most = 1.2\nconfidence = 0.9"),
            limit("cpu", "at_most = '230ns'").replace("'a'", "['a', 'c']"),
            ratio("cpu", "at_least = 1\nstatistic = 'min'").replace("id = '", "id = 'least-"),
            gate("succeeds", "").replace("'a'", "'*'"),
        ];
        let results = |subjects: &[&str], gates: &[usize], shards: &[u32]| {
            let subjects: String = subjects.iter().map(|name| format!("subject.{name}.command = ['x']\n")).collect();
            let gates: String = gates.iter().map(|&gate| all_gates[gate].as_str()).collect();
            let shard = |&index: &u32| {
                let simulation = Simulation { shard: Some(Shard { index, count: 3 }), ..Simulation::default() };
                simulation.run(&format!("protocol = {{ max_samples = 16, min_time = '0s' }}\n{subjects}{gates}"), |step| {
                    let value = values[usize::from(step.subject.as_bytes()[0] - b'a')][step.place.unwrap_or(0)];
                    json!({ "cpu_ns": 100 + u64::from(value), "exit_code": u8::from(step.subject == failing && step.place == Some(5)) })
                })
            };
            let ruling = rule_on(&shards.iter().map(shard).collect::<Vec<_>>(), Terms::default()).unwrap();
            let findings = ruling.findings.iter().map(|finding| json!([finding.gate, finding.cell, finding.result, finding.value]).to_string());
            (ruling.result, findings.collect::<BTreeSet<_>>())
        };
        prop_assert_eq!(results(&subjects, &gates, &shards), results(&["a", "b", "c", "d"], &[0, 1, 2, 3], &[1, 2, 3]));
    }
}
