//! `compression`, `reconstruction` and `convergence`.

use bench_format::digest::{Digest, listing_digest};
use bench_format::layout;
use bench_format::verdict::{Basis, Judgement};
use bench_verify::Terms;
use serde_json::{Value, json};

use crate::simulation::{DATA, Simulation, simulate, steady};
use crate::support::{Bundle, expect, gate, limit, listed, merge, rule_on};

pub const CODEC: &str = "corpus.data = { path = 'data', sha256 = 'PIN' }\nsubject.a = { encode = ['e'], decode = ['d'] }\n";

pub fn retained(codec: &str) -> String {
    codec.replace("sha256", "retain = true, sha256")
}

const RECOMPUTED: Terms = Terms {
    gates: None,
    require_recomputed: true,
};

#[test]
fn a_codec_that_loses_data_fails_every_gate() {
    let loses = |step: &crate::simulation::Step| {
        if step.operation == Some("decode") {
            json!({ "files_sha256": Digest::of(b"less") })
        } else {
            json!({})
        }
    };
    for gate in [
        gate("reconstruction", ""),
        gate("compression", "at_least = 1"),
        limit("wall", "at_most = '1s'\nwhere.operation = 'encode'"),
    ] {
        steady(&format!("{CODEC}{gate}")).passes();
        simulate(&format!("{CODEC}{gate}"), loses).fails("not the corpus");
    }
    let mut bundle = simulate(&format!("{CODEC}{}", gate("reconstruction", "")), loses);
    bundle.run["stores"][0]["mismatch"] = json!({ "lost": 1, "file": "data.json", "record": 3 });
    bundle.fails("record 3 of data.json did not come back");
}

#[test]
fn two_versions_of_zstd_must_agree_and_a_users_codec_is_never_recomputed() {
    // The store has 10 bytes.
    let judge = |at_least: &str, claimed: u64| {
        let mut bundle =
            steady(&(retained(CODEC) + &gate("compression", &format!("at_least = {at_least}"))));
        bundle.run["corpora"]["data"]["references"][0]["bytes"] = claimed.into();
        rule_on(&[bundle], RECOMPUTED).unwrap()
    };
    expect(
        &judge("3", 30),
        Judgement::Abstain,
        "rests on the runner's word",
    );
    expect(&judge("3", 29), Judgement::Abstain, "on either side");
    expect(&judge("100", 1000), Judgement::Abstain, "on either side");
    expect(
        &judge("100", 999),
        Judgement::Fail,
        "must shrink to 0 bytes",
    );
    assert_eq!(judge("3", 30).basis, Some(Basis::Attested));
}

#[test]
fn a_run_that_ended_before_the_reference_has_no_figure() {
    let bundle = steady(&format!("{CODEC}{}", gate("compression", "at_least = 1")));
    bundle
        .with_run(json!({ "complete": false, "corpora": { "data": { "references": [] } } }))
        .abstains("before it took the zstd reference");
}

#[test]
fn the_log_store_must_have_kept_some_record_as_a_template() {
    let store = CODEC.replace(
        "{ encode = ['e'], decode = ['d'] }",
        "{ builtin = 'logstore' }",
    ) + &gate("reconstruction", "");
    with_services(&store, &[service(json!({}))]).passes();
    with_services(
        &store,
        &[service(
            json!({ "templated": 0, "structured": 100, "births": [] }),
        )],
    )
    .abstains("no record is stored as a template");
}

/// A data format whose `decode` wrote `decoded`.
fn round_trip(data: &'static str, decoded: &str, gates: &str) -> Bundle {
    let files = [listed("data.json", decoded.as_bytes())];
    let wrote = |step: &crate::simulation::Step| {
        if step.operation == Some("decode") {
            json!({ "files_sha256": listing_digest(&files) })
        } else {
            json!({})
        }
    };
    let mut bundle = Simulation {
        data,
        ..Simulation::default()
    }
    .run(&(retained(CODEC) + gates), wrote);
    if decoded != data {
        bundle.run["stores"][0]["decoded"] = json!(files);
        bundle.artifacts.insert(
            layout::decoded(&files[0].sha256),
            zstd::encode_all(decoded.as_bytes(), 1).unwrap(),
        );
    }
    bundle
}

