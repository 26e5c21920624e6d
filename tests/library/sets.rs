//! A sound and a faulty type for each of the timed and the remove-wins collections.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::{Crdt, Feature, Gate, Kind, Profile, Refusal, Update, Value};
use serde::{Deserialize, Serialize};

/// Under each name, a timestamp and what was left there.
#[derive(Default, Serialize, Deserialize)]
struct Timed<const IS_MAP: bool, const IS_SOUND: bool>(BTreeMap<String, (i64, Option<Value>)>);

impl<const IS_MAP: bool, const IS_SOUND: bool> Timed<IS_MAP, IS_SOUND> {
    /// The faulty one lets a removal win a tie only if it arrives last.
    fn take(&mut self, name: String, new: (i64, Option<Value>)) {
        let held = self.0.entry(name).or_default();
        if new > *held || (!IS_SOUND && new.0 == held.0 && new.1.is_none()) {
            *held = new;
        }
    }
}

impl<const IS_MAP: bool, const IS_SOUND: bool> Crdt for Timed<IS_MAP, IS_SOUND> {
    fn profile() -> Profile {
        let kind = if IS_MAP { Kind::LwwMap } else { Kind::LwwSet };
        Profile::new(if IS_SOUND { "Timed" } else { "LateRemoval" }, kind).feature(Feature::Scalars)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let (name, timestamp, left) = match update.clone() {
            Update::AddAt { element, timestamp } => {
                (element.to_string(), timestamp, Some(true.into()))
            }
            Update::RemoveAt { element, timestamp } => (element.to_string(), timestamp, None),
            Update::PutAt {
                key,
                value,
                timestamp,
            } => (key, timestamp, Some(value)),
            Update::DeleteAt { key, timestamp } => (key, timestamp, None),
            _ => return Err("no such update".into()),
        };
        self.take(name, (timestamp, left));
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        (other.0.clone().into_iter()).for_each(|(name, new)| self.take(name, new));
        Ok(())
    }

    fn read(&self) -> Value {
        let present = (self.0.iter()).filter_map(|(name, (_, left))| Some((name, left.as_ref()?)));
        if IS_MAP {
            Value::object(present)
        } else {
            present
                .map(|(name, _)| serde_json::from_str::<Value>(name).unwrap())
                .collect()
        }
    }
}

/// A replica, and how many updates it knew of.
type Tag = (u64, usize);

/// Each remove has a tag, and each add lists the removes that it has seen.
#[derive(Default, Serialize, Deserialize)]
struct RemoveWins<const DESIGN: u8> {
    adds: BTreeSet<(Value, BTreeSet<Tag>)>,
    removes: BTreeSet<(Value, Tag)>,
}

const ONE_ADD_SEES_ALL: u8 = 0;
const EACH_IS_SEEN: u8 = 1;
const ANY_IS_SEEN: u8 = 2;

impl<const DESIGN: u8> RemoveWins<DESIGN> {
    fn removes_of(&self, element: &Value) -> BTreeSet<Tag> {
        let own = self.removes.iter().filter(|(other, _)| other == element);
        own.map(|&(_, tag)| tag).collect()
    }

    fn has(&self, element: &Value) -> bool {
        let removes = self.removes_of(element);
        let adds = self.adds.iter().filter(|(other, _)| other == element);
        let mut sights = adds.map(|(_, seen)| seen);
        match DESIGN {
            ONE_ADD_SEES_ALL => sights.any(|seen| *seen == removes),
            EACH_IS_SEEN => sights.flatten().copied().collect::<BTreeSet<_>>() == removes,
            _ => removes.is_empty() || sights.any(|seen| !seen.is_empty()),
        }
    }
}

impl<const DESIGN: u8> Crdt for RemoveWins<DESIGN> {
    fn profile() -> Profile {
        Profile::new(&format!("RemoveWins{DESIGN}"), Kind::RemoveWinsSet)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        match update.clone() {
            Update::Add { element } => self
                .adds
                .insert((element.clone(), self.removes_of(&element))),
            Update::Remove { element } => self
                .removes
                .insert((element, (replica, self.removes.len()))),
            _ => return Err("no such update".into()),
        };
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.adds.extend(other.adds.iter().cloned());
        self.removes.extend(other.removes.iter().cloned());
        Ok(())
    }

    fn read(&self) -> Value {
        let added: BTreeSet<_> = self.adds.iter().map(|(element, _)| element).collect();
        added
            .into_iter()
            .filter(|element| self.has(element))
            .collect()
    }
}

#[derive(Default, Serialize, Deserialize)]
struct TwoPhase<const DESIGN: u8> {
    added: BTreeSet<Value>,
    removed: BTreeSet<Value>,
}

const ANY_REMOVE_COUNTS: u8 = 0;
const ONLY_OF_THE_PRESENT: u8 = 1;
const ADD_REVIVES: u8 = 2;

impl<const DESIGN: u8> Crdt for TwoPhase<DESIGN> {
    fn profile() -> Profile {
        Profile::new(&format!("TwoPhase{DESIGN}"), Kind::TwoPhaseSet)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, _: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let element = update.field("element").ok_or("no such update")?;
        if update.action() == "add" {
            self.removed
                .retain(|other| DESIGN != ADD_REVIVES || *other != element);
            self.added.insert(element);
        } else if DESIGN != ONLY_OF_THE_PRESENT || self.added.contains(&element) {
            self.removed.insert(element);
        }
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.added.extend(other.added.iter().cloned());
        self.removed.extend(other.removed.iter().cloned());
        Ok(())
    }

    fn read(&self) -> Value {
        self.added.difference(&self.removed).collect()
    }
}

fn gate<T: Crdt>() -> Gate {
    Gate::of::<T>().seeds(0..3).no_regressions()
}

#[test]
fn a_tie_may_go_either_way_but_not_by_arrival() {
    gate::<Timed<false, true>>()
        .mutant::<Timed<false, false>>()
        .check();
    gate::<Timed<true, true>>()
        .mutant::<Timed<true, false>>()
        .check();
}

#[test]
fn both_designs_of_a_remove_wins_set_pass() {
    gate::<RemoveWins<ONE_ADD_SEES_ALL>>().check();
    gate::<RemoveWins<EACH_IS_SEEN>>()
        .mutant::<RemoveWins<ANY_IS_SEEN>>()
        .check();
}

#[test]
fn both_designs_of_a_two_phase_set_pass() {
    gate::<TwoPhase<ANY_REMOVE_COUNTS>>()
        .mutant::<TwoPhase<ADD_REVIVES>>()
        .check();
    gate::<TwoPhase<ONLY_OF_THE_PRESENT>>().check();
}

#[derive(Serialize, Deserialize)]
struct Page<const IS_SOUND: bool> {
    tags: Timed<false, IS_SOUND>,
    fields: Timed<true, true>,
    guests: RemoveWins<EACH_IS_SEEN>,
    tickets: TwoPhase<ONLY_OF_THE_PRESENT>,
}
type SoundPage = Page<true>;
type FaultyPage = Page<false>;
crdtkit::document!(SoundPage { tags: Timed<false, true>, fields: Timed<true, true>, guests: RemoveWins<EACH_IS_SEEN>, tickets: TwoPhase<ONLY_OF_THE_PRESENT> });
crdtkit::document!(FaultyPage { tags: Timed<false, false>, fields: Timed<true, true>, guests: RemoveWins<EACH_IS_SEEN>, tickets: TwoPhase<ONLY_OF_THE_PRESENT> });

#[test]
fn each_may_be_a_leaf_of_a_document() {
    gate::<SoundPage>().mutant::<FaultyPage>().check();
}
