//! The worked cases of `testdata/statistics.json`, and the default statistics.

use bench_format::verdict::Basis;
use serde_json::{Value, json};

use crate::codecs::CODEC;
use crate::simulation::{in_format, simulate, steady, with_fields, with_values};
use crate::support::{Bundle, commands, gate, limit, ratio};

fn cases(kind: &str) -> Vec<Value> {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../testdata/statistics.json"
    );
    let all: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let cases = all[kind].as_array().unwrap().clone();
    assert!(cases.len() >= 5);
    cases
}

/// Thresholds as they would be typed: bare decimals.
fn typed(case: &Value, keys: &[&str]) -> String {
    keys.iter()
        .filter_map(|key| Some(format!("{key} = {}\n", case[key].as_str()?)))
        .collect()
}

fn of_case(version: u32, protocol: &str, keys: &str, case: &Value) -> Bundle {
    let [a, b]: [Vec<u64>; 2] =
        ["subject", "baseline"].map(|side| serde_json::from_value(case[side].clone()).unwrap());
    let body = format!(
        "[protocol]\nwarmups = 0\n{protocol}\n{}{}",
        commands(""),
        ratio("cpu", keys)
    );
    in_format(version, &body, &a, &b)
}

/// Returns the finding's counts.
#[track_caller]
fn holds(bundle: &Bundle, case: &Value) -> Value {
    let finding = json!(bundle.finding());
    let value = json!({ "exact": case["exact"], "display": case["display"] });
    assert_eq!(
        [&finding["result"], &finding["value"]],
        [&case["result"], &value],
        "{}",
        case["name"]
    );
    finding["counts"].clone()
}

#[test]
fn point_cases() {
    for case in cases("point") {
        let keys = format!(
            "statistic = {}\n{}",
            case["statistic"],
            typed(&case, &["at_most", "max_cv"])
        );
        let samples = case["subject"].as_array().unwrap().len();
        holds(
            &of_case(2, &format!("samples = {samples}"), &keys, &case),
            &case,
        );
    }
}

#[test]
fn confidence_cases_of_format_one() {
    for case in cases("confidence") {
        let rounds = case["subject"].as_array().unwrap().len();
        for key in ["max_samples", "samples"] {
            let mut bundle = of_case(
                1,
                &format!("{key} = {}", rounds.max(11)),
                &typed(&case, &["at_most", "confidence"]),
                &case,
            );
            if rounds < 11 {
                bundle = bundle.cut(2 * rounds);
            }
            // Its rounds meet the threshold, and its totals do not.
            if case["name"] == "one outlier costs a few rounds" {
                bundle.abstains("the totals miss");
            // A cut run of a fixed length lacks samples, so it has no figure.
            } else if rounds >= 11 || key == "max_samples" {
                assert_eq!(
                    holds(&bundle, &case),
                    json!({ "samples": case["rounds_used"], "rounds_met": case["rounds_met"] })
                );
            }
        }
    }
}

#[test]
fn compression_cases() {
    for case in cases("compression") {
        let body = format!(
            "{CODEC}{}",
            gate("compression", &typed(&case, &["at_least"]))
        );
        let mut bundle = with_fields(&body, "a", json!({ "stored_bytes": case["stored_bytes"] }));
        let corpus = &mut bundle.run["corpora"]["data"];
        corpus["files"][0]["bytes"] = case["raw_bytes"].clone();
        corpus["references"][0]["bytes"] = case["reference_bytes"].clone();
        let counts = holds(&bundle, &case);
        assert!(
            ["raw_bytes", "stored_bytes", "reference_bytes"]
                .iter()
                .all(|key| counts[key] == case[key])
        );
    }
}

