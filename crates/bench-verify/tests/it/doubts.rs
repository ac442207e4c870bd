//! Figures that meet their thresholds, and may be of something else.

use bench_format::digest::Digest;
use serde_json::{Value, json};

use crate::codecs::CODEC;
use crate::simulation::{simulate, steady, with_fields};
use crate::support::{commands, gate, limit, ratio};

const STORAGE: &str = "storage = 'out'\nsamples = 2";

/// `fields` make a figure too low, or else too high. They are a doubt only on the side that gains by that.
#[track_caller]
fn is_doubted(metric: &str, fields: Value, is_too_low: bool, cause: &str) {
    for (bound, gains_from_less) in [("at_most = 1000", "a"), ("at_least = 0.001", "b")] {
        let body = commands(STORAGE) + &ratio(metric, &format!("statistic = 'first'\n{bound}"));
        steady(&body).passes();
        for side in ["a", "b"] {
            let in_one_run = |step: &crate::simulation::Step| {
                if step.subject == side && step.place == Some(0) {
                    fields.clone()
                } else {
                    json!({})
                }
            };
            let bundle = simulate(&body, in_one_run);
            if (side == gains_from_less) == is_too_low {
                bundle.abstains(cause)
            } else {
                bundle.passes()
            }
        }
    }
}

#[test]
fn a_server_hides_cpu_memory_and_reads_but_not_wall_time() {
    for metric in ["cpu", "peak_rss", "read_bytes"] {
        is_doubted(metric, json!({ "beside_server": true }), true, "a server");
    }
    is_doubted("cpu", json!({ "beside_server": null }), true, "a server");
    with_fields(
        &(commands("") + &limit("wall", "at_most = '1s'")),
        "a",
        json!({ "beside_server": true }),
    )
    .passes();
}

#[test]
fn memory_at_the_floor_is_too_high() {
    is_doubted(
        "peak_rss",
        json!({ "peak_rss_method": "floor" }),
        false,
        "less memory than can be measured",
    );
    with_fields(
        &(commands("") + &limit("cpu", "at_least = '1ns'")),
        "a",
        json!({ "peak_rss_method": "floor" }),
    )
    .passes();
}

#[test]
fn the_files_of_another_cell_help_no_side() {
    for metric in ["stored_bytes", "gzip_bytes", "physical_bytes", "file_count"] {
        is_doubted(
            metric,
            json!({ "old_files": 1 }),
            false,
            "from before the run",
        );
        for bound in ["at_most = 100", "at_least = 1"] {
            let body = commands(STORAGE) + &limit(metric, bound);
            with_fields(&body, "a", json!({ "foreign_files": 1 }))
                .abstains("files that another cell wrote");
            with_fields(&body, "a", json!({ "foreign_files": null }))
                .abstains("files that another cell wrote");
            let built_earlier = with_fields(&body, "a", json!({ "old_files": 2 }));
            built_earlier.passes();
            assert!(built_earlier.finding().details[1].contains("no hook or run wrote"));
        }
    }
    with_fields(
        &(commands(STORAGE) + &ratio("cpu", "at_most = 1\nstatistic = 'max'")),
        "b",
        json!({ "foreign_files": 2 }),
    )
    .passes();
    with_fields(
        &(commands(STORAGE) + &limit("cpu", "at_most = '1s'")),
        "a",
        json!({ "foreign_files": 2 }),
    )
    .passes();
}

#[test]
fn what_others_did_to_a_cells_files_concerns_the_gates_that_read_them() {
    let with = |gate: String, key: &str| {
        steady(&(commands(STORAGE) + &gate))
            .with(|bundle| bundle.run["interference"][0][key] = true.into())
    };
    with(gate("succeeds", ""), "program_replaced").abstains("replaced the program");
    with(gate("succeeds", ""), "storage_replaced").passes();
    with(limit("stored_bytes", "at_most = 100"), "storage_replaced").abstains("another cell wrote");
    with(limit("stored_bytes", "at_most = 100"), "storage_grew_later").abstains("went on writing");
    with(
        limit("stored_bytes", "at_least = 100"),
        "storage_grew_later",
    )
    .passes();
}

#[test]
fn an_axis_that_only_setup_mentions_tells_no_runs_apart() {
    let judge = |values, keys| {
        steady(&format!(
            "matrix.n = {values}\n[subject.a]\nsetup = 'make N={{n}}'\n{keys}\n{}",
            gate("succeeds", "")
        ))
    };
    judge("[1, 2]", "command = ['a']").abstains("its `setup` depends on `n`");
    judge("[1]", "command = ['a']").passes();
    judge("[1, 2]", "command = ['a', '{n}']").passes();
}

#[test]
fn a_setup_that_runs_once_cannot_build_for_each_value_of_a_variable() {
    let judge = |variable, setup, program| {
        steady(&format!(
            "matrix.n = [1, 2]\nsubject.a = {{ env.{variable} = '{{n}}', setup = '{setup}', command = ['{program}'] }}\n{}",
            gate("succeeds", "")
        ))
    };
    judge("CFLAGS", "make", "./tool").abstains("depends on `n`");
    judge("N", "make N=${N}", "tool").abstains("depends on `n`");
    judge("CFLAGS", "./configure", "make").passes();
    judge("N", "make $NAME", "./tool").passes();
    judge("CFLAGS", "make OUT={n}", "{n}/tool").passes();
}

