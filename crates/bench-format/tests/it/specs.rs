use bench_format::load;
use proptest::prelude::*;

const VALID: &str = r#"version = 1
name = "x"
[protocol]
timeout = "30s"
[matrix]
n = [1, 2]
[corpus.c]
path = "data"
[subject.a]
command = ["a", "{n}"]
[subject.b]
command = ["b"]
[[gate]]
id = "g"
kind = "ratio"
subject = "a"
baseline = "b"
metric = "wall"
at_most = 1.05
"#;

#[test]
fn each_mistake_is_named_with_its_line() {
    let cases = [
        ("version = 1", "version = 2", 1, "upgrade"),
        ("timeout", "timeuot", 4, "did you mean `timeout`?"),
        ("\"30s\"", "30", 4, "a time with its unit"),
        ("\"30s\"", "\"30 secs\"", 4, "unknown unit `secs`"),
        (
            "timeout = \"30s\"",
            "order = \"shufled\"",
            4,
            "did you mean `shuffled`?",
        ),
        ("timeout = \"30s\"", "samples = 0", 4, "whole number from 1"),
        (
            "timeout = \"30s\"",
            "samples = 10",
            13,
            "at least 11 samples",
        ),
        (
            "timeout = \"30s\"",
            "order = \"sequential\"",
            13,
            "share no rounds",
        ),
        (
            "[1, 2]",
            "[1, 2]\nexclude = [{ n = 3 }]",
            7,
            "no cell has these values",
        ),
        (
            "[1, 2]",
            "[1, 2]\nexclude = [{ subject = 'b' }]",
            12,
            "no cell",
        ),
        (
            "[matrix]",
            "[expect]\nrows = 'answer.csv'\n[matrix]",
            6,
            "must be pinned",
        ),
        (
            "[matrix]",
            "[expect]\nsame_as = 'b'\n[matrix]",
            9,
            "needs `retain = true`",
        ),
        (
            "[matrix]",
            "[expect]\nsame_as = 'a'\n[matrix]",
            6,
            "meets no single cell",
        ),
        (
            "1.05",
            "1.05\n[[projection]]\nid = 'p'\nfrom = 9\nto = [99]\nlaws = [{ law = 'k log n' }]",
            24,
            "has a `k`",
        ),
        ("[1, 2]", "[1, 1]", 6, "listed twice"),
        ("\"{n}\"", "\"{m}\"", 6, "no subject mentions `{n}`"),
        ("[\"b\"]", "[\"{corpus.d}\"]", 12, "no corpus `d`"),
        ("[\"b\"]", "\"b -x\"", 12, "use `shell`"),
        ("[\"b\"]", "[]", 12, "empty"),
        (
            "command = [\"b\"]",
            "encode = [\"b\"]",
            11,
            "both `encode` and `decode`",
        ),
        (
            "command = [\"b\"]",
            "shell = \"cat <<'END'\\n{n}\\nEND\"",
            12,
            "without the quotes",
        ),
        ("[[gate]]", "[gate]", 13, "[[gate]]"),
        ("id = \"g\"\n", "", 13, "missing key `id`"),
        ("\"ratio\"", "\"ration\"", 15, "did you mean `ratio`?"),
        (
            "subject = \"a\"",
            "subjcet = \"a\"",
            16,
            "did you mean `subject`?",
        ),
        (
            "subject = \"a\"\nbaseline = \"b\"",
            "subject = \"b\"\nbaseline = \"a\"",
            17,
            "meets 2 cells",
        ),
        (
            "baseline = \"b\"",
            "baseline = \"a\"",
            17,
            "its own baseline",
        ),
        ("\"wall\"", "\"wal\"", 18, "did you mean `wall`?"),
        ("\"wall\"", "\"stored_bytes\"", 16, "needs a codec"),
        ("at_most", "at_mots", 19, "did you mean `at_most`?"),
        ("at_most = 1.05", "at_least = 0", 19, "could never fail"),
        ("1.05", "inf", 19, "not a number"),
        ("1.05", "\"5ms\"", 19, "a plain number"),
        ("1.05", "1,05", 19, ""),
        (
            "1.05",
            "1.05\nat_least = 1",
            13,
            "either `at_most` or `at_least`",
        ),
        (
            "1.05",
            "1.05\nmax_cv = 0.05",
            20,
            "does not go with a confidence",
        ),
        ("1.05", "1.05\nconfidence = 99", 20, "from 0.5 to below 1"),
        ("1.05", "1.05\nwhere = { n = 3 }", 20, "no cell"),
        ("1.05", "1.05\nwhere = { m = 1 }", 20, "no axis `m`"),
    ];
    for (old, new, line, message) in cases {
        for text in [
            VALID.replacen(old, new, 1),
            format!(
                "\u{feff}{}",
                VALID.replacen(old, new, 1).replace('\n', "\r\n")
            ),
        ] {
            let error = load::plan(&text, None)
                .err()
                .unwrap_or_else(|| panic!("{new} was accepted"));
            assert!(
                error.message.contains(message)
                    && error
                        .line
                        .as_ref()
                        .is_some_and(|found| found.number == line),
                "{new}: {error}"
            );
        }
    }
}

#[test]
fn a_gate_that_can_hardly_pass_gets_a_warning() {
    let warnings = |metric: &str, threshold: &str, protocol: &str| {
        let spec = format!(
            "version = 1\nname = 'x'\n{protocol}\nsubject.a.command = ['a']\nsubject.b.command = ['b']\n\
             [[gate]]\nid = 'g'\nkind = 'ratio'\nsubject = 'a'\nbaseline = 'b'\nmetric = '{metric}'\n{threshold}"
        );
        load::plan(&spec, None).unwrap().warnings.concat()
    };
    for threshold in ["at_most = 1", "at_most = 1.01", "at_least = 0.99"] {
        assert!(warnings("cpu", threshold, "").contains("`instructions`"));
        assert_eq!(
            warnings("instructions", threshold, "protocol.samples = 2"),
            ""
        );
    }
    assert!(warnings("reported.x", "at_most = 1", "").contains("exactly 1"));
    assert!(
        warnings("wall", "at_most = 1.05", "protocol.samples = 59").contains("under 60 rounds")
    );
    for protocol in [
        "",
        "protocol.samples = 60",
        "protocol = { samples = 20, min_time = '0s' }",
    ] {
        assert_eq!(warnings("wall", "at_most = 1.011", protocol), "");
    }
}

#[test]
fn a_spec_that_is_not_utf8_says_so() {
    assert!(
        load::spec_text(b"version = 1\nname = 'caf\xe9'")
            .unwrap_err()
            .message
            .contains("line 2 is not UTF-8")
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_edited_spec_loads_whole_or_points_at_a_real_line(at in 0..VALID.len(), cut in 0..12_usize, new in "[\\[\\]{}\"=.a-c0-9\n é]{0,4}") {
        let text = format!("{}{new}{}", &VALID[..at], &VALID[VALID.len().min(at + cut)..]);
        match load::plan(&text, None) {
            Ok(plan) => prop_assert!(!plan.cells.is_empty() && plan.checks().count() >= plan.gates.len()),
            Err(error) => prop_assert!(error.line.is_none_or(|line| text.lines().nth(line.number - 1).unwrap().contains(&line.text))),
        }
    }
}
