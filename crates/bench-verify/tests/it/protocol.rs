//! Samples and records that are not what the spec calls for.

use bench_format::digest::{Digest, listing_digest};
use bench_format::limits;
use bench_format::verdict::ProblemCode as Code;
use serde_json::json;

use crate::codecs::CODEC;
use crate::simulation::{simulate, steady, with_fields, with_values};
use crate::support::{Bundle, commands, gate, listed, ratio};

/// `AB`, and then `ab ba ab`.
fn timing() -> Bundle {
    steady(&format!(
        "protocol = {{ order = 'alternating', samples = 3 }}\n{}{}",
        commands(""),
        gate("succeeds", "")
    ))
}

type Edit = fn(&mut Bundle);

#[test]
fn each_change_to_the_samples_has_its_code() {
    timing().passes();
    let edits: [(Code, Edit); 10] = [
        (Code::SampleMissing, |bundle| drop(bundle.samples.remove(2))),
        (Code::SampleMissing, |bundle| bundle.samples.truncate(7)),
        (Code::RunCut, |bundle| bundle.samples.truncate(6)),
        (Code::SampleRepeated, |bundle| {
            bundle.samples.insert(3, bundle.samples[2].clone())
        }),
        (Code::SampleMoved, |bundle| bundle.samples.swap(2, 3)),
        (Code::WarmupRelabelled, |bundle| {
            bundle.samples[0]["warmup"] = false.into()
        }),
        (Code::SampleRelabelled, |bundle| {
            bundle.samples[2]["cell"]["subject"] = "c".into()
        }),
        (Code::SampleOverlap, |bundle| {
            bundle.samples[3]["start_ns"] = 299.into()
        }),
        (Code::SampleOverlap, |bundle| {
            bundle.samples[7]["start_ns"] = u64::MAX.into()
        }),
        (Code::SampleZeroLength, |bundle| {
            bundle.samples[3]["wall_ns"] = 0.into()
        }),
    ];
    for (code, edit) in edits {
        timing().with(edit).with(Bundle::renumber).is_rejected(code);
    }
    timing()
        .with(|bundle| bundle.samples[3]["seq"] = 4.into())
        .is_rejected(Code::SampleMoved);
    timing()
        .with(|bundle| bundle.samples[2]["round"] = 7.into())
        .is_rejected(Code::SampleMissing);
    let added = timing().with(|bundle| {
        bundle.samples.push(bundle.samples[7].clone());
        bundle.samples[8]["round"] = 4.into();
    });
    added.is_rejected(Code::SampleAdded);
}

#[test]
fn an_older_version_or_a_second_record_hides_no_doubt() {
    timing()
        .with_run(json!({ "format_version": 1 }))
        .is_rejected(Code::RecordMismatch);
    let mut bundle = steady(&(commands("setup = 'make'") + &gate("succeeds", "")));
    let records = bundle.run["interference"].as_array_mut().unwrap();
    records.push(records[0].clone());
    records[0]["program_replaced"] = true.into();
    bundle.is_rejected(Code::RecordMismatch);
}

#[test]
fn runs_may_have_gaps_between_them_and_no_overlap() {
    let last_starts_at =
        |start: u64| timing().with(|bundle| bundle.samples[7]["start_ns"] = start.into());
    last_starts_at(701).passes();
    last_starts_at(699).is_rejected(Code::SampleOverlap);
}

#[test]
fn a_pinned_listing_is_sorted_has_no_name_twice_and_keeps_to_the_limit() {
    let with_names = |names: Vec<String>| {
        let files: Vec<_> = names.iter().map(|name| listed(name, b"")).collect();
        let corpus = format!(
            "corpus.data = {{ path = 'data', sha256 = '{}' }}\n",
            listing_digest(&files)
        );
        steady(&(corpus + &commands("") + &gate("succeeds", "")))
            .with_run(json!({ "corpora": { "data": { "folder": true, "files": files } } }))
    };
    let of = |names: [&str; 2]| with_names(names.map(Into::into).into());
    of(["a", "b"]).passes();
    of(["b", "a"]).is_rejected(Code::PinMismatch);
    of(["a", "a"]).is_rejected(Code::PinMismatch);
    with_names(
        (0..=limits::FILES)
            .map(|number| format!("{number:06}"))
            .collect(),
    )
    .is_rejected(Code::OverLimit);
}

