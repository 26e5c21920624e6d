//! Faults that show only when one replica falls far behind another. Their stories are too long for
//! the built-in mutants, which each explain themselves in a few steps.

use std::collections::BTreeSet;

use crdtkit::{Crdt, Feature, Gate, Kind, Profile, Refusal, Update, Value};
use serde::{Deserialize, Serialize};

/// A counter and a replica, so that the oldest tags sort first.
type Tag = (u64, u64);

/// An OR-Set that bounds its memory. Compaction keeps only the newest `KEPT` tombstones, and a
/// saved state only `EARLY` of those that came ahead of their add.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Set<const KEPT: usize, const EARLY: usize> {
    live: BTreeSet<(Tag, Value)>,
    added: BTreeSet<Tag>,
    removed: BTreeSet<Tag>,
}

const ALL: usize = usize::MAX;

impl<const KEPT: usize, const EARLY: usize> Crdt for Set<KEPT, EARLY> {
    fn profile() -> Profile {
        let name = match (KEPT, EARLY) {
            (ALL, ALL) => "Set",
            (_, ALL) => "KeepsNewestTombstones",
            _ => "SavesFewEarlyTombstones",
        };
        Profile::new(name, Kind::OrSet)
            .feature(Feature::Delta)
            .feature(Feature::Compact)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let mut delta = Self::default();
        match update {
            Update::Add { element } => {
                let tag = (self.added.last().map_or(1, |last| last.0 + 1), replica);
                delta.added.insert(tag);
                delta.live.insert((tag, element.clone()));
            }
            Update::Remove { element } => {
                let seen = self.live.iter().filter(|(_, held)| held == element);
                delta.removed.extend(seen.map(|(tag, _)| tag));
            }
            _ => unreachable!(),
        }
        self.merge(&delta)?;
        Ok(Some(delta))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.added.extend(&other.added);
        self.removed.extend(&other.removed);
        self.live.extend(other.live.iter().cloned());
        self.live.retain(|(tag, _)| !self.removed.contains(tag));
        Ok(())
    }

    fn read(&self) -> Value {
        let elements: BTreeSet<_> = self.live.iter().map(|(_, element)| element).collect();
        elements.into_iter().collect()
    }

    fn compact(&mut self) {
        while self.removed.len() > KEPT {
            self.removed.pop_first();
        }
    }

    fn encode(&self) -> Result<String, Refusal> {
        let mut saved = self.clone();
        // A delta has no history of its own, and is sent whole.
        if !self.added.is_empty() {
            for tag in self.removed.difference(&self.added).skip(EARLY) {
                saved.removed.remove(tag);
            }
        }
        Ok(serde_json::to_string(&saved)?)
    }
}

#[test]
fn a_set_that_forgets_past_a_bound_is_caught() {
    Gate::of::<Set<ALL, ALL>>()
        .seeds(0..4)
        .mutant::<Set<64, ALL>>()
        .mutant::<Set<ALL, 16>>()
        .check();
}

#[test]
fn a_bound_of_hundreds_is_found_by_its_count() {
    crate::fails_with::<Set<300, ALL>>("removes 301 elements");
    crate::fails_with::<Set<ALL, 300>>(" deltas, from ");
}
