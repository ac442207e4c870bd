//! The worked cases of `statistics.json`, each put into a real bundle and admitted.

use bench_format::load;
use bench_format::run::Sample;
use bench_format::schedule::Schedule;
use serde_json::{Value, json};

use crate::support::{Bundle, Sandbox, assert_has, finding, gate, shared};

fn cases(kind: &str) -> Vec<Value> {
    let Some(path) = shared("statistics.json") else {
        return Vec::new();
    };
    let all: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    all[kind].as_array().unwrap().clone()
}

/// A bundle of `a` against `b` whose CPU times are the case's, for as long as the schedule asks.
pub fn with_values(protocol: &str, keys: &str, case: &Value) -> (Sandbox, Bundle) {
    let ratio = gate(
        "ratio",
        "a",
        &format!("baseline = 'b'\nmetric = 'cpu'\n{keys}"),
    );
    let subjects = "[subject.a]\ncommand = ['true']\n[subject.b]\ncommand = ['true']\n";
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\nwarmups = 0\n{protocol}\n{subjects}{ratio}"
    ));
    let bundle = sandbox.bundle();
    let plan = load::plan(&sandbox.read("spec.toml"), None).unwrap();
    let mut schedule = Schedule::new(
        &plan,
        serde_json::from_value(bundle.run()["seed"].clone()).unwrap(),
        false,
    );
    let (model, mut samples) = (bundle.sample_of("a"), Vec::new());
    while let Some(turn) = schedule.due() {
        let Some(value) =
            case[["subject", "baseline"][usize::from(turn.cell)]].get(turn.round as usize - 1)
        else {
            bundle.edit_run(|run| run["complete"] = false.into());
            break;
        };
        let mut sample = model.clone();
        let fields = json!({"cell": plan.cells[turn.cell].key, "round": turn.round, "start_ns": samples.len() * 10, "wall_ns": 10, "cpu_ns": value});
        sample
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        schedule.record(&serde_json::from_str::<Sample>(&sample.to_string()).unwrap());
        samples.push(sample);
    }
    bundle.edit_samples(|old| *old = samples);
    bundle.reseal();
    (sandbox, bundle)
}

#[track_caller]
fn holds(sandbox: &Sandbox, bundle: &Bundle, id: &str, case: &Value) -> Value {
    let finding = finding(
        &sandbox.verdict(bundle, case["result"].as_str().unwrap()),
        id,
    )
    .clone();
    assert_eq!(finding["result"], case["result"], "{}", case["name"]);
    assert_eq!(
        finding["value"],
        json!({"exact": case["exact"], "display": case["display"]}),
        "{}",
        case["name"]
    );
    finding
}

/// A threshold as it would be typed: a bare decimal.
fn typed(case: &Value, key: &str) -> String {
    case[key]
        .as_str()
        .map_or(String::new(), |value| format!("{key} = {value}\n"))
}

#[test]
fn point_cases() {
    for case in cases("point") {
        let keys = format!(
            "statistic = {}\n{}{}",
            case["statistic"],
            typed(&case, "at_most"),
            typed(&case, "max_cv")
        );
        let (sandbox, bundle) = with_values(
            &format!("samples = {}", case["subject"].as_array().unwrap().len()),
            &keys,
            &case,
        );
        holds(&sandbox, &bundle, "ratio", &case);
    }
}

#[test]
fn confidence_cases() {
    for case in cases("confidence") {
        let rounds = case["subject"].as_array().unwrap().len().max(11);
        for protocol in [
            format!("max_samples = {rounds}"),
            format!("samples = {rounds}"),
        ] {
            let (sandbox, bundle) = with_values(
                &protocol,
                &(typed(&case, "at_most") + &typed(&case, "confidence")),
                &case,
            );
            if bundle.run()["complete"] == true || protocol.starts_with("max") {
                let counts =
                    json!({"samples": case["rounds_used"], "rounds_met": case["rounds_met"]});
                assert_eq!(
                    holds(&sandbox, &bundle, "ratio", &case)["counts"],
                    counts,
                    "{}",
                    case["name"]
                );
            }
        }
    }
}

#[test]
fn compression_cases() {
    for case in cases("compression") {
        let codec = "[corpus.c]\npath = 'data'\n[subject.z]\nencode = ['cat']\ndecode = ['cat']\n";
        let sandbox = Sandbox::with_spec(&format!(
            "{codec}{}",
            gate("compression", "z", &typed(&case, "at_least"))
        ));
        sandbox.write("data", "data");
        let bundle = sandbox.bundle();
        bundle.edit_samples(|samples| samples[0]["stored_bytes"] = case["stored_bytes"].clone());
        bundle.edit_run(|run| {
            run["stores"][0]["stored_bytes"] = case["stored_bytes"].clone();
            run["corpora"]["c"]["files"][0]["bytes"] = case["raw_bytes"].clone();
            run["corpora"]["c"]["references"][0]["bytes"] = case["reference_bytes"].clone();
        });
        bundle.reseal();
        let counts = holds(&sandbox, &bundle, "compression", &case)["counts"].clone();
        assert!(
            ["raw_bytes", "stored_bytes", "reference_bytes"]
                .iter()
                .all(|key| counts[key] == case[key])
        );
    }
}

#[test]
fn at_least_mirrors_at_most() {
    let spread = json!({"subject": [200, 210, 220, 230, 240, 250, 260, 270, 280, 290, 301], "baseline": vec![100; 11]});
    let (sandbox, bundle) = with_values("", "at_least = 2", &spread);
    let passed = finding(&sandbox.verdict(&bundle, "pass"), "ratio").clone();
    assert_eq!(
        [
            &passed["value"],
            &passed["undecided"][0],
            &passed["undecided"][1]
        ]
        .map(|figure| &figure["exact"]),
        ["5/2", "2/1", "301/100"]
    );

    let stalls: Vec<_> = (0..60)
        .map(|round| if round % 10 == 0 { 5000 } else { 100 })
        .collect();
    let (sandbox, bundle) = with_values(
        "max_samples = 60",
        "at_least = 2",
        &json!({"subject": vec![200; 60], "baseline": stalls}),
    );
    assert_has(
        &sandbox.verdict(&bundle, "abstain")["findings"],
        "the totals miss",
    );
}
