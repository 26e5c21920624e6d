//! Gives equal values one small number, from many threads, with no lock on the common path.

use std::hash::{BuildHasher, Hash};
use std::sync::OnceLock;

use hashbrown::DefaultHashBuilder;

/// Every number is below `1 << ID_BITS`.
pub const ID_BITS: u32 = 23;
const FIRST_BITS: u32 = 14;
const TIERS: usize = (ID_BITS - FIRST_BITS) as usize;
/// Slots tried in one tier.
const WINDOW: usize = 4;

/// Hash tables of doubling size whose slots are written once, so a value's place is its number.
/// A value that finds its window in one table taken goes on to the next.
pub struct Interner<T> {
    tiers: [OnceLock<Box<[OnceLock<T>]>>; TIERS],
    hasher: DefaultHashBuilder,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            tiers: Default::default(),
            hasher: DefaultHashBuilder::default(),
        }
    }
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn id(&self, value: &T) -> u32 {
        let hash = self.hasher.hash_one(value) as usize;
        for (tier, bits) in self.tiers.iter().zip(FIRST_BITS..) {
            let size = 1 << bits;
            let slots = tier.get_or_init(|| (0..size).map(|_| OnceLock::new()).collect());
            for probe in 0..WINDOW {
                let at = hash.wrapping_add(probe) & (size - 1);
                if slots[at].get_or_init(|| *value) == value {
                    return (size + at) as u32;
                }
            }
        }
        panic!("too many distinct parts of states for {ID_BITS}-bit numbers");
    }

    pub fn get(&self, id: u32) -> &T {
        let bits = id.ilog2();
        let slots = self.tiers[(bits - FIRST_BITS) as usize].get();
        let value = slots.and_then(|slots| slots[(id - (1 << bits)) as usize].get());
        value.expect("the number came from this interner")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_on_numbers_across_tiers() {
        let interner = Interner::default();
        let intern_all = || (0..100_000u32).map(|n| interner.id(&n)).collect::<Vec<_>>();
        let (ours, theirs) = rayon::join(intern_all, intern_all);
        assert_eq!(ours, theirs);
        assert!(ours.iter().map(|&id| *interner.get(id)).eq(0..100_000));
    }
}
