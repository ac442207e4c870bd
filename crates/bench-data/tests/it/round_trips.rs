//! The data model, and how alike two documents are.

use bench_data::Likeness::{Different, EqualValues, Unordered};
use bench_data::{Document, Json, compare_documents};

#[test]
fn each_difference_has_its_likeness_and_its_first_path() {
    for (original, decoded, wanted) in [
        (
            r#"[{"a":"é","b":1.50}]"#,
            "\u{feff}[ {\"a\": \"\\u00e9\", \"b\": 15e-1} ]\r\n",
            None,
        ),
        ("[0.1]", "[0.1000000000000000055511151231257827]", None),
        (
            "[18446744073709551616, 1e999]",
            "[ 18446744073709551616,1e999]",
            None,
        ),
        ("[1]", "[1.0]", Some((EqualValues, "[0]"))),
        (
            "[1e20]",
            "[100000000000000000000]",
            Some((EqualValues, "[0]")),
        ),
        ("[-0.0]", "[0.0]", Some((EqualValues, "[0]"))),
        (
            r#"[1,{"a":1,"b":2}]"#,
            r#"[1.0,{"b":2,"a":1}]"#,
            Some((Unordered, "[1]")),
        ),
        (
            r#"[{"a":1,"b":2}]"#,
            r#"[{"b":3,"a":1}]"#,
            Some((Different, "[0].b")),
        ),
        (
            r#"[{"a":1,"a":2}]"#,
            r#"[{"a":2}]"#,
            Some((Different, "[0].a")),
        ),
        (
            r#"[{"a b":{"c":[1,"42"]}}]"#,
            r#"[{"a b":{"c":[1,42]}}]"#,
            Some((Different, r#"[0]["a b"].c[1]"#)),
        ),
        (
            r#"[{"a":1}]"#,
            r#"[{"a":1,"b":null}]"#,
            Some((Different, "[0].b")),
        ),
        (
            "[9007199254740993]",
            "[9007199254740993.0]",
            Some((Different, "[0]")),
        ),
        (
            "[18446744073709551615]",
            "[18446744073709551615.0]",
            Some((Different, "[0]")),
        ),
        (
            "[18446744073709551616]",
            "[1.8446744073709552e19]",
            Some((Different, "[0]")),
        ),
        (
            "[[18446744073709551617]]",
            "[[18446744073709551616]]",
            Some((Different, "[0][0]")),
        ),
        (
            "[-9223372036854775809]",
            "[-9223372036854775808]",
            Some((Different, "[0]")),
        ),
        ("[0.30000000000000004]", "[0.3]", Some((Different, "[0]"))),
        ("[1,2]", "[2,1]", Some((Different, "[0]"))),
        ("[1,2]", "[1.0]", Some((Different, "[1]"))),
        ("[[]]", "[{}]", Some((Different, "[0]"))),
        ("[1,2]", "1\n2\n", Some((Different, ""))),
    ] {
        let [a, b] = [original, decoded].map(|text| Document::parse(text.as_bytes()).unwrap());
        let found = compare_documents(&a, &b).unwrap();
        assert_eq!(
            found
                .as_ref()
                .map(|found| (found.likeness, found.path.as_str())),
            wanted,
            "{original} {decoded}"
        );
    }
}

#[test]
fn floats_are_correctly_rounded_and_nesting_is_bounded() {
    for text in [
        "2.2250738585072011e-308",
        "0.1234567890123456789",
        "8.41e21",
        "1.7976931348623157e308",
    ] {
        assert_eq!(
            Json::parse(text).unwrap(),
            Json::Float(text.parse().unwrap())
        );
    }
    assert!(Json::parse(&("[".repeat(100_000) + &"]".repeat(100_000))).is_err());
}
