//! Seeded choices that are the same on every machine and with every release of `rand`.
//!
//! `rand` may change its range sampling and shuffling in any minor release, so only the raw
//! output of a named generator is used.

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub struct Dice(Pcg64Mcg);

impl Dice {
    /// Each `stream` of a seed is unrelated to the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut parent = Pcg64Mcg::seed_from_u64(seed);
        parent.advance(stream.into());
        Self(Pcg64Mcg::seed_from_u64(parent.next_u64()))
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: u64, high: u64) -> u64 {
        let span = u128::from(high - low) + 1;
        low + ((u128::from(self.0.next_u64()) * span) >> 64) as u64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.between(0, bound as u64 - 1) as usize
    }

    pub fn percent(&mut self, chance: u64) -> bool {
        self.between(0, 99) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// An index, as likely as its weight. Some weight must be above zero.
    pub fn weighted(&mut self, weights: impl Iterator<Item = u64> + Clone) -> usize {
        let roll = self.between(1, weights.clone().sum());
        let mut total = 0;
        weights
            .take_while(|weight| {
                total += weight;
                total < roll
            })
            .count()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
