//! Counting in parts gives what tiktoken-rs gives for the whole text.

use bench_data::{DATASETS, Framing, count_tokens};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn whole(text: &str) -> Option<[u64; 2]> {
    let tokenizers = [
        tiktoken_rs::o200k_base_singleton(),
        tiktoken_rs::cl100k_base_singleton(),
    ];
    Some(tokenizers.map(|tokenizer| tokenizer.encode_ordinary(text).len() as u64))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn any_text_counts_as_a_whole_does(text in "([a-eA-Cstl0-9 '\",:/.\n\r\t_é²٣\u{301}語-]|'s|'ll|  |123|the|<\\|endoftext\\|>){0,40}") {
        prop_assert_eq!(count_tokens(text.as_bytes()), whole(&text));
    }
}

#[test]
fn the_data_sets_count_as_a_whole_does_across_blocks() {
    let mut bytes = Vec::new();
    DATASETS.iter().for_each(|dataset| {
        Framing::Lines
            .write(dataset.records(1, 100), &mut bytes)
            .unwrap()
    });
    let once = whole(str::from_utf8(&bytes).unwrap()).unwrap();
    assert_eq!(
        count_tokens(&bytes.repeat(20)),
        Some(once.map(|count| 20 * count))
    );
}

#[test]
fn what_cannot_be_counted_has_no_count() {
    assert_eq!(count_tokens(b"caf\xe9"), None);
    assert_eq!(count_tokens((" ".repeat(2_000_000) + "x").as_bytes()), None);
}
