//! The seeded data sets.

use bench_data::{DATASETS, Dataset, Framing, Json};
use sha2::{Digest, Sha256};

/// Of 1,000 records from seed 7, as JSON Lines. Bundles depend on these.
const GOLDEN: [(&str, &str); 12] = [
    (
        "flat-users",
        "b4cf9aac3ee3b20911abc3ad64b6e1495720c624d7bfc92de0a858f53681ee09",
    ),
    (
        "nested-orders",
        "b0dff50a6fdca51b0e666080a311ec53e0291de86701575a0f9c531d51ee75aa",
    ),
    (
        "sparse-events",
        "0b8461af2d964fba7f4874e481426858713da35495c086319b0e1b6ff88182ab",
    ),
    (
        "high-cardinality",
        "1108e030746ec30da3782bed943de0137472f6a49f140ba232fc2879e2eb6a5c",
    ),
    (
        "repetitive-logs",
        "e3466aedc9d76d9844d169734046832abb114bb080e58ad4c501363cab8f59a5",
    ),
    (
        "unicode-strings",
        "8f619c431524241b20fa0998b2ebce7a28fac3959f0f45ded09784f579b03f60",
    ),
    (
        "numeric-mix",
        "13f7ba9effb0186067e07f97468d82dbd8a78c86b3404957bd62c772eba170a5",
    ),
    (
        "mixed-types",
        "16fd9fba4b581225618c62a7d62890295fde853bb89b6c9ea4490fe9e39b8c81",
    ),
    (
        "wide-table",
        "3ab8c9f8b20d1521a81253daaba1f22cd6da1ea47abb4ab9826da1458dc70a13",
    ),
    (
        "deep-nesting",
        "f975fe423c11b1ae72a49702cb19b67aba71d52a2be627b04349cc437f3abe87",
    ),
    (
        "empty-values",
        "8eb63f3ff2062b6c0fbb4665a41851090d84027b0ed777ffe970ae24a2a51a86",
    ),
    (
        "long-text",
        "36fb28d542948b6733746af7c30bc47430dc4db16249aea3535256585914cf91",
    ),
];

#[test]
fn the_data_sets_are_frozen() {
    for (dataset, golden) in DATASETS.iter().zip(GOLDEN) {
        let mut bytes = Vec::new();
        Framing::Lines
            .write(dataset.records(7, 1000), &mut bytes)
            .unwrap();
        assert_eq!(
            (dataset.name, hex::encode(Sha256::digest(bytes)).as_str()),
            golden
        );
    }
}

#[test]
fn a_record_depends_on_its_seed_and_index_alone_and_reads_back() {
    for dataset in &DATASETS {
        let record = dataset.record(3, 41);
        assert_eq!(dataset.records(3, 42).last().unwrap(), record);
        assert_ne!(dataset.record(4, 41), record);
        assert!(
            dataset
                .records(3, 200)
                .all(|record| Json::parse(&record.to_string()).unwrap() == record)
        );
    }
}

#[test]
fn the_wide_and_the_deep_set_have_their_shapes() {
    fn depth(value: &Json) -> usize {
        match value {
            Json::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Json::Map(fields) => {
                1 + fields
                    .iter()
                    .map(|(_, value)| depth(value))
                    .max()
                    .unwrap_or(0)
            }
            _ => 0,
        }
    }
    assert_eq!(
        Dataset::named("wide-table")
            .unwrap()
            .record(1, 0)
            .fields()
            .len(),
        41
    );
    assert!(
        Dataset::named("deep-nesting")
            .unwrap()
            .records(1, 13)
            .map(|record| depth(&record))
            .eq(4..=16)
    );
}
