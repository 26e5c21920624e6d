//! Types that are right unless a few updates meet in one order of very many.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::{Crdt, Feature, Kind, Profile, Refusal, Update, Value};
use serde::{Deserialize, Serialize};

use crate::{fails_with, passes};

/// A replica, and which of its updates, from 1.
type Id = (u64, u64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Operation {
    id: Id,
    key: String,
    value: Option<Value>,
    /// The operations on its key that it overwrites.
    replaces: Vec<Id>,
}

impl Operation {
    fn needs(&self) -> impl Iterator<Item = Id> {
        let own = (self.id.1 > 1).then(|| (self.id.0, self.id.1 - 1));
        self.replaces.iter().copied().chain(own)
    }
}

const SOUND: u8 = 0;
/// As Yjs does: a load notes only the latest update of a writer that its waiting operations need.
const FORGETS_A_WAIT: u8 = 1;
const KEEPS_THREE_RIVALS: u8 = 2;

/// A map of registers that applies operations in causal order. Early ones wait, and are tried again
/// when one that they are known to need has come.
#[derive(Default, Serialize, Deserialize)]
struct Map<const FAULT: u8> {
    log: Vec<Operation>,
    waiting: BTreeSet<Operation>,
    #[serde(skip)]
    applied: BTreeSet<Id>,
    #[serde(skip)]
    awaited: BTreeSet<Id>,
    /// By key, the operations that none has overwritten.
    #[serde(skip)]
    heads: BTreeMap<String, BTreeMap<Id, Option<Value>>>,
}

impl<const FAULT: u8> Map<FAULT> {
    fn apply(&mut self, operation: Operation) {
        let heads = self.heads.entry(operation.key.clone()).or_default();
        heads.retain(|id, _| !operation.replaces.contains(id));
        if FAULT != KEEPS_THREE_RIVALS || heads.len() < 3 {
            heads.insert(operation.id, operation.value.clone());
        }
        self.applied.insert(operation.id);
        self.log.push(operation);
    }

    /// Applies what it can, and returns the rest.
    fn integrate(&mut self, mut batch: Vec<Operation>) -> Vec<Operation> {
        loop {
            let before = self.log.len();
            for operation in std::mem::take(&mut batch) {
                if self.applied.contains(&operation.id) {
                    continue;
                } else if operation.needs().all(|id| self.applied.contains(&id)) {
                    self.apply(operation);
                } else {
                    batch.push(operation);
                }
            }
            if self.log.len() == before || batch.is_empty() {
                return batch;
            }
        }
    }

    fn receive(&mut self, batch: Vec<Operation>, is_load: bool) {
        let rest = self.integrate(batch);
        for operation in &rest {
            let is_overlooked = |id: &Id| {
                let has_later = || {
                    rest.iter()
                        .any(|other| other.id.0 == id.0 && other.id > *id)
                };
                FAULT == FORGETS_A_WAIT && is_load && id.0 < operation.id.0 && has_later()
            };
            let missing = operation.needs().filter(|id| !self.applied.contains(id));
            self.awaited.extend(missing.filter(|id| !is_overlooked(id)));
        }
        self.waiting.extend(rest);
        if !self.awaited.is_disjoint(&self.applied) {
            self.awaited.clear();
            let waiting = std::mem::take(&mut self.waiting);
            self.receive(waiting.into_iter().collect(), false);
        }
    }

    fn operations(&self) -> Vec<Operation> {
        self.log.iter().chain(&self.waiting).cloned().collect()
    }
}

impl<const FAULT: u8> Crdt for Map<FAULT> {
    fn profile() -> Profile {
        Profile::new("Map", Kind::RegisterMap).feature(Feature::Delta)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let (Update::Put { key, .. } | Update::Delete { key }) = update else {
            unreachable!()
        };
        let made = self
            .applied
            .range((replica, 0)..(replica + 1, 0))
            .next_back();
        let heads = self.heads.get(key).into_iter().flat_map(BTreeMap::keys);
        let operation = Operation {
            id: (replica, made.map_or(1, |id| id.1 + 1)),
            key: key.clone(),
            value: update.field("value"),
            replaces: heads.copied().collect(),
        };
        self.apply(operation.clone());
        Ok(Some(Self {
            log: vec![operation],
            ..Self::default()
        }))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.receive(other.operations(), false);
        Ok(())
    }

    fn read(&self) -> Value {
        let heads = self.heads.iter();
        Value::object(heads.filter_map(|(key, heads)| Some((key, heads.values().last()?.clone()?))))
    }

    fn decode(text: &str) -> Result<Self, Refusal> {
        let (saved, mut loaded): (Self, _) = (serde_json::from_str(text)?, Self::default());
        loaded.receive(saved.operations(), true);
        Ok(loaded)
    }
}

#[test]
fn a_restart_in_a_gap_between_two_writers_is_found() {
    passes::<Map<SOUND>>();
    fails_with::<Map<FORGETS_A_WAIT>>("restarts from its saved state");
}

#[test]
fn four_concurrent_updates_of_one_key_are_found() {
    fails_with::<Map<KEEPS_THREE_RIVALS>>("r04");
}

/// Compaction moves the elements to an archive, which a replica that is still blank leaves out of
/// its first merge.
#[derive(Default, Serialize, Deserialize)]
struct Archived {
    recent: BTreeSet<Value>,
    archive: BTreeSet<Value>,
}

impl Crdt for Archived {
    fn profile() -> Profile {
        Profile::new("Archived", Kind::GSet).feature(Feature::Compact)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        self.recent.extend(update.field("element"));
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        if !(self.recent.is_empty() && self.archive.is_empty()) {
            self.archive.extend(other.archive.iter().cloned());
        }
        self.recent.extend(other.recent.iter().cloned());
        Ok(())
    }

    fn read(&self) -> Value {
        self.recent.union(&self.archive).collect()
    }

    fn compact(&mut self) {
        self.archive.append(&mut self.recent);
    }
}

#[test]
fn a_late_joiner_after_compaction_is_found() {
    fails_with::<Archived>("r01 compacts");
}
