//! The `ORSet` of the `convergent` crate.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU16, Ordering};

use convergent::{Merge, ORSet};
use crdtkit::{Crdt, Feature, Kind, Profile, Update, Value};
use library_adapters::{Result, unexpected};
use serde::{Deserialize, Serialize};

/// The crate cannot serialize a set, so a saved state is the index of a clone in `SAVED`. It means
/// nothing to another process.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "usize", try_from = "usize")]
struct Set(ORSet<Value>);

thread_local! {
    static SAVED: RefCell<Vec<Set>> = const { RefCell::new(Vec::new()) };
}

impl From<Set> for usize {
    fn from(set: Set) -> Self {
        SAVED.with_borrow_mut(|saved| {
            saved.push(set);
            saved.len() - 1
        })
    }
}

impl TryFrom<usize> for Set {
    type Error = &'static str;

    fn try_from(index: usize) -> std::result::Result<Self, Self::Error> {
        SAVED.with_borrow(|saved| saved.get(index).cloned().ok_or("unknown state"))
    }
}

/// The crate's ids have only 16 bits, so each new set gets the next of those.
static NEXT_NODE: AtomicU16 = AtomicU16::new(0);

impl Crdt for Set {
    fn profile() -> Profile {
        Profile::new("convergent ORSet", Kind::OrSet)
            .feature(Feature::Scalars)
            .feature(Feature::OneProcess)
    }

    fn new(_replica: u64) -> Self {
        Set(ORSet::new(NEXT_NODE.fetch_add(1, Ordering::Relaxed)))
    }

    fn update(&mut self, _replica: u64, update: &Update) -> Result<Option<Self>> {
        match update {
            Update::Add { element } => self.0.insert(element.clone()),
            Update::Remove { element } => self.0.remove(element),
            _ => return Err(unexpected(update)),
        }
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&other.0);
        Ok(())
    }

    fn read(&self) -> Value {
        let mut elements = Vec::from_iter(self.0.values());
        elements.sort();
        elements.into_iter().collect()
    }
}

fn main() -> std::io::Result<()> {
    crdtkit::serve::<Set>()
}
