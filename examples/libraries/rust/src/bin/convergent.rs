//! The `ORSet` of the `convergent` crate.

use convergent::{Merge, ORSet};
use library_adapters::{Replica, Result, Update, serve};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU16, Ordering};

/// Elements are held as JSON text, since the set needs them to be hashable.
#[derive(Clone)]
struct Set(ORSet<String>);

thread_local! {
    /// The crate cannot serialize a set, so a saved state is the index of a clone kept here.
    static SAVED: RefCell<Vec<Set>> = const { RefCell::new(Vec::new()) };
}

/// The crate's ids have only 16 bits, so each new set gets the next of those.
static NEXT_NODE: AtomicU16 = AtomicU16::new(0);

impl Replica for Set {
    fn new(_id: u32) -> Self {
        Set(ORSet::new(NEXT_NODE.fetch_add(1, Ordering::Relaxed)))
    }

    fn update(&mut self, update: Update) -> Result<Value> {
        match update.action.as_str() {
            "add" => self.0.insert(update.element.to_string()),
            _ => self.0.remove(&update.element.to_string()),
        }
        Ok(Value::Null)
    }

    fn read(&self) -> Result<Value> {
        let sorted = BTreeSet::from_iter(self.0.values());
        sorted
            .iter()
            .map(|text| Ok(text.parse::<Value>()?))
            .collect()
    }

    fn save(&self) -> Result<Value> {
        SAVED.with_borrow_mut(|saved| {
            saved.push(self.clone());
            Ok(json!(saved.len() - 1))
        })
    }

    fn load(_id: u32, state: Value) -> Result<Self> {
        let index = usize::deserialize(state)?;
        SAVED.with_borrow(|saved| Ok(saved.get(index).ok_or("unknown state")?.clone()))
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        self.0.merge(&other.0);
        Ok(())
    }
}

fn main() -> Result<()> {
    // No `load`: a state does not outlive this process.
    let features = ["live-merge", "scalars"];
    serve::<Set>(json!({"name": "convergent ORSet", "spec": "or-set", "features": features}))
}
