//! What keeps a run from passing, whatever its findings.

use bench_format::digest::Digest;
use bench_format::layout;
use bench_format::run::Shard;
use bench_format::verdict::Judgement;
use bench_verify::Terms;
use serde_json::{Value, json};

use crate::simulation::{Simulation, steady, with_fields};
use crate::support::{Bundle, commands, expect, gate, rule_on};

const ON_B: &str = "[[gate]]\nid = 'on-b'\nkind = 'succeeds'\nsubject = 'b'\n";

pub fn guarded(gates: &str, fields_of_b: Value) -> Bundle {
    with_fields(
        &format!(
            "guard.forbid = ['cc']\n{}{}{gates}",
            commands("samples = 1"),
            gate("succeeds", "")
        ),
        "b",
        fields_of_b,
    )
}

#[test]
fn a_gate_that_does_not_count_excuses_a_failed_run_but_not_the_guard() {
    let chosen = ["succeeds".to_owned()];
    let left_out = |fields| {
        rule_on(
            &[guarded(ON_B, fields)],
            Terms {
                gates: Some(&chosen),
                ..Terms::default()
            },
        )
        .unwrap()
    };
    let advisory = |fields| guarded(&format!("{ON_B}advisory = true"), fields).ruling();
    for judge in [&left_out as &dyn Fn(Value) -> _, &advisory] {
        expect(&judge(json!({ "exit_code": 1 })), Judgement::Pass, "");
        expect(
            &judge(json!({ "launches": { "cc": 1 } })),
            Judgement::Abstain,
            "guard-tripped",
        );
        expect(
            &judge(json!({ "unwatched": true })),
            Judgement::Abstain,
            "could not see",
        );
    }
    guarded("", json!({ "exit_code": 1 })).abstains("no gate reads");
    guarded(ON_B, json!({ "launches": { "cc": 1 } })).fails("guard-tripped");
    let uncounted = |bundle: &mut Bundle| {
        let unwatched = bundle
            .samples
            .iter_mut()
            .filter(|sample| sample["unwatched"] == true);
        unwatched.for_each(|sample| sample["launches"] = json!({}));
    };
    guarded(ON_B, json!({ "unwatched": true }))
        .with(uncounted)
        .abstains("could not see");
    guarded("", json!({}))
        .with_run(json!({ "guard_refused": true, "probes": [] }))
        .abstains("would not show");
}

#[test]
fn a_pass_needs_a_whole_run_and_a_finding_that_counts() {
    steady(&commands("")).abstains("no finding counts");
    steady(&(commands("") + &gate("succeeds", "advisory = true"))).abstains("no finding counts");
    let bundle = steady(&(commands("") + &gate("succeeds", "")));
    bundle
        .with_run(json!({ "complete": false }))
        .abstains("incomplete");
    bundle
        .with_run(json!({ "cases": ["one*"] }))
        .abstains("a selection");
    assert_eq!(bundle.cut(20).finding().result, Judgement::Abstain);
    assert!(
        bundle.cut(20).ruling().is_only_an_observation && !bundle.ruling().is_only_an_observation
    );
}

pub fn claimed() -> Bundle {
    let claim = "[claim]\nclean_checkout = true\npinned_cpus = true\nhardware_kind = 'test'\nmax_load = 1\nno_vm = true\n\
                 release = { path = 'tool.tar', sha256 = 'PIN' }\ntoolchain = { command = ['cc'], version = 'cc 1.9' }\n";
    let bundle = steady(&format!(
        "protocol.cpus = [0]\nsubject.a = {{ command = ['a'], env.CC = 'x', samples = 1 }}\n{claim}{}",
        gate("succeeds", "")
    ));
    bundle.with_run(json!({
        "host": { "load_before": "1", "virtualisation": "container" },
        "identity": { "release_sha256": Digest::of(crate::simulation::DATA.as_bytes()), "toolchain": "my cc 1.9 (2027)" },
        "toolchains": [{ "subject": "a", "output": "cc 1.9" }],
    }))
}

