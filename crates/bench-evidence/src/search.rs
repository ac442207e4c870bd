//! A binary search along commits, some of which cannot be judged.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Each takes a minute, and several mean that no one commit crosses the threshold.
const MOST_NEAR_THRESHOLD: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Fine,
    Slower,
    NearThreshold,
    /// It does not build or run, or its gate has a doubt.
    Unusable,
}

pub struct Narrowed {
    /// The places at which the first slower commit may be.
    pub suspects: RangeInclusive<usize>,
    pub met_threshold: bool,
}

/// Of `count` commits, the last is known to be slower.
pub fn narrow<E>(
    count: usize,
    mut judge: impl FnMut(usize) -> Result<Step, E>,
) -> Result<Narrowed, E> {
    let (mut first, mut last) = (0, count - 1);
    let (mut skipped, mut near) = (BTreeSet::new(), BTreeSet::new());
    while near.range(first..last).count() < MOST_NEAR_THRESHOLD {
        // The middle of the longest stretch, since the neighbours of a broken commit are often broken too.
        let untried: Vec<_> = (first..last)
            .filter(|place| !skipped.contains(place))
            .collect();
        let Some(stretch) = untried
            .chunk_by(|a, b| a + 1 == *b)
            .max_by_key(|stretch| stretch.len())
        else {
            break;
        };
        let place = stretch[stretch.len() / 2];
        match judge(place)? {
            Step::Fine => first = place + 1,
            Step::Slower => last = place,
            step => {
                skipped.insert(place);
                near.extend((step == Step::NearThreshold).then_some(place));
            }
        }
    }
    Ok(Narrowed {
        suspects: first..=last,
        met_threshold: near.range(first..last).next().is_some(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The suspects, and the steps that it took.
    fn search(count: usize, step_at: impl Fn(usize) -> Step) -> (RangeInclusive<usize>, usize) {
        let mut steps = 0;
        let narrowed = narrow(count, |place| {
            steps += 1;
            Ok::<_, ()>(step_at(place))
        });
        (narrowed.unwrap().suspects, steps)
    }

    fn slower_from(culprit: usize, place: usize) -> Step {
        if place < culprit {
            Step::Fine
        } else {
            Step::Slower
        }
    }

    #[test]
    fn each_of_64_commits_is_found_in_six_steps() {
        for culprit in 0..64 {
            assert_eq!(
                search(64, |place| slower_from(culprit, place)),
                (culprit..=culprit, 6)
            );
        }
    }

    #[test]
    fn broken_commits_widen_the_range_only_beside_the_culprit() {
        for culprit in (0..20).filter(|culprit| !(8..12).contains(culprit)) {
            let step_at = |place| {
                if (8..12).contains(&place) {
                    Step::Unusable
                } else {
                    slower_from(culprit, place)
                }
            };
            assert_eq!(
                search(20, step_at).0,
                if culprit == 12 {
                    8..=12
                } else {
                    culprit..=culprit
                }
            );
        }
    }

    #[test]
    fn it_gives_up_among_commits_that_are_all_near_the_threshold() {
        assert_eq!(search(64, |_| Step::NearThreshold), (0..=63, 3));
    }
}
