//! The paired rule, and how its findings read.

use serde_json::json;

use crate::simulation::{in_format, simulate, steady, with_values};
use crate::support::{Bundle, commands, limit, ratio};

fn spec(protocol: &str) -> String {
    format!(
        "[protocol]\n{protocol}\n{}{}",
        commands(""),
        ratio("cpu", "at_most = 1.05")
    )
}

/// `a` takes these times over and over, and `b` always 1 ms.
fn cycling(body: &str, percents: &[u64]) -> Bundle {
    simulate(body, |step| {
        let percent = if step.subject == "a" {
            percents[step.place.unwrap_or(0) % percents.len()]
        } else {
            100
        };
        json!({ "cpu_ns": percent * 10_000 })
    })
}

fn change(bundle: &Bundle) -> String {
    bundle.finding().change.unwrap().display
}

const ONE_IN_TEN: [u64; 10] = [100, 100, 100, 100, 100, 100, 100, 100, 100, 300];

#[test]
fn a_subject_that_is_sometimes_slow_fails_and_the_finding_says_how() {
    let bundle = cycling(&spec(""), &ONE_IN_TEN);
    bundle.fails("slower in 1 round of 10, by about 3×");
    assert_eq!(bundle.finding().counts["samples"], 240);
    assert_eq!(
        change(&bundle),
        "+20.0% on average (99% interval: +20.0% to +20.0%), 1.20 ms against 1.00 ms"
    );
    cycling(&spec(""), &[100, 140, 100, 140, 100]).fails("slower in 4 rounds of 10, by about 1.4×");

    let short = cycling(&spec("samples = 100"), &ONE_IN_TEN);
    short.abstains("the totals miss the threshold: slower in 1 round of 10");
    assert_eq!(change(&short), "+20.0% on average, 1.20 ms against 1.00 ms");
}

#[test]
fn a_pass_says_what_it_saw_and_what_it_could_have_missed() {
    let bundle = cycling(&spec(""), &[102, 103, 104]);
    bundle.passes();
    assert_eq!(
        change(&bundle),
        "+3.0% (99% interval: +2.0% to +4.0%), 1.03 ms against 1.00 ms"
    );
    assert_eq!(
        bundle.finding().details,
        ["60 rounds; a slowdown in fewer than 1 round of 13 may have been missed"]
    );
    steady(&spec("samples = 59")).abstains("allow 60 samples");
}

#[test]
fn the_two_values_have_the_digits_that_the_change_needs() {
    let bundle = with_values(&spec(""), "cpu_ns", &[1_004_000], &[1_000_000]);
    assert!(change(&bundle).ends_with("+0.4%), 1.004 ms against 1.000 ms"));
    let bundle = with_values(&spec(""), "cpu_ns", &[500], &[1_000]);
    assert!(change(&bundle).starts_with("−50.0% "));
}

#[test]
fn every_round_in_the_bundle_counts() {
    let late_change: Vec<_> = [100; 19].into_iter().chain([400]).collect();
    for version in [1, 2] {
        in_format(version, &spec("samples = 80"), &late_change, &[100]).fails("only 19 of 80");
        in_format(version, &spec("samples = 30"), &late_change, &[100]).abstains("");
    }
    let kept_running =
        spec("min_time = '0s'") + &limit("wall", "at_most = '1s'\nstatistic = 'p95'");
    in_format(2, &kept_running, &late_change, &[100]).fails("");
    in_format(1, &kept_running, &late_change, &[100]).abstains("more samples than the other");

    let unequal = |[a, b]: [u32; 2], bound| {
        format!(
            "protocol.min_time = '0s'\nsubject.a = {{ command = ['a'], samples = {a} }}\n\
             subject.b = {{ command = ['b'], samples = {b} }}\n{}",
            ratio("cpu", bound)
        )
    };
    in_format(
        2,
        &unequal([80, 15], "at_most = 1.05"),
        &late_change,
        &[100],
    )
    .abstains("more samples than the other");
    in_format(
        2,
        &unequal([15, 80], "at_least = 0.95"),
        &[100],
        &late_change,
    )
    .abstains("more samples than the other");
    in_format(2, &unequal([80, 15], "at_most = 1.05"), &[100], &[100]).passes();
}

#[test]
fn the_totals_must_meet_the_threshold() {
    let body = spec("samples = 60");
    with_values(&body, "cpu_ns", &[395, 100], &[100]).passes();
    with_values(&body, "cpu_ns", &[401, 100], &[100]).abstains("the totals miss");
    in_format(1, &spec(""), &[160, 100], &[100]).passes();
    in_format(1, &spec(""), &[200, 100], &[100]).abstains("the totals miss");
}

#[test]
fn a_stall_of_the_baseline_does_not_pay_for_slow_runs() {
    let slow: Vec<_> = ONE_IN_TEN.into_iter().cycle().take(60).collect();
    with_values(&spec("samples = 60"), "cpu_ns", &slow, &[2000, 100])
        .abstains("too noisy to rule out");
    with_values(&spec("samples = 60"), "cpu_ns", &slow, &[1200, 1200, 100])
        .abstains("too noisy to rule out");
    with_values(
        &spec("samples = 19\nmin_time = '0s'"),
        "cpu_ns",
        &slow,
        &[2000, 100],
    )
    .abstains("too noisy to rule out");
}

#[test]
fn a_fail_takes_more_evidence_where_there_are_more_findings() {
    let rounds = |more: &str| {
        with_values(&(spec("") + more), "cpu_ns", &[200], &[100])
            .finding()
            .counts["samples"]
    };
    let others: String = (0..9)
        .map(|id| ratio("wall", "at_most = 2").replace("id = 'ratio'", &format!("id = 'g{id}'")))
        .collect();
    let with_many = |samples| {
        with_values(
            &(spec(&format!("samples = {samples}")) + &others),
            "cpu_ns",
            &[200],
            &[100],
        )
    };
    assert_eq!(rounds(""), 12);
    with_many(14).abstains("just short of the evidence");
    with_many(15).fails("0 of 15");
}

#[test]
fn runs_that_may_end_with_any_code_must_end_alike() {
    let body = format!("expect.exit_code = 'any'\n{}", spec(""));
    with_values(&body, "exit_code", &[1], &[1]).passes();
    with_values(&body, "exit_code", &[1], &[0]).abstains("different exit codes");
    with_values(&body, "exit_code", &[0, 1], &[0, 1]).abstains("different exit codes");
    with_values(&body, "exit_code", &[127], &[127]).fails("was not started");
}