#[test]
fn at_least_mirrors_at_most() {
    let body = format!(
        "protocol = {{ max_samples = 60, min_time = '0s' }}\n{}{}",
        commands(""),
        ratio("cpu", "at_least = 2")
    );
    let spread = with_values(
        &body,
        "cpu_ns",
        &[200, 210, 220, 230, 240, 250, 260, 270, 280, 290, 301],
        &[100],
    );
    spread.passes();
    let finding = json!(spread.finding());
    let figures = [
        &finding["value"],
        &finding["undecided"][0],
        &finding["undecided"][1],
    ];
    assert_eq!(
        figures.map(|figure| &figure["exact"]),
        ["5/2", "2/1", "301/100"]
    );

    let stalls: Vec<_> = (0..60)
        .map(|round| if round % 10 == 0 { 5000 } else { 100 })
        .collect();
    with_values(&body, "cpu_ns", &[200], &stalls).abstains("the totals miss");
    with_values(&body, "cpu_ns", &[200], &stalls).abstains("lower in 1 round of 10, by about 50×");
    with_values(&body, "cpu_ns", &[199], &[100]).fails("0 of 12 rounds");
}

#[test]
fn each_statistic_has_its_value() {
    for (statistic, exact) in [
        ("mean", "41/5"),
        ("median", "5/1"),
        ("min", "1/1"),
        ("max", "20/1"),
        ("p95", "20/1"),
        ("first", "3/1"),
    ] {
        let body = commands("samples = 5")
            + &limit(
                "read_bytes",
                &format!("at_most = 100\nstatistic = '{statistic}'"),
            );
        let finding = json!(with_values(&body, "read_bytes", &[3, 20, 1, 12, 5], &[1]).finding());
        assert_eq!(finding["value"]["exact"], exact, "{statistic}");
    }
}

#[test]
fn a_size_keeps_to_its_limit_in_every_run() {
    let judge = |keys, values| {
        with_values(
            &(commands("") + &limit("stdout_bytes", keys)),
            "stdout_bytes",
            values,
            &[1],
        )
    };
    judge("at_most = 100", &[100, 101, 100]).fails("101 B is not at most");
    judge("at_least = 100", &[100, 99, 100]).fails("99 B is not at least");
    judge("at_most = 100", &[100, 99]).passes();
    judge("at_least = 100", &[100, 101]).passes();
    judge("at_most = 100\nstatistic = 'median'", &[100, 101, 100]).passes();
}

#[test]
fn a_ratio_of_sizes_holds_for_the_medians_and_for_the_worst_runs() {
    let judge = |bound, a, b| {
        with_values(
            &(commands("") + &ratio("peak_rss", &format!("confidence = 'none'\n{bound} = 1"))),
            "peak_rss_bytes",
            a,
            b,
        )
    };
    judge("at_most", &[100, 200, 100], &[100]).fails("2.00");
    judge("at_most", &[150], &[100, 200, 100]).fails("1.50");
    judge("at_least", &[100, 50, 100], &[100]).fails("0.500");
    judge("at_least", &[75], &[100, 50, 100]).fails("0.750");
    judge("at_most", &[100, 200, 100], &[200, 100]).passes();
}

#[test]
fn a_time_is_judged_by_its_median_and_is_only_attested() {
    let bundle = with_values(
        &(commands("") + &limit("wall", "at_most = '100ns'")),
        "wall_ns",
        &[100, 9000, 100],
        &[1],
    );
    bundle.passes();
    assert_eq!(bundle.finding().basis, Basis::Attested);
    assert_eq!(
        steady(&format!("{CODEC}{}", limit("stored_bytes", "at_most = 10")))
            .finding()
            .basis,
        Basis::Attested
    );
}

#[test]
fn a_run_without_the_metric_or_with_a_zero_baseline_gives_no_figure() {
    for keys in ["at_most = 2", "at_most = 2\nstatistic = 'max'"] {
        let body = commands("") + &ratio("reported.x", keys);
        for subject in ["a", "b"] {
            let reported = |step: &crate::simulation::Step| {
                if step.subject == subject && step.place == Some(0) {
                    json!({})
                } else {
                    json!({ "reported": { "x": [1] } })
                }
            };
            simulate(&body, reported).abstains("some run has no reported.x");
        }
        with_values(
            &(commands("") + &ratio("read_bytes", keys)),
            "read_bytes",
            &[0],
            &[0],
        )
        .abstains("is zero");
    }
}
