//! An observed-remove set, to be mutated.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The replica that made it, that replica's count of adds, and the element.
type Add = (u64, u64, String);

#[derive(Default, Serialize, Deserialize)]
pub struct TagSet {
    clock: BTreeMap<u64, u64>,
    adds: BTreeSet<Add>,
}

impl TagSet {
    pub fn add(&mut self, replica: u64, element: &str) {
        self.remove(element);
        let count = self.clock.entry(replica).or_default();
        *count += 1;
        self.adds.insert((replica, *count, element.into()));
    }

    pub fn remove(&mut self, element: &str) {
        self.adds.retain(|add| add.2 != element);
    }

    pub fn elements(&self) -> BTreeSet<&str> {
        self.adds.iter().map(|add| add.2.as_str()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.adds.is_empty()
    }

    pub fn merge(&mut self, other: &Self) {
        let new = other.adds.iter().filter(|add| !self.has_seen(add));
        let kept =
            (self.adds.iter()).filter(|add| other.adds.contains(add) || !other.has_seen(add));
        self.adds = new.chain(kept).cloned().collect();
        for (&replica, &count) in &other.clock {
            let ours = self.clock.entry(replica).or_default();
            *ours = count.max(*ours);
        }
    }

    fn has_seen(&self, (replica, count, _): &Add) -> bool {
        self.clock.get(replica).is_some_and(|seen| count <= seen)
    }
}