#[test]
fn a_run_cut_at_a_lucky_round_does_not_pass() {
    let lucky_start: Vec<_> = (0..11)
        .map(|round| if round < 10 { 100 } else { 200 })
        .collect();
    let body = format!(
        "protocol.warmups = 0\n{}{}",
        commands(""),
        ratio("cpu", "at_most = 1.05")
    );
    let bundle = with_values(&body, "cpu_ns", &lucky_start, &[100]);
    bundle.fails("only 10 of");
    bundle.cut(20).abstains("too few rounds");
    bundle
        .cut(20)
        .with_run(json!({ "complete": true }))
        .is_rejected(Code::RunCut);
}

#[test]
fn a_run_is_ok_only_if_all_that_was_seen_says_so() {
    let expect = "expect = { stdout_bytes = 100, stderr_bytes = 0, stdin_consumed = true, stdout_sha256 = 'PIN' }";
    let body = format!(
        "protocol.timeout = '100ns'\nguard.forbid = ['cc']\n[subject.a]\ncommand = ['a']\nstdin = 'x'\ninput = 'x'\n{expect}\n{}",
        gate("succeeds", "")
    );
    let output = Digest::of(crate::simulation::DATA.as_bytes());
    let run = |change: serde_json::Value| {
        let mut fields =
            json!({ "stdin_consumed": true, "stdout_sha256": output, "input_sha256": output });
        crate::support::merge(&mut fields, change);
        with_fields(&body, "a", fields)
    };
    run(json!({})).passes();
    for (change, cause) in [
        (json!({ "exit_code": 1 }), "status 1"),
        (json!({ "exit_code": null }), "no exit status"),
        (json!({ "signal": 9 }), "signal 9"),
        (json!({ "wall_ns": 101 }), "timeout"),
        (json!({ "incident": "left-processes" }), "left a process"),
        (json!({ "unsupported": "no lists" }), "no lists"),
        (json!({ "stdout_bytes": 99 }), "stdout_bytes is 99"),
        (json!({ "stdout_sha256": null }), "stdout_sha256 is unknown"),
        (json!({ "stderr_bytes": 1 }), "stderr_bytes is 1"),
        (
            json!({ "stdin_consumed": false }),
            "stdin_consumed is false",
        ),
        (json!({ "input_sha256": null }), "`input` could not be read"),
        (json!({ "launches": { "cc": 1 } }), "`cc` was launched"),
    ] {
        let bundle = run(change);
        bundle.fails(cause);
        bundle
            .with(|bundle| bundle.samples[0]["outcome"] = "ok".into())
            .is_rejected(Code::OutcomeMismatch);
    }
    run(json!({}))
        .with(|bundle| bundle.samples[0]["launches"] = json!({}))
        .is_rejected(Code::OutcomeMismatch);
}

#[test]
fn a_phase_must_have_the_first_input_of_the_one_that_it_names() {
    let body = format!(
        "protocol.order = 'sequential'\nsubject.b = {{ command = ['b'], input = 'x', samples = 2 }}\n\
         subject.a = {{ command = ['a'], input = 'x', same_input_as = 'b' }}\n{}",
        gate("succeeds", "")
    );
    let run = |own: u8| {
        simulate(
            &body,
            |step| json!({ "input_sha256": Digest::of(&[if step.subject == "a" { own } else { step.place.unwrap() as u8 }]) }),
        )
    };
    run(0).passes();
    run(1).fails("its `input` is not that of b");
}

#[test]
fn an_encode_that_is_ok_has_a_store() {
    for field in ["stored_bytes", "files_sha256"] {
        let bundle = steady(&format!("protocol.samples = 2\n{CODEC}"));
        let second = bundle
            .samples
            .iter()
            .rposition(|sample| sample["cell"]["operation"] == "encode")
            .unwrap();
        bundle
            .with(|bundle| bundle.samples[second][field] = json!(null))
            .is_rejected(Code::OutcomeMismatch);
    }
}

