//! A subject's `storage`: measured after each of its own runs, and never empty or another's.

use serde_json::{Value, json};

use crate::phases::SEQUENTIAL;
use crate::support::{Sandbox, assert_has, finding, gate, number};

#[test]
fn storage_is_counted_as_du_counts_it_before_and_after_each_run() {
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}[subject.first]\nstorage = 'store'\n\
         shell = 'mkdir store; cd store; head -c 1M /dev/urandom > a; ln a b; truncate -s 50M hole; ln -s gone link'\n\
         [subject.warm]\nstorage = 'store'\nsamples = 3\nshell = 'mktemp -p store'\n{}",
        gate("limit", "warm", "metric = 'file_count'\nat_most = 6")
    ));
    let bundle = sandbox.bundle();
    assert_eq!(bundle.run()["storage_before"][0]["file_count"], 0);
    let samples = bundle.samples();
    assert_eq!(
        samples
            .iter()
            .map(|sample| number(&sample["file_count"]))
            .collect::<Vec<_>>(),
        [4, 5, 6, 7]
    );
    assert_eq!(
        sandbox.shell("du -sB1 store"),
        format!("{}\tstore\n", samples[3]["physical_bytes"])
    );
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "fail"), "limit")["value"]["display"],
        "7"
    );
    sandbox
        .admitter(&["report", bundle.0.to_str().unwrap(), "--html", "page.html"])
        .exits(1);
    assert!(
        sandbox
            .read("page.html")
            .contains("first from run 1, warm from run 2")
    );
}

#[test]
fn a_storage_that_is_not_there_meets_no_limit() {
    let limit = gate("limit", "a", "metric = 'physical_bytes'\nat_most = '1GB'");
    let sandbox = Sandbox::with_spec(&format!(
        "subject.a = {{ command = ['true'], storage = 'typo' }}\n{limit}"
    ));
    sandbox.verdict(&sandbox.bundle(), "abstain");
}

const ORDERS: [&str; 3] = ["shuffled", "alternating", "sequential"];

/// `big` and `small` write 100,000 and 100 bytes to these files, and measure `out`, each by its own spelling.
fn two_writers(order: &str, [big, small]: [&str; 2], gates: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "[protocol]\norder = '{order}'\nsamples = 3\n\
         [subject.big]\nshell = 'head -c 100000 /dev/urandom > out/{big}'\nstorage = 'out'\n\
         [subject.small]\nshell = 'head -c 100 /dev/urandom > out/{small}'\nstorage = 'link'\n{gates}"
    ));
    sandbox.shell("mkdir out; ln -s out link");
    sandbox
}

fn exact<'v>(verdict: &'v Value, id: &str) -> &'v Value {
    &finding(verdict, id)["value"]["exact"]
}

#[test]
fn cells_that_share_a_file_are_each_judged_on_their_own_bytes() {
    let gates = gate("limit", "big", "metric = 'gzip_bytes'\nat_most = 1000")
        + &gate(
            "ratio",
            "big",
            "baseline = 'small'\nmetric = 'stored_bytes'\nat_most = 1.05",
        );
    for order in ORDERS {
        let sandbox = two_writers(order, ["f", "f"], &gates);
        let verdict = sandbox.verdict(&sandbox.bundle(), "fail");
        assert_eq!(exact(&verdict, "ratio"), "1000/1", "{order}");
        assert_eq!(finding(&verdict, "limit")["result"], "fail", "{order}");
    }
}

#[test]
fn a_baseline_gains_nothing_from_the_subjects_files() {
    for metric in ["stored_bytes", "gzip_bytes", "physical_bytes"] {
        let ratio = gate(
            "ratio",
            "big",
            &format!(
                "baseline = 'small'\nmetric = '{metric}'\nconfidence = 'none'\nat_most = 1.05"
            ),
        );
        for order in ORDERS {
            let sandbox = two_writers(order, ["a", "b"], &ratio);
            assert_has(
                &sandbox.verdict(&sandbox.bundle(), "abstain"),
                "files that another cell wrote",
            );
        }
    }
}

#[test]
fn a_cell_that_wrote_nothing_is_not_judged_on_what_another_left() {
    let subject = "[matrix]\nsize = [10, 100000]\n[subject.a]\nshell = '[ -e out ] || head -c {size} /dev/zero > out'\nstorage = 'out'\n";
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}{subject}{}",
        gate("limit", "a", "metric = 'stored_bytes'\nat_most = 1000")
    ));
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain"),
        "files that another cell wrote",
    );
}

