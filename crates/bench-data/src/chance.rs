//! Seeded choices. Data sets and tasks are pinned, so nothing here may change.

use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256StarStar};

pub(crate) struct Chance(Xoshiro256StarStar);

impl Chance {
    /// A stream of its own for each name, seed and index.
    pub fn new(name: &str, seed: u64, index: u64) -> Self {
        let mix = |state: u64, word: u64| SplitMix64::seed_from_u64(state).next_u64() ^ word;
        // `seed_from_u64` fills the state from SplitMix64.
        Self(Xoshiro256StarStar::seed_from_u64(
            name.bytes().map(u64::from).chain([index]).fold(seed, mix),
        ))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// From 0 to below `end`.
    pub fn below(&mut self, end: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(end)) >> 64) as u64
    }

    pub fn between(&mut self, least: u64, most: u64) -> u64 {
        least + self.below(most - least + 1)
    }

    pub fn percent(&mut self, share: u64) -> bool {
        self.below(100) < share
    }

    /// `None` only if there are none.
    pub fn among<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        items.get(self.below(items.len() as u64) as usize)
    }
}
