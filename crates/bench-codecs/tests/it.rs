//! The built-in formats, and the tables' one rule for types.

use bench_codecs::{Error, Format};
use bench_data::Json;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TABLES: [Format; 4] = [Format::Csv, Format::Tsv, Format::Markdown, Format::Parquet];

fn round_trip(format: Format, data: &Json) -> String {
    format
        .decode(&format.encode(data).unwrap().into(), &mut Vec::new())
        .unwrap()
        .to_string()
}

#[test]
fn a_field_has_the_type_that_its_text_spells() {
    let list = |values: &str| {
        format!(
            "[{}]",
            values
                .split(' ')
                .map(|value| format!("{{\"v\":{value}}}"))
                .collect::<Vec<_>>()
                .join(",")
        )
    };
    let kept =
        r#"null 1 1.0 -0.0 true "007" "1e" "+1" "NaN" 18446744073709551615 18446744073709551616"#;
    for format in TABLES {
        let data = list(&format!(r#""42" "true" "" {kept}"#));
        assert_eq!(
            round_trip(format, &Json::parse(&data).unwrap()),
            list(&format!("42 true null {kept}")),
            "{format:?}"
        );
        assert_eq!(
            round_trip(format, &Json::parse(r#"[{"a":1},{"b":2,"a":3}]"#).unwrap()),
            r#"[{"a":1,"b":null},{"a":3,"b":2}]"#
        );
    }
}

#[test]
fn a_table_refuses_what_is_not_flat_records() {
    let sparse = format!(
        "[{}]",
        (0..200)
            .map(|key| format!("{{\"k{key}\":1}}"))
            .collect::<Vec<_>>()
            .join(",")
    );
    for (format, data) in TABLES.into_iter().flat_map(|format| {
        [r#"[{"a":[]}]"#, "[1]", "{}", "[]", "[{}]", &sparse].map(|data| (format, data))
    }) {
        assert!(
            matches!(
                format.encode(&Json::parse(data).unwrap()),
                Err(Error::Unsupported(_))
            ),
            "{format:?} {data}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn any_words_and_floats_come_back(
        key in "[ -~\n]{0,5}k",
        text in "[a-c|\\\\*_`\\[\\]()<>&;#!~\",:\t\r\n é\u{a0}-]{1,12}",
        float in prop::num::f64::NORMAL,
    ) {
        let data = Json::List(vec![Json::Map(vec![(key.into(), Json::Text(text.into())), ("n".into(), Json::Float(float))])]);
        for format in TABLES.into_iter().chain([Format::Json, Format::JsonLines]) {
            prop_assert_eq!(round_trip(format, &data), data.to_string(), "{:?}", format);
        }
    }
}