#[test]
fn each_part_of_a_claim_must_be_shown() {
    claimed().passes();
    for (fields, cause) in [
        (json!({ "checkout": null }), "not in a git checkout"),
        (json!({ "checkout": { "dirty": true } }), "had changes"),
        (
            json!({ "host": { "hardware_kind": "other" } }),
            "not `test`",
        ),
        (json!({ "host": { "load_before": "1.01" } }), "above 1"),
        (
            json!({ "host": { "load_before": null } }),
            "load is unknown",
        ),
        (
            json!({ "host": { "virtualisation": "vm" } }),
            "is a virtual machine",
        ),
        (
            json!({ "host": { "virtualisation": null } }),
            "may be a virtual machine",
        ),
        (
            json!({ "identity": { "release_sha256": null } }),
            "was not there",
        ),
        (
            json!({ "identity": { "release_sha256": Digest::of(b"") } }),
            "not the pinned one",
        ),
        (
            json!({ "identity": { "toolchain": "cc 1.95" } }),
            "not `cc 1.9`",
        ),
        (
            json!({ "toolchains": [] }),
            "of `a`, the toolchain's command failed",
        ),
        (
            json!({ "toolchains": [{ "subject": "a", "output": "cc 1.9" }, { "subject": "a", "output": "cc 2" }] }),
            "is `cc 2`",
        ),
    ] {
        claimed().with_run(fields).abstains(cause);
    }
}

/// Shards with no checkout, each with these sources.
pub fn shards<const COUNT: usize>(sources: [Value; COUNT]) -> Vec<Bundle> {
    let shard = |(sources, index)| {
        let simulation = Simulation {
            shard: Some(Shard {
                index,
                count: COUNT as u32,
            }),
            ..Simulation::default()
        };
        let bundle = simulation.run(
            &(commands("samples = 1") + &gate("succeeds", "") + ON_B),
            |_| json!({}),
        );
        bundle.with_run(json!({ "checkout": null, "sources": sources }))
    };
    sources.into_iter().zip(1..).map(shard).collect()
}

#[test]
fn shards_must_all_be_there_and_have_the_same_sources() {
    let code = |content| json!({ "count": 1, "code": { "f": content }, "other": {} });
    let other = |content| json!({ "count": 1, "code": {}, "other": { "f": content } });
    let none = json!({ "count": 0, "code": {}, "other": {} });
    for (sources, result) in [
        ([code("1"), code("1")], Judgement::Pass),
        ([code("written"), code("2")], Judgement::Pass),
        ([none.clone(), other("1")], Judgement::Pass),
        ([other("1"), other("2")], Judgement::Abstain),
        ([none, code("1")], Judgement::Abstain),
        ([code("1"), json!(null)], Judgement::Abstain),
    ] {
        expect(
            &rule_on(&shards(sources), Terms::default()).unwrap(),
            result,
            "",
        );
    }
    let third_differs = shards([code("1"), code("1"), code("2")]);
    expect(
        &rule_on(&third_differs, Terms::default()).unwrap(),
        Judgement::Abstain,
        "differ in 1 file",
    );
    shards([code("1"), code("1")])[0].abstains("lacks 1 shard: 2/2");
}

/// `a` prints `own` where `b` prints `canonical`, and its record prints `plan`.
pub fn answering(own: &str, canonical: &str, plan: &str) -> Bundle {
    let subjects = "subject.a = { command = ['a'], record.plan = { command = ['plan'], forbid = 'scan' } }\nsubject.b.command = ['b']\n";
    let body = format!(
        "protocol.samples = 1\nexpect.same_as = 'b'\n{subjects}{}{ON_B}",
        gate("succeeds", "")
    );
    let digest = |text: &str| Digest::of(text.as_bytes());
    let mut bundle = crate::simulation::simulate(
        &body,
        |step| json!({ "stdout_sha256": digest(if step.subject == "a" { own } else { canonical }) }),
    );
    bundle
        .artifacts
        .extend([own, canonical, plan].map(|text| (layout::output(&digest(text)), text.into())));
    bundle.with_run(json!({ "records": [{ "cell": { "subject": "a" }, "name": "plan", "sha256": digest(plan) }] }))
}

#[test]
fn an_empty_answer_or_record_verifies_nothing() {
    answering("1\n2\n", "2\n1\n", "index").passes();
    answering("1\n", "1\n\n", "index").fails("its answer is wrong");
    answering("1\n", "1\n", "full SCAN").fails("forbidden");
    answering("", "", "index").abstains("the canonical answer is empty");
    answering("1\n", "1\n", "\n").abstains("or is empty");
}