#[test]
fn each_record_must_fit_the_spec() {
    let pin = Digest::of(b"program");
    let body = format!(
        "guard.forbid = ['cc']\nhost.kinds.test = {{}}\nprotocol = {{ order = 'sequential', cpus = [1] }}\nparams.p = 'x'\n\
         corpus.data = {{ path = 'data', sha256 = 'PIN' }}\nsubject.a = {{ command = ['a', '{{p}}'], sha256 = '{pin}' }}\n{}",
        gate("succeeds", "")
    );
    let sound = steady(&body).with_run(json!({ "params": { "p": "x" } }));
    sound.passes();
    let unfinished = json!([{ "name": "set-up", "start_ns": 0, "wall_ns": 1, "finished": false }]);
    let reference = json!({ "level": 1, "framing": "joined", "library": "1", "bytes": 1 });
    for (code, fields) in [
        (Code::SignatureMissing, json!({ "signed": true })),
        (Code::RecordMismatch, json!({ "params": { "q": "x" } })),
        (
            Code::HostMismatch,
            json!({ "host": { "hardware_kind": "other" } }),
        ),
        (Code::HostMismatch, json!({ "host": { "pinned_cpus": [] } })),
        (Code::ExecutableMismatch, json!({ "executables": [] })),
        (Code::GuardUnprobed, json!({ "probes": [] })),
        (
            Code::GuardUnprobed,
            json!({ "probes": [], "complete": false }),
        ),
        (Code::RecordMismatch, json!({ "shared_work": null })),
        (
            Code::RecordMismatch,
            json!({ "shared_work": { "entries_at_start": 1 } }),
        ),
        (Code::RecordMismatch, json!({ "phases": unfinished })),
        (
            Code::RecordMismatch,
            json!({ "sources": { "count": 1, "code": { "a": "b" }, "other": { "c": "d" } } }),
        ),
        (
            Code::CorpusChanged,
            json!({ "corpora": { "data": { "changed": true } } }),
        ),
        (
            Code::RecordMismatch,
            json!({ "corpora": { "data": { "references": [reference, reference] } } }),
        ),
        (
            Code::PinMismatch,
            json!({ "corpora": { "data": { "folder": true } } }),
        ),
        (
            Code::PinMismatch,
            json!({ "corpora": { "data": { "files": [] } } }),
        ),
        (
            Code::FutureVersion,
            json!({ "format_version": bench_format::FORMAT_VERSION + 1 }),
        ),
        (Code::SchemaViolation, json!({ "format_version": 0 })),
    ] {
        sound.with_run(fields).is_rejected(code);
    }
    let edits: [(Code, Edit); 9] = [
        (Code::RecordMismatch, |bundle| {
            bundle.run["params"] = json!({ "q": "x" })
        }),
        (Code::PinMismatch, |bundle| {
            bundle.run["corpora"] = json!({})
        }),
        (Code::PinMismatch, |bundle| {
            bundle.run["corpora"]["data"]["files"][0]["name"] = "../data".into()
        }),
        (Code::OverLimit, |bundle| {
            bundle.run["corpora"]["data"]["files"][0]["bytes"] = ((1_u64 << 40) + 1).into()
        }),
        (Code::GuardUnprobed, |bundle| {
            bundle.run["probes"][0]["program"] = "ld".into()
        }),
        (Code::GuardUnprobed, |bundle| {
            bundle.run["probes"][0]["recorded"] = false.into()
        }),
        (Code::ExecutableChanged, |bundle| {
            bundle.run["executables"][0]["touched"] = true.into()
        }),
        (Code::ExecutableChanged, |bundle| {
            bundle.run["executables"][0]["sha256_after"] = json!(null)
        }),
        (Code::ExecutableMismatch, |bundle| {
            bundle.run["executables"][0]["sha256"] = json!(Digest::of(b"other"))
        }),
    ];
    for (code, edit) in edits {
        sound.with(edit).is_rejected(code);
    }
    sound
        .cut(0)
        .with_run(json!({ "probes": [], "phases": unfinished }))
        .abstains("failed in its set-up");
}
