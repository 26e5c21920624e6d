//! Gives the replicas of a schedule the ids that careless code gets wrong.

use crate::history::Replica;
use crate::schedule::Schedule;
use crate::spec::Dice;

/// About half of them leave the ids as they are.
pub const ID_SCHEMES: usize = 13;

/// Where a number gains a digit, or outgrows a type.
const BOUNDARIES: [usize; 9] = [
    1 << 7,
    1 << 8,
    1000,
    1 << 10,
    1 << 15,
    1 << 16,
    1_000_000,
    1 << 24,
    1_000_000_000,
];

impl Schedule {
    /// Spreads replicas that are numbered from 1, keeping their order. Plans count through the
    /// schemes, so that every seed has each.
    pub(super) fn with_ids(self, scheme: usize, dice: &mut Dice) -> Self {
        let count = self.replicas().last().map_or(1, |last| last.0 as usize);
        let (small, last) = (
            *Replica::SCRATCH.start() as usize - 1,
            Replica::LAST.0 as usize,
        );
        let (first, stride) = match scheme % ID_SCHEMES {
            // With their leading zero, r08 and r09 are no octal numbers.
            1 => (8, 1),
            // Ids that share their low digits or bits catch code that keeps only those.
            3 => (
                1 + dice.below(9),
                dice.pick(&[100, 1 << 8, 1 << 16, 1 << 24, 1_000_000]),
            ),
            5 => (last + 1 - count, 1),
            7 => {
                let room = (small / count).max(1);
                (1 + dice.below(room), dice.pick(&[8, 10, 16, 32]).min(room))
            }
            // One id is the start of the next, so that a count written after it can make that one.
            8 => dice.pick(&[(1, 10), (1, 11), (2, 19)]),
            9 => (dice.pick(&BOUNDARIES) - dice.below(count), 1),
            11 => (1 + dice.below(last / 2), 1 + dice.below(last / 2 / count)),
            _ => return self,
        };
        let id = |index: usize| Replica::numbered(first as i64 + stride as i64 * index as i64);
        match (0..count).map(id).collect::<Option<Vec<_>>>() {
            Some(ids) => self.renamed(|old| ids.get(old.index()).copied().unwrap_or(old)),
            None => self,
        }
    }
}
