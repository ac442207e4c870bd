//! The sign test at its edges.

use bench_format::interval::deciding_majority;
use bench_format::limits;
use bench_format::number::fraction;
use bench_format::sign_test::{SignTest, fewest_trials};

#[test]
fn it_looks_at_no_trial_past_the_limit() {
    let mut test = SignTest::default();
    for trial in 1..limits::CONFIDENCE_ROUNDS {
        test.add(trial % 2 == 0);
    }
    assert!(!test.is_full());
    test.add(true);
    test.add(true);
    assert_eq!(test.trials, limits::CONFIDENCE_ROUNDS);
}

/// Worked with Python's `math.comb`.
#[test]
fn the_majority_that_decides() {
    assert_eq!(
        [10, 11, 15, 35, 60].map(|trials| deciding_majority(trials, &fraction(1, 100))),
        [None, Some(11), Some(14), Some(28), Some(44)]
    );
    assert_eq!(
        [2, 20, 100, 200].map(|odds| fewest_trials(&fraction(1, odds))),
        [3, 8, 11, 12]
    );
}
