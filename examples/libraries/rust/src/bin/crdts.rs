//! The `crdts` crate. Usage: crdts orswot|pncounter|mvreg|map-orswot|map-mvreg
//!
//! Its types replicate both by states and by operations. An operation is sent as a causal delta.

use crdtkit::{Feature, Kind, Outcome, Profile, Replicated, Update, Value, serve};
use crdts::{CmRDT, CvRDT, MVReg, Map, Orswot, PNCounter};
use library_adapters::{Result, unexpected};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

type Actor = u64;
/// Elements and values are held as JSON text, since a `Value` travels only in JSON.
type Set = Orswot<String, Actor>;
type Register = MVReg<String, Actor>;

/// What differs from one of the crate's types to the next.
trait Type:
    CvRDT
    + CmRDT<Op: Serialize + DeserializeOwned + Clone>
    + Serialize
    + DeserializeOwned
    + Default
    + Clone
    + 'static
{
    fn profile() -> Profile;
    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op>;
    fn value(&self) -> Value;
}

fn add(set: &Set, element: &Value, context: crdts::ctx::AddCtx<Actor>) -> <Set as CmRDT>::Op {
    set.add(element.to_string(), context)
}

fn remove(set: &Set, element: &Value) -> <Set as CmRDT>::Op {
    let element = element.to_string();
    let context = set.contains(&element).derive_rm_ctx();
    set.rm(element, context)
}

impl Type for Set {
    fn profile() -> Profile {
        Profile::new("crdts Orswot", Kind::OrSet).feature(Feature::Scalars)
    }

    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op> {
        match update {
            Update::Add { element } => {
                Ok(add(self, element, self.read_ctx().derive_add_ctx(actor)))
            }
            Update::Remove { element } => Ok(remove(self, element)),
            _ => Err(unexpected(update)),
        }
    }

    fn value(&self) -> Value {
        sorted_array(self.read().val)
    }
}

impl Type for PNCounter<Actor> {
    // No `large-amounts`: each actor's total is a u64.
    fn profile() -> Profile {
        Profile::new("crdts PNCounter", Kind::PnCounter)
    }

    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op> {
        match *update {
            Update::Increment { amount } => Ok(self.inc_many(actor, amount)),
            Update::Decrement { amount } => Ok(self.dec_many(actor, amount)),
            _ => Err(unexpected(update)),
        }
    }

    fn value(&self) -> Value {
        i128::try_from(self.read()).expect("a sum of u64s").into()
    }
}

impl Type for Register {
    fn profile() -> Profile {
        Profile::new("crdts MVReg", Kind::MvRegister).feature(Feature::Scalars)
    }

    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op> {
        let Update::Write { value } = update else {
            return Err(unexpected(update));
        };
        Ok(self.write(value.to_string(), self.read_ctx().derive_add_ctx(actor)))
    }

    fn value(&self) -> Value {
        sorted_array(self.read().val)
    }
}

impl Type for Map<String, Set, Actor> {
    fn profile() -> Profile {
        Profile::new("crdts Map of Orswot", Kind::OrMap).feature(Feature::Scalars)
    }

    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op> {
        let context = self.read_ctx().derive_add_ctx(actor);
        Ok(match update {
            Update::AddUnder { key, element } => {
                self.update(key, context, |set, context| add(set, element, context))
            }
            Update::RemoveUnder { key, element } => {
                self.update(key, context, |set, _| remove(set, element))
            }
            Update::RemoveKey { key } => self.rm(key, self.get(key).derive_rm_ctx()),
            _ => return Err(unexpected(update)),
        })
    }

    fn value(&self) -> Value {
        Value::object(self.iter().map(|entry| (entry.val.0, entry.val.1.value())))
    }
}

impl Type for Map<String, Register, Actor> {
    fn profile() -> Profile {
        let updates = [("put", "a"), ("put", "b"), ("remove", "a"), ("remove", "b")];
        let updates =
            updates.map(|(action, key)| Value::object([("action", action), ("key", key)]));
        let profile = Profile::new("crdts Map of MVReg", Kind::Custom);
        updates.into_iter().fold(profile, Profile::update)
    }

    fn op(&self, actor: Actor, update: &Update) -> Result<Self::Op> {
        let field = |name| update.field(name).ok_or_else(|| unexpected(update));
        let (key, value) = (field("key")?, field("serial")?.to_string());
        let key = key.as_str().ok_or("a key is a string")?.to_owned();
        let context = self.read_ctx().derive_add_ctx(actor);
        Ok(match update.action() {
            "put" => self.update(key, context, |register, add| register.write(value, add)),
            _ => self.rm(&key, self.get(&key).derive_rm_ctx()),
        })
    }

    fn value(&self) -> Value {
        Value::object(self.iter().map(|entry| (entry.val.0, entry.val.1.value())))
    }
}

/// The crate reads in hash order or order of arrival, and `custom` would count that as a difference.
fn sorted_array(texts: impl IntoIterator<Item = String>) -> Value {
    let mut texts = Vec::from_iter(texts);
    texts.sort();
    let parse =
        |text: &String| serde_json::from_str::<Value>(text).expect("it was written as JSON");
    texts.iter().map(parse).collect()
}

/// A state or an operation, which travels as RON text because JSON cannot hold the crate's maps that
/// are keyed by clocks. The detour through `serde_value` sorts its hash maps.
struct Ron<T>(T);

impl<T: Serialize> Serialize for Ron<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let tree = serde_value::to_value(&self.0).map_err(ser::Error::custom)?;
        serializer.serialize_str(&ron::to_string(&tree).map_err(ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Ron<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let tree: serde_value::Value = ron::from_str(&text).map_err(de::Error::custom)?;
        tree.deserialize_into().map(Ron).map_err(de::Error::custom)
    }
}

impl<T: Type> Replicated for Ron<T> {
    type Delta = Ron<T::Op>;

    fn profile() -> Profile {
        T::profile().feature(Feature::CausalDelta)
    }

    fn new(_replica: u64) -> Self {
        Ron(T::default())
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Outcome<Self::Delta>> {
        let delta = self.0.op(replica, update)?;
        self.0.apply(delta.clone());
        Ok(Outcome::done().delta(Ron(delta)))
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(other.0.clone());
        Ok(())
    }

    fn merge_delta(&mut self, delta: Self::Delta) -> Result<()> {
        self.0.apply(delta.0);
        Ok(())
    }

    fn read(&self) -> Value {
        self.0.value()
    }
}

fn main() -> Result<()> {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "orswot" => serve::<Ron<Set>>()?,
        "pncounter" => serve::<Ron<PNCounter<Actor>>>()?,
        "mvreg" => serve::<Ron<Register>>()?,
        "map-orswot" => serve::<Ron<Map<String, Set, Actor>>>()?,
        "map-mvreg" => serve::<Ron<Map<String, Register, Actor>>>()?,
        _ => return Err("usage: crdts orswot|pncounter|mvreg|map-orswot|map-mvreg".into()),
    }
    Ok(())
}
