//! The updates that a replica of the search has seen, in few bytes and with any gap.

use std::array::from_fn;

use super::Bounds;
use crdtkit_harness::spec::DeltaOrder;

/// How many updates of each replica.
pub type Counts = [u8; Bounds::MOST_REPLICAS];

/// For each replica, a bit for each of its updates.
type Bits = [u32; Bounds::MOST_REPLICAS];

pub fn join(ours: Counts, theirs: Counts) -> Counts {
    from_fn(|replica| ours[replica].max(theirs[replica]))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Knowledge {
    /// The seen updates and all that they follow.
    pub implied: Counts,
    /// A bit for each of those, maker by maker, which is set if it has not been seen.
    missing: u32,
}

impl Knowledge {
    /// What a delta carries, whose maker had seen `past`.
    pub fn of_delta(maker: usize, past: Counts) -> Self {
        let (mut implied, mut seen) = (past, Bits::default());
        implied[maker] += 1;
        seen[maker] = 1 << past[maker];
        Self::new(implied, seen)
    }

    pub fn has_gap(self) -> bool {
        self.missing != 0
    }

    pub fn join(self, other: Self) -> Self {
        let implied = join(self.implied, other.implied);
        if !self.has_gap() && !other.has_gap() {
            return Self {
                implied,
                missing: 0,
            };
        }
        let (ours, theirs) = (self.seen(), other.seen());
        Self::new(implied, from_fn(|maker| ours[maker] | theirs[maker]))
    }

    /// Whether the delta of `maker`, who had seen `past`, may come now.
    pub fn takes(self, maker: usize, past: Counts, order: DeltaOrder) -> bool {
        let seen = self.seen();
        let has_all_of = |maker: usize| first(past[maker]) & !seen[maker] == 0;
        match order {
            DeltaOrder::Any => true,
            DeltaOrder::Ordered => has_all_of(maker),
            DeltaOrder::Causal => (0..past.len()).all(has_all_of),
        }
    }

    fn new(implied: Counts, seen: Bits) -> Self {
        let push = |missing: u32, (count, seen): (u8, u32)| missing << count | first(count) & !seen;
        let missing = implied.into_iter().zip(seen).rfold(0, push);
        Self { implied, missing }
    }

    fn seen(self) -> Bits {
        let mut missing = self.missing;
        self.implied.map(|count| {
            let seen = first(count) & !missing;
            missing >>= count;
            seen
        })
    }
}

/// The bits of the first so many updates.
fn first(count: u8) -> u32 {
    (1 << count) - 1
}
