//! The paired rule at its edges.

use bench_format::limits;
use bench_format::number::{Quantity, fraction};
use bench_format::sign_test::{SignTest, fewest_rounds};
use bench_format::threshold::Threshold;

/// At 99%, after rounds that each met the threshold or did not.
fn after(rounds: impl IntoIterator<Item = bool>) -> SignTest {
    let mut test = SignTest::new(
        Threshold::at_least(Quantity::constant("1")),
        fraction(99, 100),
    );
    for met in rounds {
        test.observe(Some(if met { 3 } else { 1 }), Some(2));
    }
    test
}

fn even(rounds: u32) -> SignTest {
    after((0..rounds).map(|round| round % 2 == 0))
}

#[test]
fn it_looks_at_no_round_past_the_limit() {
    assert!(even(limits::CONFIDENCE_ROUNDS - 1).is_open());
    assert_eq!(
        even(limits::CONFIDENCE_ROUNDS + 1).rounds,
        limits::CONFIDENCE_ROUNDS
    );
}

/// Worked with Python's `math.comb`.
#[test]
fn the_majority_that_decides() {
    assert_eq!(
        [10, 11, 15, 35, 60].map(|rounds| even(rounds).deciding_majority()),
        [None, Some(11), Some(14), Some(28), Some(44)]
    );
    assert_eq!(
        [(1, 2), (95, 100), (99, 100)].map(|(above, below)| fewest_rounds(&fraction(above, below))),
        [3, 8, 11]
    );
}
