//! Any three documents under a valid seal get a verdict or a rejection that has a cause.

#![no_main]

use std::fs;

use bench_format::digest::{Digest, ListedFile, listing};
use bench_format::layout::{RUN, SAMPLES, SEAL, SPEC};
use bench_format::verdict::Judgement;
use bench_verify::{Demands, Terms};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    bench_verify_fuzz::allow_handled_panics();
    let folder = tempfile::tempdir().unwrap();
    let files = [RUN, SAMPLES, SPEC]
        .into_iter()
        .zip(bench_verify_fuzz::split(input))
        .map(|(name, content)| {
            fs::write(folder.path().join(name), content).unwrap();
            ListedFile {
                name: name.into(),
                bytes: 0,
                sha256: Digest::of(content),
            }
        });
    fs::write(
        folder.path().join(SEAL),
        listing(&files.collect::<Vec<_>>()),
    )
    .unwrap();
    match bench_verify::admit(folder.path(), &Demands::default()) {
        Err(problems) => assert!(!problems.is_empty()),
        Ok(admitted) => {
            let is_complete = admitted.run().complete;
            let Ok(whole) = bench_verify::reconcile(vec![admitted]) else {
                return;
            };
            let ruling = whole.ruling(Terms::default());
            let mut counting = ruling
                .findings
                .iter()
                .filter(|finding| !finding.advisory)
                .peekable();
            let earned = is_complete
                && counting.peek().is_some()
                && counting.all(|finding| finding.result == Judgement::Pass);
            assert!(earned || ruling.result != Judgement::Pass);
        }
    }
});
