//! Tasks, and the grading of replies.

use bench_data::comprehension::Grade::{Correct, Malformed, Wrong};
use bench_data::comprehension::{Answer, TaskSet};
use bench_data::{DATASETS, Document, Framing, Json};
use sha2::{Digest, Sha256};

/// Bundles depend on this digest.
#[test]
fn the_tasks_are_frozen_and_of_all_seven_kinds() {
    let (mut hasher, mut kinds) = (Sha256::new(), std::collections::BTreeSet::new());
    for dataset in &DATASETS {
        let mut bytes = Vec::new();
        Framing::Array
            .write(dataset.records(1, 300), &mut bytes)
            .unwrap();
        let set = TaskSet::new(&Document::parse(&bytes).unwrap(), 50, 3, 1).unwrap();
        assert_eq!(set.sample.len(), 50);
        for task in set.tasks {
            assert!(
                !matches!(&task.answer, Answer::InAnyOrder(hits) if !(1..=12).contains(&hits.len()))
            );
            hasher.update(format!("{}{:?}", task.prompt("F", "D"), task.answer));
            kinds.insert(task.kind);
        }
    }
    assert_eq!(
        (kinds.len(), hex::encode(hasher.finalize()).as_str()),
        (
            7,
            "a4aed4c43132875250eb1457a7e7cb3fcaaeb12efd1f96a6102da864fa0ad4c4"
        )
    );
}

#[test]
fn ties_give_no_ranking_and_records_need_a_key() {
    let set =
        |text: &'static str| TaskSet::new(&Document::parse(text.as_bytes()).unwrap(), 50, 3, 1);
    let tied = set(r#"[{"id":1,"n":5},{"id":2,"n":5},{"id":3,"n":5},{"id":4,"n":5}]"#).unwrap();
    assert!(
        tied.tasks
            .iter()
            .all(|task| !["top-k", "compare"].contains(&task.kind))
    );
    assert!(set(r#"[{"n":5},{"n":5}]"#).is_err());
}

#[test]
fn grading_forgives_quotes_and_fences_and_nothing_else() {
    let ids = || vec![Json::Unsigned(3), Json::Unsigned(7)];
    let text = |text: &'static str| Answer::One(Json::Text(text.into()));
    let cases: [(Answer, &[(&str, _)]); 8] = [
        (
            Answer::One(Json::Unsigned(42)),
            &[
                ("42", Correct),
                ("\"42\"", Correct),
                ("```json\n42\n```", Correct),
                ("```42```", Correct),
                ("`42`\n", Correct),
                ("42.0", Correct),
                ("42.1", Wrong),
                ("It is 42", Wrong),
                ("[42]", Malformed),
                ("", Malformed),
                ("null", Wrong),
            ],
        ),
        (
            Answer::One(Json::Unsigned(u64::MAX)),
            &[
                ("18446744073709551615", Correct),
                ("18446744073709551614", Wrong),
            ],
        ),
        (
            text("Kalo"),
            &[
                ("Kalo", Correct),
                ("'Kalo'", Correct),
                ("'\"Kalo\"'", Correct),
                ("\"Kalo\"", Correct),
                ("kalo", Wrong),
                ("Kalo\nis it", Malformed),
            ],
        ),
        (text("1e3"), &[("1e3", Correct), ("1000", Wrong)]),
        (
            Answer::One(Json::Null),
            &[("null", Correct), ("0", Wrong), ("\"\"", Wrong)],
        ),
        (
            Answer::About(200.0),
            &[
                ("201", Correct),
                ("\"199\"", Correct),
                ("201.01", Wrong),
                ("many", Malformed),
                ("NaN", Malformed),
            ],
        ),
        (
            Answer::InAnyOrder(ids()),
            &[
                ("[7, \"3\"]", Correct),
                ("['3', '7']", Correct),
                ("[3, 3]", Wrong),
                ("[3, 7, 8]", Wrong),
                ("3, 7", Malformed),
            ],
        ),
        (
            Answer::InOrder(ids()),
            &[
                ("[3,7]", Correct),
                ("'[3, 7]'", Correct),
                ("\"[3, 7]\"", Correct),
                ("[7,3]", Wrong),
                ("[3,", Malformed),
            ],
        ),
    ];
    for (answer, replies) in cases {
        replies.iter().for_each(|(reply, grade)| {
            assert_eq!(answer.grade(reply), *grade, "{answer:?} {reply}")
        });
    }
}