#[test]
fn a_round_trip_must_reach_the_level_of_its_own_gate() {
    let level = |level| gate("reconstruction", &format!("level = '{level}'"));
    let as_floats = DATA.replace("30", "30.0");
    round_trip(DATA, DATA, &level("exact")).passes();
    round_trip(DATA, &as_floats, &level("semantic")).passes();
    round_trip(DATA, &as_floats, &level("exact")).fails("is `semantic`, not `exact`");
    round_trip(DATA, &DATA.replace("30", "31"), &level("semantic")).fails("is `lossy`");
    round_trip("[]", "[]", &level("exact")).abstains("no record");

    let gates = level("semantic")
        + &level("exact").replace("id = '", "id = 'strict-")
        + &limit("stored_bytes", "at_most = 10");
    let unwatched = round_trip(DATA, &as_floats, &gates)
        .with(|bundle| bundle.samples[1]["unwatched"] = true.into());
    assert_eq!(unwatched.finding().result, Judgement::Abstain);
    let findings = round_trip(DATA, &as_floats, &gates).ruling().findings;
    assert_eq!(
        findings
            .iter()
            .map(|finding| finding.result)
            .collect::<Vec<_>>(),
        [Judgement::Pass, Judgement::Fail, Judgement::Fail]
    );
}

/// 100 records of 100 bytes in all, whose two templates come first; but for `changes`.
pub fn service(changes: Value) -> Value {
    let mut service = json!({
        "name": "web", "folded": false, "templated": 100, "verbatim": 0, "structured": 0,
        "text_bytes": 100, "verbatim_bytes": 0, "births": [1, 2],
    });
    merge(&mut service, changes);
    service
}

pub fn with_services(body: &str, services: &[Value]) -> Bundle {
    let mut bundle = steady(body);
    let templates: usize = services
        .iter()
        .map(|service| service["births"].as_array().unwrap().len())
        .sum();
    bundle.run["corpora"]["data"]["files"][0]["bytes"] = 1000.into();
    bundle.run["stores"][0]["log"] = json!({
        "text": { "files": 1, "bytes": 1000 }, "otlp": { "files": 0, "bytes": 0 },
        "hit_ceiling": false, "births": vec![1; templates], "services": services,
    });
    bundle
}

pub fn convergence(changes: &[Value]) -> Bundle {
    let services: Vec<_> = changes.iter().cloned().map(service).collect();
    with_services(
        &format!("{CODEC}{}", gate("convergence", "by_line = 50")),
        &services,
    )
}

#[test]
fn half_of_the_templates_must_be_known_at_the_mark_and_at_a_quarter() {
    convergence(&[json!({ "births": [25, 51] })]).passes();
    convergence(&[json!({ "births": [26, 51] })]).abstains("still growing");
    convergence(&[json!({ "births": [1, 51, 52] })]).fails("0.333 of its templates at the mark");
    convergence(&[
        json!({}),
        json!({ "name": "db", "births": [51] }),
        json!({ "births": [26] }),
    ])
    .fails("service db");
}

#[test]
fn over_a_fifth_verbatim_shows_nothing() {
    convergence(&[json!({ "verbatim_bytes": 20, "verbatim": 20, "templated": 80 })]).passes();
    convergence(&[json!({ "verbatim_bytes": 21 })]).abstains("kept verbatim");
    convergence(&[json!({ "verbatim": 21, "templated": 79 })]).abstains("kept verbatim");
    convergence(&[json!({ "verbatim": 100, "verbatim_bytes": 100, "templated": 0, "births": [] })])
        .abstains("kept verbatim");
}

#[test]
fn some_service_with_text_must_reach_the_mark() {
    let of_length = |records| json!({ "templated": records });
    convergence(&[of_length(50)]).passes();
    convergence(&[of_length(49)]).abstains("no service has 50 records");
    convergence(&[json!({}), json!({ "templated": 49, "births": [49] })]).passes();

    let structured = json!({ "templated": 0, "structured": 100, "text_bytes": 0, "births": [] });
    convergence(&[json!({}), structured.clone()]).passes();
    convergence(&[of_length(49), structured]).abstains("has a record in a template");

    let folded = |records| json!({ "folded": true, "templated": records, "births": [49] });
    convergence(&[json!({}), folded(49)]).passes();
    convergence(&[json!({}), folded(50)]).abstains("cannot be told apart");
}

#[test]
fn a_ceiling_fails_and_no_births_show_nothing() {
    for births in [json!([1]), json!([])] {
        convergence(&[json!({ "births": births })])
            .with(|bundle| bundle.run["stores"][0]["log"]["hit_ceiling"] = true.into())
            .fails("ceiling");
    }
    convergence(&[json!({ "births": [] })]).abstains("no template births");
    steady(&format!("{CODEC}{}", gate("convergence", ""))).abstains("no template births");
}
