//! C2, on the built-in store and on a user's own.

use serde_json::{Value, json};

use crate::logs::{STORE, line, log, otlp};
use crate::support::{Sandbox, assert_has, finding, gate};

#[track_caller]
fn judge(subject: &str, keys: &str, name: &str, content: &str, conclusion: &str) -> Value {
    let sandbox = Sandbox::with_spec(&format!(
        "[corpus.logs]\npath = '{name}'\nretain = true\n{subject}\n{}",
        gate("convergence", "store", keys)
    ));
    sandbox.write(name, content);
    finding(
        &sandbox.verdict(&sandbox.bundle(), conclusion),
        "convergence",
    )
    .clone()
}

#[test]
fn a_bounded_set_of_templates_passes() {
    let finding = judge(
        STORE,
        "",
        "app.log",
        &log(1_500_000, |number| number * number % 401),
        "pass",
    );
    assert_eq!(
        finding["counts"],
        json!({"records": 1_500_000, "templates": 201})
    );
    assert_eq!(
        (&finding["value"]["exact"], &finding["basis"]),
        (&json!("1/1"), &json!("recomputed"))
    );
    let detail = &finding["convergence"];
    assert_eq!(
        (
            &detail["cadence"],
            &detail["nearest_mark"],
            &detail["plateau_at"]
        ),
        (&json!(1465), &json!([1_000_595, 201]), &json!(64 * 1465))
    );
    assert_eq!(
        detail["curve"].as_array().unwrap().last().unwrap(),
        &json!([1_500_000, 201])
    );
}

#[test]
fn steady_minting_under_twice_the_mark_abstains_as_still_growing() {
    let finding = judge(
        STORE,
        "",
        "app.log",
        &log(1_200_000, |number| number / 500),
        "abstain",
    );
    assert_eq!(finding["value"]["exact"], "5/6");
    assert_has(&finding["reason"], "still growing");
}

#[test]
fn steady_minting_over_twice_the_mark_fails() {
    assert_eq!(
        judge(
            STORE,
            "",
            "app.log",
            &log(3_000_000, |number| number / 500),
            "fail"
        )["value"]["exact"],
        "1/3"
    );
}

#[test]
fn a_miner_at_its_ceiling_fails_though_its_count_is_flat() {
    let finding = judge(
        STORE,
        "by_line = 70000",
        "app.log",
        &log(400_000, |number| if number < 70_000 { number } else { 0 }),
        "fail",
    );
    assert_eq!(finding["value"]["exact"], "1/1");
    assert_has(&finding["reason"], "ceiling");
}

#[test]
fn a_log_below_the_mark_abstains() {
    assert_has(
        &judge(
            STORE,
            "by_line = 1000",
            "app.log",
            &log(999, |_| 0),
            "abstain",
        )["reason"],
        "no service has 1,000 records",
    );
    judge(
        STORE,
        "by_line = 1000",
        "app.log",
        &log(1000, |_| 0),
        "pass",
    );
}

#[test]
fn a_service_that_is_mostly_verbatim_abstains() {
    let content = log(1000, |_| 0) + &"x".repeat(100_000);
    assert_has(
        &judge(STORE, "by_line = 1000", "app.log", &content, "abstain")["reason"],
        "verbatim",
    );
}

#[test]
fn otlp_is_judged_for_each_service() {
    let batches = |service, records: u64, body: fn(u64) -> Option<String>| -> String {
        (0..records / 100)
            .map(|batch| otlp(service, (100 * batch..100 * batch + 100).map(body)))
            .collect()
    };
    let steady = batches("steady", 4000, |number| Some(line(number, number % 500)))
        + &batches("numbers", 1000, |_| None);
    let short = batches("short", 900, |number| {
        Some(line(number, 1000 + number / 100))
    });
    let minting = batches("minting", 3000, |number| {
        Some(line(number, 2000 + number / 100))
    });
    let results = |finding: &Value| -> Vec<_> {
        let services = finding["convergence"]["services"]
            .as_array()
            .unwrap()
            .iter();
        services
            .map(|service| {
                format!(
                    "{} {} {}",
                    service["name"], service["templates"], service["result"]
                )
                .replace('"', "")
            })
            .collect()
    };
    let passing = judge(
        STORE,
        "by_line = 1000",
        "all.jsonl",
        &(steady.clone() + &short),
        "pass",
    );
    assert_eq!(
        results(&passing),
        ["steady 500 pass", "numbers 0 pass", "short 9 null"]
    );
    // The corpus as a whole has 500 of its 530 templates at the mark.
    let failing = judge(
        STORE,
        "by_line = 1000",
        "all.jsonl",
        &(steady + &minting),
        "fail",
    );
    assert_eq!(
        results(&failing),
        ["steady 500 pass", "numbers 0 pass", "minting 30 fail"]
    );
    assert_eq!(failing["value"]["exact"], "1/3");
}

#[test]
fn services_past_the_limit_are_folded_and_not_judged() {
    let content: String = (0..1030)
        .map(|service| otlp(&format!("s{service}"), [Some("up".into())].into_iter()))
        .collect();
    let finding = judge(STORE, "by_line = 2", "all.jsonl", &content, "abstain");
    assert_has(&finding["details"], "6 records are folded into <other>");
}

#[test]
fn a_users_own_store_reports_its_births() {
    let miner = r#"awk '!seen[$2]++ { printf "{\"template_born\": %d}\n", NR > ENVIRON["BENCH_REPORT"] } { print }'"#;
    let store =
        |encode: &str| format!("[subject.store]\nencode = '''{encode} '''\ndecode = ['cat']");
    let passing = judge(
        &store(miner),
        "by_line = 100",
        "app.log",
        &log(500, |number| number % 9),
        "pass",
    );
    assert_eq!(
        (&passing["counts"], &passing["basis"]),
        (&json!({"records": 500, "templates": 9}), &json!("attested"))
    );
    judge(
        &store(miner),
        "by_line = 100",
        "app.log",
        &log(500, |number| number / 10),
        "fail",
    );
    assert_has(
        &judge(
            &store("cat"),
            "by_line = 100",
            "app.log",
            &log(500, |_| 0),
            "abstain",
        )["reason"],
        "no template births",
    );
    let silent = store(r#"echo '{"verbatim": 1}' > $BENCH_REPORT; cat"#);
    assert_has(
        &judge(
            &silent,
            "by_line = 100",
            "app.log",
            &log(500, |_| 0),
            "abstain",
        )["reason"],
        "no template births",
    );
    let beyond = store(r#"echo '{"template_born": 501}' > $BENCH_REPORT; cat"#);
    assert_has(
        &judge(
            &beyond,
            "by_line = 100",
            "app.log",
            &log(500, |_| 0),
            "fail",
        )["reason"],
        "report is not valid",
    );
}
