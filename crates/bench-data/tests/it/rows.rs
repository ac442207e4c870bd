use bench_data::{Rows, compare};
use num_rational::BigRational;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn difference(expected: &str, found: &str, columns: &[String]) -> Option<String> {
    let [expected, found] =
        [expected, found].map(|text| Rows::parse(text.as_bytes(), columns).unwrap());
    compare(
        expected,
        found,
        &BigRational::new(1.into(), 1_000_000_000.into()),
    )
    .map(|difference| difference.to_string())
}

const ANSWER: &str = "site,n,mean\n\"a, b\",1,0.3\nc,20,\n";

#[test]
fn one_answer_as_engines_print_it() {
    let forms = [
        "c,20,\r\n\"a, b\",1.0,0.30000000000000004\r\n\r\n",
        "\u{feff}SITE,count(*),avg\nc,2e1,\n\"a, b\",1,3E-1",
        "a, b\t1\t.3\nc\t20\t\\N\n",
        "mean\tsite\tn\n0.3\ta, b\t1\n\tc\t20\n",
        "{\"n\":20,\"site\":\"c\",\"mean\":null}\n{\"site\":\"a, b\",\"n\":1,\"mean\":0.3}\n",
        "[\"c\",20,null]\n[\"a, b\",1,0.3]\n",
    ];
    for form in forms {
        assert_eq!(
            (difference(ANSWER, form, &[]), difference(form, ANSWER, &[])),
            (None, None),
            "{form}"
        );
    }
}

#[test]
fn in_one_column_a_blank_line_is_a_null_wherever_it_stands() {
    for (city, end) in [
        ("Oslo", "\n"),
        ("Oslo", "\r\n"),
        ("\"Oslo, NO\"", "\n"),
        ("\"Os\n\nlo\"", "\r\n"),
    ] {
        let text = |rows: &[&str]| rows.iter().flat_map(|row| [row, end]).collect::<String>();
        let nulls_last = text(&[city, "Rome", "", ""]);
        for same in [
            text(&["", "", city, "Rome"]),
            text(&[city, "", "Rome", "\"\""]),
        ] {
            assert_eq!(difference(&nulls_last, &same, &[]), None, "{same:?}");
        }
        for fewer in [text(&[city, "Rome", ""]), text(&[city, "Rome"])] {
            assert!(
                difference(&nulls_last, &fewer, &[])
                    .unwrap()
                    .contains("a row of nulls"),
                "{fewer:?}"
            );
        }
    }
    assert!(difference("highest\n\n", "highest\n", &[]).is_some());
}

#[test]
fn a_name_on_both_sides_is_one_column_whatever_the_others_are_called() {
    assert!(difference("lo,hi\n1,2\n", "hi,low\n1,2\n", &[]).is_some());
    assert_eq!(difference("lo,hi\n1,2\n", "hi,low\n2,1\n", &[]), None);
}

#[test]
fn a_long_id_gets_no_tolerance_and_a_large_float_does() {
    assert!(difference("123456789012345678901", "123456789012345678999", &[]).is_some());
    for float in ["1.2345678901234568e20", "123456789012345683968"] {
        assert_eq!(difference("123456789012345678901", float, &[]), None);
    }
}

#[test]
fn each_wrong_answer_shows_its_first_difference() {
    let cases = [
        (
            ANSWER,
            "c,20,\n\"a, b\",1,0.300001\n",
            "it lacks the row `a, b,1,0.3`, and has `a, b,1,0.300001`",
        ),
        (
            ANSWER,
            "c,20,\n",
            "it lacks the row `a, b,1,0.3` (1 rows, not 2)",
        ),
        (ANSWER, "", "(0 rows, not 2)"),
        (ANSWER, "c,20,0\n\"a, b\",1,0.3\n", "has `c,20,0`"),
        ("1\n2\n", "1\n2\n2\n", "the extra row `2`"),
        ("1\n2\n", "NULL\n1\n2\n", "the extra row `NULL`"),
        ("1\n2\n", "1\n\n2\n", "the extra row ``"),
        ("1,2\n", "2,1\n", "has `2,1`"),
        ("90000000000\n", "90000000001.0\n", "has `90000000001.0`"),
        ("007\n", "7\n", "has `7`"),
        ("ann\nbob\n", "bob\n", "lacks the row `ann`"),
        ("a,b\n1,2\n", "b,a\n1,2\n", "has `2,1`"),
    ];
    for (expected, found, message) in cases {
        let shown = difference(expected, found, &[]).unwrap_or_else(|| panic!("{found} passed"));
        assert!(shown.contains(message), "{shown}");
    }
}

#[test]
fn a_header_over_text_is_known_by_its_columns() {
    assert!(difference("name\nann\n", "ann\n", &[]).is_some());
    assert_eq!(difference("name\nann\n", "ann\n", &["Name".into()]), None);
    assert_eq!(difference("name\nann\n", "{\"name\":\"ann\"}\n", &[]), None);
}

#[test]
fn near_numbers_that_sort_apart_still_pair() {
    assert_eq!(
        difference(
            "0.5,1\n0.5000000000001,2\n",
            "0.5000000000001,1\n0.5,2\n",
            &[]
        ),
        None
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_order_agrees_and_one_changed_row_does_not(rows in prop::collection::vec((0..5_i64, -50..50_i32), 1..30), at: prop::sample::Index) {
        let print = |rows: &[(i64, i32)], noise: f64| rows.iter().map(|(id, value)| format!("{id},{}\n", f64::from(*value) / 7.0 + 0.01 + noise)).collect::<String>();
        let mut other = rows.clone();
        other.rotate_left(at.index(rows.len()));
        prop_assert_eq!(difference(&print(&rows, 0.0), &print(&other, 1e-12), &[]), None);
        other[0].1 += 1;
        prop_assert!(difference(&print(&rows, 0.0), &print(&other, 0.0), &[]).is_some());
    }

    #[test]
    fn any_text_that_parses_agrees_with_itself(text in "[\\[\\]{}\",:\t\r\n1e.a-]{0,24}") {
        prop_assert!(Rows::parse(text.as_bytes(), &[]).is_err() || difference(&text, &text, &[]).is_none());
    }
}

#[test]
fn a_table_as_it_is_saved_agrees_or_gets_its_cause() {
    let difference = |expected: &str, found: &str| {
        let [expected, found] =
            [expected, found].map(|text| Rows::parse(text.as_bytes(), &[]).unwrap());
        compare(expected, found, &BigRational::default()).map(|difference| difference.to_string())
    };
    let found = "id,name\n1,Zoë\n2,a;b\n";
    for saved in [
        "id;name\r\n1;Zoë\r\n2;\"a;b\"\r\n",
        "sep=|\r\nid|name\n1|Zoë\n2|a;b",
        "id, name\n1, Zoë\n  \n2, a;b\n",
        "id,name,\n1,Zoë,\n2,a;b,\n",
    ] {
        assert_eq!(difference(saved, found), None, "{saved}");
    }
    for (saved, cause) in [
        ("id,name\n1,Zoe\u{308}\n2,a;b\n", "NFD"),
        ("id,name\n1,Zoë \n2,a;b\n", "white space"),
        ("id,name\n1,Zoë\n,\n2,a;b\n", "empty row"),
        ("Report\nid,name\n1,Zoë\n2,a;b\n", "a title"),
        ("1;Zoë\n", "semicolons"),
    ] {
        assert!(difference(saved, found).unwrap().contains(cause), "{saved}");
    }
    assert!(difference("1;2\n", "1,2\n").is_some() && difference("1, a\n", "1,a\n").is_some());
}