#[test]
fn a_later_setup_may_not_replace_what_an_earlier_one_made() {
    let (small, succeeds) = (
        gate("limit", "a", "metric = 'stored_bytes'\nat_most = 20"),
        gate("succeeds", "a", ""),
    );
    for (later, gate, conclusion) in [
        ("echo 1 > lib", &small, "abstain"),
        ("echo 1 > lib", &succeeds, "pass"),
        ("cp /bin/pwd tool", &succeeds, "abstain"),
        ("cp /bin/true tool; touch lib", &small, "pass"),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "protocol.samples = 1\nsubject.a = {{ setup = 'cp /bin/true tool; seq 5 > lib', command = ['./tool'], storage = 'lib' }}\n\
             subject.b = {{ setup = '{later}', command = ['true'] }}\n{gate}"
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn files_from_before_the_run_do_not_swell_a_baseline() {
    let subjects = "subject.a = { shell = 'seq 100 > new/f', storage = 'new' }\nsubject.b = { shell = 'seq 10 > old/f', storage = 'old' }\n";
    let sandbox = Sandbox::with_spec(&format!(
        "{subjects}{}",
        gate(
            "ratio",
            "a",
            "baseline = 'b'\nmetric = 'stored_bytes'\nat_most = 0.5"
        )
    ));
    sandbox.shell("mkdir new old; seq 1000 > old/last-week");
    assert_has(
        &sandbox.verdict(&sandbox.bundle(), "abstain"),
        "from before the run",
    );
}

#[test]
fn what_a_server_writes_as_it_stops_is_noticed() {
    for (flush, conclusion) in [("seq 1000 >> db", "abstain"), ("true", "pass")] {
        let sandbox = Sandbox::with_spec(&format!(
            "[subject.a]\nsetup = '(trap \"{flush}; exit\" TERM; echo > db; sleep 60 & wait) & until [ -e db ]; do :; done'\n\
             command = ['true']\nstorage = 'db'\nsamples = 1\n{}",
            gate("limit", "a", "metric = 'stored_bytes'\nat_most = 10")
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_link_that_leads_nowhere_has_no_size() {
    let subject = "subject.a = { shell = 'echo 123 > {work}/f; ln -sfn host:1 {work}/lock', storage = '{work}' }\n";
    let sandbox = Sandbox::with_spec(&format!(
        "{subject}{}",
        gate("limit", "a", "metric = 'stored_bytes'\nat_most = 4")
    ));
    sandbox.verdict(&sandbox.bundle(), "pass");
}

#[test]
fn a_phase_may_build_on_an_earlier_one() {
    for (growth, conclusion) in [(0, "pass"), (1, "fail")] {
        let sandbox = Sandbox::with_spec(&format!(
            "{SEQUENTIAL}subject.first = {{ shell = 'echo built > {{work}}/a', storage = '{{work}}' }}\n\
             subject.warm = {{ shell = 'head -c {growth} /dev/zero >> {{work}}/b', storage = '{{work}}' }}\n{}",
            gate(
                "ratio",
                "warm",
                "baseline = 'first'\nmetric = 'stored_bytes'\nat_most = 1"
            )
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn an_empty_storage_meets_only_a_limit_of_zero() {
    for (metric, limit, conclusion) in [
        ("stored_bytes", 1000, "abstain"),
        ("gzip_bytes", 1000, "abstain"),
        ("physical_bytes", 100_000, "abstain"),
        ("file_count", 1, "abstain"),
        ("file_count", 0, "pass"),
    ] {
        let limit = gate(
            "limit",
            "a",
            &format!("metric = '{metric}'\nat_most = {limit}"),
        );
        let sandbox = Sandbox::with_spec(&format!(
            "subject.a = {{ command = ['true'], storage = '{{work}}', samples = 1 }}\n{limit}"
        ));
        sandbox.verdict(&sandbox.bundle(), conclusion);
    }
}

#[test]
fn a_sparse_file_is_not_compressed_for_the_reader_alone() {
    let sandbox =
        Sandbox::with_spec("subject.a = { shell = 'truncate -s 1T {work}/a', storage = '{work}' }");
    let footprint = &sandbox.verdict(&sandbox.bundle(), "abstain")["evidence"]["footprints"][0];
    assert_eq!(
        [&footprint["stored_bytes"], &footprint["gzip_bytes"]],
        [&json!(1_u64 << 40), &json!(null)]
    );
}

#[test]
fn a_record_is_taken_before_a_later_phase_changes_what_it_reads() {
    let sandbox = Sandbox::with_spec(&format!(
        "{SEQUENTIAL}subject.a = {{ shell = 'echo scan > plan', record.plan = {{ command = 'cat plan', forbid = 'scan' }} }}\n\
         subject.b.shell = 'echo index > plan'\n{}",
        gate("succeeds", "a", "")
    ));
    sandbox.verdict(&sandbox.bundle(), "fail");
}