#[test]
fn a_warm_up_over_a_memory_limit_is_left_out_only_on_purpose() {
    let judge = |metric, keys: &str| {
        let hungry = |step: &crate::simulation::Step| {
            if step.place.is_none() {
                json!({ "peak_rss_bytes": 101, "read_bytes": 101 })
            } else {
                json!({})
            }
        };
        simulate(
            &(commands("") + &limit(metric, &format!("at_most = 100\n{keys}"))),
            hungry,
        )
    };
    judge("peak_rss", "").abstains("its warm-up missed");
    judge("peak_rss", "statistic = 'max'").passes();
    judge("read_bytes", "").passes();
}

#[test]
fn nothing_is_not_something_small() {
    for metric in ["stored_bytes", "gzip_bytes", "physical_bytes"] {
        is_doubted(
            metric,
            json!({ "stored_bytes": 0 }),
            true,
            "`storage` empty",
        );
    }
    is_doubted("file_count", json!({ "file_count": 0 }), true, "no file");
    is_doubted(
        "stdout_bytes",
        json!({ "stdout_bytes": 0 }),
        true,
        "printed nothing",
    );
    is_doubted("cpu", json!({ "cpu_ns": 0 }), true, "zero");
    is_doubted("peak_rss", json!({ "peak_rss_bytes": 0 }), true, "zero");
}

#[test]
fn nothing_can_be_the_claim() {
    let silent = |keys, bound| {
        with_fields(
            &(commands(keys) + &limit("stdout_bytes", bound)),
            "a",
            json!({ "stdout_bytes": 0 }),
        )
    };
    silent("", "at_most = 0").passes();
    silent("", "at_most = 1").abstains("printed nothing");
    assert_eq!(
        silent("expect.stdout_bytes = 0", "at_most = 1")
            .finding()
            .reason,
        None
    );
    with_fields(
        &(commands("") + &limit("reported.errors", "at_most = 1")),
        "a",
        json!({ "reported": { "errors": [0] } }),
    )
    .passes();
}

#[test]
fn a_doubt_does_not_excuse_a_miss() {
    with_fields(
        &(commands("") + &limit("cpu", "at_most = '1ns'")),
        "a",
        json!({ "beside_server": true }),
    )
    .fails("not at most");
}

#[test]
fn a_cold_cell_must_have_been_cold() {
    let timed = commands("cache = 'cold'") + &limit("wall", "at_most = '1s'");
    steady(&timed).passes();
    with_fields(&timed, "a", json!({ "beside_server": true })).abstains("its own cache");
    for place in [
        json!({ "host": { "file_system": "tmpfs" } }),
        json!({ "host": { "file_system": null } }),
        json!({ "spec_file_system": "ramfs" }),
    ] {
        steady(&timed)
            .with_run(place.clone())
            .abstains("may lie in memory");
        steady(&timed.replace("cold", "warm"))
            .with_run(place.clone())
            .passes();
        steady(&(commands("cache = 'cold'") + &limit("stdout_bytes", "at_most = 100")))
            .with_run(place)
            .passes();
    }
}

#[test]
fn a_codec_is_judged_only_on_a_store_that_was_decoded_and_is_not_empty() {
    let varying = |gate: String| {
        let other_store = |step: &crate::simulation::Step| match (step.operation, step.place) {
            (Some("encode"), Some(1)) => json!({ "files_sha256": Digest::of(b"other") }),
            _ => json!({}),
        };
        simulate(&format!("protocol.samples = 2\n{CODEC}{gate}"), other_store)
    };
    varying(gate("succeeds", "")).passes();
    for gate in [
        limit("wall", "at_most = '1s'"),
        limit("stored_bytes", "at_most = 10"),
        gate("reconstruction", ""),
        gate("compression", "at_least = 1"),
    ] {
        varying(gate.clone()).abstains("different stores");
        with_fields(&format!("{CODEC}{gate}"), "a", json!({ "stored_bytes": 0 }))
            .abstains("nothing was stored");
    }
}

#[test]
fn tokens_are_of_an_output_that_is_there_and_does_not_vary() {
    let body = format!(
        "subject.a = {{ command = ['a'], samples = 2 }}\n{}",
        limit("tokens.o200k", "at_most = 100")
    );
    let printing = |first: &str, later: &str| {
        let fields = |text: &str| json!({ "stdout_sha256": Digest::of(text.as_bytes()), "tokens": bench_data::count_tokens(text.as_bytes()) });
        let mut bundle = simulate(&body, |step| {
            fields(if step.place == Some(1) { later } else { first })
        });
        bundle.artifacts.extend([first, later].map(|text| {
            (
                bench_format::layout::output(&Digest::of(text.as_bytes())),
                text.into(),
            )
        }));
        bundle
    };
    printing("some", "some").passes();
    printing("some", "much more").abstains("printed different output");
    printing("", "").abstains("the output is empty");
}
