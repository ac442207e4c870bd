use std::process::Command;

use bench_format::placeholder::{fill, fill_script};
use proptest::prelude::*;

#[test]
fn only_a_name_that_exists_is_a_placeholder() {
    let filled = |text| fill(text, |name| (name == "n").then_some("{n}1"));
    assert_eq!(
        filled("{print} {n}{n} {{n}} {{x}} {{n} {\"a\":{n}} {"),
        "{print} {n}1{n}1 {n} {{x}} {{n}1 {\"a\":{n}1} {"
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn text_without_a_known_name_is_unchanged(text in "[{}$a'\" ]{0,16}") {
        prop_assert_eq!(&fill(&text, |_| None::<&str>), &text);
        prop_assert_eq!(&fill_script(&text, |_| None::<&str>), &text);
    }

    #[test]
    fn bash_sees_any_value_as_that_text(value in "[ -~\n\té]{0,12}") {
        let script = "printf '%s|' {v} a{v}b \"{v} it's\" '{v} \"' \\'{v}; cat <<-END\ndon't {v}\n\tEND\ncat <<< {v}; : $((1 << 2))\nprintf %s '{v}'";
        let output = Command::new("bash").arg("-c").arg(fill_script(script, |name| (name == "v").then_some(&value))).output().unwrap();
        prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{value}|a{value}b|{value} it's|{value} \"|'{value}|don't {value}\n{value}\n{value}"));
    }
}
