use bench_format::decimal::{Decimal, STEPS};
use bench_format::digest::{Digest, ListedFile, listing, parse_listing_line};
use bench_format::display::{Rounding, significant, with_unit};
use bench_format::number::{Quantity, Unit, exact, ratio};
use proptest::prelude::*;

#[test]
fn a_quantity_is_the_decimal_that_was_typed() {
    let cases = [
        ("0.1", (1, 10), Unit::None),
        ("2", (2, 1), Unit::None),
        ("+1_000.50", (2001, 2), Unit::None),
        ("15e-1", (3, 2), Unit::None),
        ("30 s", (30_000_000_000_u64, 1), Unit::Nanoseconds),
        ("1.5us", (1500, 1), Unit::Nanoseconds),
        ("30m", (1_800_000_000_000, 1), Unit::Nanoseconds),
        ("64MiB", (64 << 20, 1), Unit::Bytes),
        (" 2 mb ", (2_000_000, 1), Unit::Bytes),
    ];
    for (text, (above, below), unit) in cases {
        let quantity: Quantity = text.parse().unwrap();
        assert_eq!(
            (Some(quantity.value), quantity.unit),
            (ratio(above, below), unit),
            "{text}"
        );
    }
    for text in [
        "", "-1", "inf", "nan", "1e41", "1,05", "5%", "64M", "1.2.3", "1e", "s", "1 000",
    ] {
        assert!(text.parse::<Quantity>().is_err(), "{text}");
    }
}

#[test]
fn display_rounds_toward_the_failing_side() {
    let shown = |above: u64, below: u64| {
        [Rounding::Down, Rounding::Up]
            .map(|rounding| significant(&ratio(above, below).unwrap(), rounding))
    };
    assert_eq!(shown(9999, 10_000), ["0.999", "1.00"]);
    assert_eq!(shown(12_345, 1), ["12300", "12400"]);
    assert_eq!(shown(1, 3000), ["0.000333", "0.000334"]);
    assert_eq!(
        with_unit(&exact(200_000_001), Unit::Nanoseconds, Rounding::Up),
        "201 ms"
    );
    assert_eq!(with_unit(&exact(1023), Unit::Bytes, Rounding::Up), "1023 B");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_figure_lies_between_its_two_roundings(above in 1..u64::MAX, below in 1..u64::MAX, shift in 0..60_u32) {
        let value = ratio((above >> shift) + 1, below).unwrap();
        let [down, up] = [Rounding::Down, Rounding::Up].map(|rounding| significant(&value, rounding).parse::<Quantity>().unwrap().value);
        prop_assert!(down <= value && value <= up && (&up - &down) * exact(100) <= down);
    }

    #[test]
    fn a_reported_value_is_kept_and_lies_on_its_side_of_any_step(text in "[1-9][0-9]{0,8}\\.[0-9]{0,18}(e-?[0-4])?", divisor in 1..9_u64) {
        let (decimal, value) = (text.parse::<Decimal>().unwrap(), text.parse::<Quantity>().unwrap().value);
        let kept: Decimal = serde_json::from_str(&serde_json::to_string(&decimal).unwrap()).unwrap();
        prop_assert_eq!(&kept.to_string().parse::<Quantity>().unwrap().value, &value);
        let in_pairs = value * exact(STEPS / 2) / exact(divisor);
        prop_assert_eq!(exact(decimal.steps(divisor).unwrap()), in_pairs.floor() + in_pairs.ceil());
    }

    #[test]
    fn any_text_is_a_quantity_that_is_not_negative_or_an_error(text in "[-+0-9._eE msKiBµ]{0,12}") {
        prop_assert!(text.parse::<Quantity>().ok().is_none_or(|quantity| quantity.value >= exact(0)));
    }

    #[test]
    fn a_listing_gives_any_name_back(name in "[a\\\\nr \n\r/é]{1,8}") {
        let file = ListedFile { name, bytes: 0, sha256: Digest::of(b"") };
        let line = listing(std::slice::from_ref(&file));
        prop_assert_eq!(line.lines().count(), 1);
        prop_assert_eq!(parse_listing_line(&line[..line.len() - 1]), Some((file.sha256, file.name)));
    }
}
