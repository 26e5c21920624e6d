//! One state of the search, and what tells it from another.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::knowledge::{Counts, Knowledge, join};
use crate::memo::Saved;
use crate::pasts::Past;

/// A replica, or a snapshot of one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ReplicaState {
    pub saved: Saved,
    pub seen: Knowledge,
}

#[derive(Clone, Default)]
pub struct State {
    /// The replicas, then the held snapshot if there is one.
    pub locals: SmallVec<[ReplicaState; 4]>,
    pub past: Past,
    pub is_wrong: bool,
    /// How many of the merges were of deltas, and how many restarts there were.
    pub deltas: u8,
    pub restarts: u8,
    /// The rest is no part of a state's identity. `names` follows from the past. The search meets
    /// a state first by its shortest way, which has the fewest merges and so the most left.
    pub merges: u8,
    pub names: [u8; 2],
}

impl State {
    fn identity(&self) -> (&[ReplicaState], Past, bool, u8, u8) {
        (
            &self.locals,
            self.past,
            self.is_wrong,
            self.deltas,
            self.restarts,
        )
    }

    /// Every update made so far.
    pub fn everything(&self) -> Counts {
        let seen = self.locals.iter().map(|local| local.seen.implied);
        seen.fold(Counts::default(), join)
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for State {}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}
