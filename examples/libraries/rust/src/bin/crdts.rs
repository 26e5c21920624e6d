//! The `crdts` crate. Usage: crdts orswot|pncounter|mvreg|map-orswot|map-mvreg
//!
//! Its types replicate both by states and by operations. An operation is sent as a causal delta.

use crdts::{CmRDT, CvRDT, MVReg, Map, Orswot, PNCounter};
use library_adapters::{Replica, Result, Update, serve};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

type Actor = u32;
/// Elements and values are held as JSON text, since the crate needs them to be hashable.
type Set = Orswot<String, Actor>;
type Register = MVReg<String, Actor>;

/// What differs from one of the crate's types to the next.
trait Type: CvRDT + CmRDT<Op: Wire> + Wire + Default + Clone {
    fn op(&self, actor: Actor, update: Update) -> Self::Op;
    fn value(&self) -> Result<Value>;
}

impl Type for Set {
    fn op(&self, actor: Actor, update: Update) -> Self::Op {
        let element = update.element.to_string();
        match update.action.as_str() {
            "add" => self.add(element, self.read_ctx().derive_add_ctx(actor)),
            _ => self.rm(element.clone(), self.contains(&element).derive_rm_ctx()),
        }
    }

    fn value(&self) -> Result<Value> {
        sorted_array(self.read().val)
    }
}

impl Type for PNCounter<Actor> {
    fn op(&self, actor: Actor, update: Update) -> Self::Op {
        match update.action.as_str() {
            "increment" => self.inc_many(actor, update.amount),
            _ => self.dec_many(actor, update.amount),
        }
    }

    fn value(&self) -> Result<Value> {
        Ok(i64::try_from(self.read())?.into())
    }
}

impl Type for Register {
    fn op(&self, actor: Actor, update: Update) -> Self::Op {
        let context = self.read_ctx().derive_add_ctx(actor);
        self.write(update.value.to_string(), context)
    }

    fn value(&self) -> Result<Value> {
        sorted_array(self.read().val)
    }
}

impl Type for Map<String, Set, Actor> {
    fn op(&self, actor: Actor, update: Update) -> Self::Op {
        let (key, element) = (update.key, update.element.to_string());
        let context = self.read_ctx().derive_add_ctx(actor);
        match update.action.as_str() {
            "add" => self.update(key, context, |set, context| set.add(element, context)),
            "remove" => self.update(key, context, |set, _| {
                set.rm(element.clone(), set.contains(&element).derive_rm_ctx())
            }),
            _ => self.rm(&key, self.get(&key).derive_rm_ctx()),
        }
    }

    fn value(&self) -> Result<Value> {
        object(self.iter().map(|entry| entry.val))
    }
}

impl Type for Map<String, Register, Actor> {
    fn op(&self, actor: Actor, update: Update) -> Self::Op {
        let (key, value) = (update.key, update.serial.to_string());
        let context = self.read_ctx().derive_add_ctx(actor);
        match update.action.as_str() {
            "put" => self.update(key, context, |register, add| register.write(value, add)),
            _ => self.rm(&key, self.get(&key).derive_rm_ctx()),
        }
    }

    fn value(&self) -> Result<Value> {
        object(self.iter().map(|entry| entry.val))
    }
}

/// The crate reads in hash order or order of arrival, and `custom` would count that as a difference.
fn sorted_array(texts: impl IntoIterator<Item = String>) -> Result<Value> {
    let mut texts = Vec::from_iter(texts);
    texts.sort();
    texts
        .iter()
        .map(|text| Ok(text.parse::<Value>()?))
        .collect()
}

fn object<'a, T: Type + 'a>(entries: impl Iterator<Item = (&'a String, &'a T)>) -> Result<Value> {
    entries
        .map(|(key, inner)| Ok((key, inner.value()?)))
        .collect()
}

/// States and operations travel as RON text, because JSON cannot hold the crate's maps that are
/// keyed by clocks. The detour through `serde_value` sorts its hash maps.
trait Wire: Serialize + DeserializeOwned {
    fn encode(&self) -> Result<Value> {
        Ok(ron::to_string(&serde_value::to_value(self)?)?.into())
    }

    fn decode(text: Value) -> Result<Self> {
        let tree: serde_value::Value = ron::from_str(&String::deserialize(text)?)?;
        Ok(tree.deserialize_into()?)
    }
}

impl<T: Serialize + DeserializeOwned> Wire for T {}

#[derive(Clone)]
struct Node<T> {
    actor: Actor,
    crdt: T,
}

impl<T: Type> Replica for Node<T> {
    fn new(actor: Actor) -> Self {
        let crdt = T::default();
        Node { actor, crdt }
    }

    fn update(&mut self, update: Update) -> Result<Value> {
        let op = self.crdt.op(self.actor, update);
        let delta = op.encode()?;
        self.crdt.apply(op);
        Ok(delta)
    }

    fn read(&self) -> Result<Value> {
        self.crdt.value()
    }

    fn save(&self) -> Result<Value> {
        self.crdt.encode()
    }

    fn load(actor: Actor, state: Value) -> Result<Self> {
        T::decode(state).map(|crdt| Node { actor, crdt })
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        self.crdt.merge(other.crdt);
        Ok(())
    }

    fn apply(&mut self, delta: Value) -> Result<()> {
        Wire::decode(delta).map(|op| self.crdt.apply(op))
    }
}

fn main() -> Result<()> {
    let hello = |name: &str, spec: &str, extra: &[&str]| {
        let features = [&["load", "live-merge", "causal-delta"], extra].concat();
        json!({"name": format!("crdts {name}"), "spec": spec, "features": features})
    };
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "orswot" => serve::<Node<Set>>(hello("Orswot", "or-set", &["scalars"])),
        // No `large-amounts`: each actor's total is a u64.
        "pncounter" => serve::<Node<PNCounter<Actor>>>(hello("PNCounter", "pn-counter", &[])),
        "mvreg" => serve::<Node<Register>>(hello("MVReg", "mv-register", &["scalars"])),
        "map-orswot" => {
            serve::<Node<Map<String, Set, Actor>>>(hello("Map of Orswot", "or-map", &["scalars"]))
        }
        "map-mvreg" => {
            let mut hello = hello("Map of MVReg", "custom", &[]);
            hello["updates"] = json!([
                {"action": "put", "key": "a"},
                {"action": "put", "key": "b"},
                {"action": "remove", "key": "a"},
                {"action": "remove", "key": "b"},
            ]);
            serve::<Node<Map<String, Register, Actor>>>(hello)
        }
        _ => Err("usage: crdts orswot|pncounter|mvreg|map-orswot|map-mvreg".into()),
    }
}
