//! An add-wins set that takes ordered and joined deltas, is read in a gap, and drops a remove once
//! that is stable.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crdtkit_core::Scalar;
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::{Feature, Kind, Profile};
use crdtkit_harness::subject::builtin::{scalar, unsupported};
use crdtkit_harness::subject::{Crdt, Refusal};

/// A maker, and the count of its updates.
pub type Dot = (u64, u64);

/// A state, or a delta.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StableSet {
    /// Each maker's deltas come in order, so a count tells which have been seen.
    clock: BTreeMap<u64, u64>,
    adds: BTreeSet<(Dot, Scalar)>,
    /// A remove, and one add that it cancels.
    pub tombstones: BTreeSet<(Dot, Dot)>,
}

impl StableSet {
    pub fn has_seen(&self, (maker, count): Dot) -> bool {
        self.clock.get(&maker) >= Some(&count)
    }

    /// Every state that is merged from now on has seen these removes, so it lacks their adds.
    pub fn collect(&mut self, last_stable: impl Fn(u64) -> Option<i128>) {
        (self.tombstones).retain(|&((maker, count), _)| last_stable(maker) < Some(count.into()));
    }
}

impl Crdt for StableSet {
    fn profile() -> Profile {
        Profile::new("StableSet", Kind::OrSet)
            .feature(Feature::OrderedDelta)
            .feature(Feature::JoinDeltas)
            .feature(Feature::ReadInGap)
            .feature(Feature::WholeUpdates)
            .feature(Feature::StableCompact)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let dot = (
            replica,
            self.clock.get(&replica).map_or(1, |count| count + 1),
        );
        let mut delta = Self {
            clock: [dot].into(),
            ..Self::default()
        };
        match update {
            Update::Add { element } => _ = delta.adds.insert((dot, scalar(element)?)),
            Update::Remove { element } => {
                let element = scalar(element)?;
                let held = self.adds.iter().filter(|(_, held)| *held == element);
                delta.tombstones = held.map(|&(add, _)| (dot, add)).collect();
            }
            other => return unsupported(other),
        }
        self.merge(&delta)?;
        Ok(Some(delta))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        for (&maker, &count) in &other.clock {
            let known = self.clock.entry(maker).or_default();
            *known = count.max(*known);
        }
        self.tombstones.extend(&other.tombstones);
        self.adds.extend(other.adds.iter().cloned());
        let cancelled: BTreeSet<_> = self.tombstones.iter().map(|&(_, add)| add).collect();
        self.adds.retain(|(add, _)| !cancelled.contains(add));
        Ok(())
    }

    fn read(&self) -> Value {
        let elements: BTreeSet<_> = self.adds.iter().map(|(_, element)| element).collect();
        elements.into_iter().collect()
    }

    fn update_mark(&self, replica: u64) -> Result<Value, Refusal> {
        Ok(self.clock.get(&replica).copied().unwrap_or(0).into())
    }

    fn compact_stable(&mut self, stable: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
        self.collect(|maker| stable.get(&maker)?.as_integer());
        Ok(())
    }
}
