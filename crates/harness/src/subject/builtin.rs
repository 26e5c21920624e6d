//! The core types as subjects, through the same trait that a user's type implements.

use super::{Crdt, Refusal};
use crate::history::{Update, Value};
use crate::spec::{Feature, Kind, Profile};
use crdtkit_core::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Scalar};

fn profile(name: &str, kind: Kind) -> Profile {
    let extreme = if kind.has_field("amount") {
        Feature::LargeAmounts
    } else {
        Feature::Scalars
    };
    Profile::new(name, kind)
        .feature(Feature::Delta)
        .feature(extreme)
}

pub fn scalar(value: &Value) -> Result<Scalar, Refusal> {
    Ok(match value.as_str() {
        Some(text) => text.into(),
        None => serde_json::from_str(&value.to_string())?,
    })
}

impl From<&Scalar> for Value {
    fn from(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::NULL,
            Scalar::Bool(flag) => flag.into(),
            Scalar::Int(integer) => integer.get().into(),
            Scalar::Float(float) => float.get().into(),
            Scalar::String(text) => text.as_str().into(),
        }
    }
}

pub fn unsupported<T>(update: &Update) -> Result<T, Refusal> {
    Err(format!("this type has no such `{}` update", update.action()).into())
}

/// What is the same for every core type. Their JSON is canonical, so it serves as the state key
/// and shows a reader what differs.
macro_rules! lattice {
    ($name:literal, $kind:ident) => {
        lattice!($name, $kind, |this: &mut Self, other| {
            this.merge_from(other);
            Ok(())
        });
    };
    ($name:literal, $kind:ident, $merge:expr) => {
        fn profile() -> Profile {
            profile($name, Kind::$kind)
        }

        fn new(_: u64) -> Self {
            Self::default()
        }

        fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
            $merge(self, other)
        }

        /// They hold no garbage that is safe to drop. With this, they meet the same schedules as the
        /// variants of them that do collect.
        fn compact(&mut self) {}

        fn state_key(&self) -> Option<String> {
            self.to_json().ok()
        }
    };
}

macro_rules! set {
    ($type:ident, $name:literal) => {
        impl Crdt for $type<Scalar> {
            lattice!($name, OrSet);

            fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
                match update {
                    Update::Add { element } => Ok(Some(self.add(replica, scalar(element)?)?)),
                    Update::Remove { element } => Ok(Some(self.remove(&scalar(element)?))),
                    other => unsupported(other),
                }
            }

            fn read(&self) -> Value {
                self.iter().collect()
            }
        }
    };
}
set!(ORSet, "ORSet");
set!(Orswot, "Orswot");

impl Crdt for PNCounter {
    lattice!("PNCounter", PnCounter);

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        match *update {
            Update::Increment { amount } => Ok(Some(self.increment(replica, amount)?)),
            Update::Decrement { amount } => Ok(Some(self.decrement(replica, amount)?)),
            ref other => unsupported(other),
        }
    }

    fn read(&self) -> Value {
        self.value().into()
    }
}

impl Crdt for LWWRegister<Scalar> {
    lattice!("LWWRegister", LwwRegister, |this: &mut Self, other| Ok(
        this.merge_from(other)?
    ));

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let Update::WriteAt { value, timestamp } = update else {
            return unsupported(update);
        };
        Ok(Some(self.write(replica, *timestamp, scalar(value)?)?))
    }

    fn read(&self) -> Value {
        self.value().into()
    }
}

impl Crdt for MVRegister<Scalar> {
    lattice!("MVRegister", MvRegister);

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let Update::Write { value } = update else {
            return unsupported(update);
        };
        Ok(Some(self.write(replica, scalar(value)?)?))
    }

    fn read(&self) -> Value {
        self.iter().collect()
    }
}

impl Crdt for ORMap<String, Scalar> {
    lattice!("ORMap", OrMap);

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        Ok(Some(match update {
            Update::AddUnder { key, element } => {
                self.add(replica, key.clone(), scalar(element)?)?
            }
            Update::RemoveUnder { key, element } => self.remove(key, &scalar(element)?),
            Update::RemoveKey { key } => self.remove_key(key),
            other => return unsupported(other),
        }))
    }

    fn read(&self) -> Value {
        Value::object(
            self.iter()
                .map(|(key, elements)| (key, elements.collect::<Value>())),
        )
    }
}
