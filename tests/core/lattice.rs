//! One face on all six types, so that each law is written once.

use std::fmt::Debug;
use std::hash::Hash;

use crdtkit::crdt::{Error, LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, ReplicaId};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Raw material that each type turns into one of its updates.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// Below 5.
    pub kind: u8,
    /// Below 4.
    pub item: u8,
}

pub trait Lattice: Clone + Debug + Default + Eq + Hash + Serialize + DeserializeOwned {
    /// Returns the delta. `serial` rises with every call.
    fn update(&mut self, replica: ReplicaId, serial: i64, update: Update) -> Self;
    fn join(&self, other: &Self) -> Self;
    fn join_in_place(&mut self, other: &Self);
    fn key(&self) -> impl Eq + Debug;
    /// What a user sees. Equality skips the lookup indexes, and this does not.
    fn read(&self) -> String;
    fn save(&self) -> String;
    fn load(json: &str) -> Result<Self, Error>;
}

/// The methods that differ only in whether a merge can fail.
macro_rules! shared_methods {
    ($($unwrap:ident)?) => {
        fn join(&self, other: &Self) -> Self {
            self.merge(other)$(.$unwrap())?
        }
        fn join_in_place(&mut self, other: &Self) {
            self.merge_from(other)$(.$unwrap())?;
        }
        fn key(&self) -> impl Eq + Debug {
            self.state_key()
        }
        fn save(&self) -> String {
            self.to_json().unwrap()
        }
        fn load(json: &str) -> Result<Self, Error> {
            Self::from_json(json)
        }
    };
}

macro_rules! set_lattice {
    ($set:ident) => {
        impl Lattice for $set<u8> {
            shared_methods!();

            fn update(&mut self, replica: ReplicaId, _: i64, update: Update) -> Self {
                match update.kind {
                    0..3 => self.add(replica, update.item).unwrap(),
                    _ => self.remove(&update.item),
                }
            }

            fn read(&self) -> String {
                let contained = (0..=u8::MAX).filter(|item| self.contains(item));
                assert!(self.iter().copied().eq(contained));
                format!("{:?}", Vec::from_iter(self.iter()))
            }
        }
    };
}
set_lattice!(ORSet);
set_lattice!(Orswot);

impl Lattice for ORMap<u8, u8> {
    shared_methods!();

    fn update(&mut self, replica: ReplicaId, _: i64, update: Update) -> Self {
        let (key, element) = (update.item / 2, update.item % 2);
        match update.kind {
            0..3 => self.add(replica, key, element).unwrap(),
            3 => self.remove(&key, &element),
            _ => self.remove_key(&key),
        }
    }

    fn read(&self) -> String {
        let keys = self.iter().map(|(key, set)| (key, Vec::from_iter(set)));
        format!("{:?}", Vec::from_iter(keys))
    }
}

impl Lattice for PNCounter {
    shared_methods!();

    fn update(&mut self, replica: ReplicaId, _: i64, update: Update) -> Self {
        let amount = [0, 1, 1000, u64::MAX][usize::from(update.item)];
        match update.kind {
            0..3 => self.increment(replica, amount).unwrap(),
            _ => self.decrement(replica, amount).unwrap(),
        }
    }

    fn read(&self) -> String {
        self.value().to_string()
    }
}

impl Lattice for LWWRegister<u8> {
    shared_methods!(unwrap);

    fn update(&mut self, replica: ReplicaId, serial: i64, update: Update) -> Self {
        // Each replica's clock rises, but the clocks are skewed and sometimes tie.
        let timestamp = serial - 2 * replica.cast_signed();
        self.write(replica, timestamp, update.item).unwrap()
    }

    fn read(&self) -> String {
        format!("{:?}", self.value())
    }
}

impl Lattice for MVRegister<u8> {
    shared_methods!();

    fn update(&mut self, replica: ReplicaId, _: i64, update: Update) -> Self {
        self.write(replica, update.item).unwrap()
    }

    fn read(&self) -> String {
        format!("{:?}", Vec::from_iter(self.iter()))
    }
}
