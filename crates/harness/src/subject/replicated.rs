//! Rust types that need more than [`Crdt`] can say.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::native::NO_MARK;
use super::{Crdt, Refusal};
use crate::history::{Update, Value};
use crate::spec::Profile;

/// As [`Crdt`], for a type that is an app, or whose deltas have a type of their own. Implement one
/// or the other: [`check`](crate::check), [`Gate`](crate::Gate) and [`serve`](crate::serve) take both.
pub trait Replicated: Serialize + DeserializeOwned + 'static {
    /// What an update sends to other replicas, or `()` if only whole states travel.
    type Delta: Serialize + DeserializeOwned;

    /// The type's name, which data type it claims to be, and what it can do.
    fn profile() -> Profile;

    /// The first state of a replica.
    fn new(replica: u64) -> Self;

    /// Makes an update as `replica`, or declines it.
    fn update(&mut self, replica: u64, update: &Update) -> Result<Outcome<Self::Delta>, Refusal>;

    /// Takes in another state.
    fn merge(&mut self, other: &Self) -> Result<(), Refusal>;

    /// The value that a user would see.
    fn read(&self) -> Value;

    /// Takes in a delta. Called only if the profile has a kind of delta.
    fn merge_delta(&mut self, _delta: Self::Delta) -> Result<(), Refusal> {
        Err("the profile promises deltas, but there is no `merge_delta`".into())
    }

    /// The names of the profile's invariants that this object breaks now.
    fn broken(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// As [`Crdt::compact`].
    fn compact(&mut self) {}

    /// As [`Crdt::update_mark`].
    fn update_mark(&self, _replica: u64) -> Result<Value, Refusal> {
        Err(NO_MARK.into())
    }

    /// As [`Crdt::compact_stable`].
    fn compact_stable(&mut self, _stable: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
        Replicated::compact(self);
        Ok(())
    }

    /// As [`Crdt::join_deltas`], with no default.
    fn join_deltas(&self, _deltas: Vec<Self::Delta>) -> Result<Self::Delta, Refusal> {
        Err("the profile has `join-deltas`, but there is no `join_deltas`".into())
    }
}

/// What came of an update.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome<Delta = ()> {
    #[doc(hidden)]
    pub is_declined: bool,
    #[doc(hidden)]
    pub delta: Option<Delta>,
    #[doc(hidden)]
    pub did: Option<String>,
    /// `None` only from an adapter that left them out.
    #[doc(hidden)]
    pub effects: Option<Vec<Value>>,
}

impl<Delta> Outcome<Delta> {
    /// The update was made.
    pub fn done() -> Self {
        Self {
            is_declined: false,
            delta: None,
            did: None,
            effects: Some(Vec::new()),
        }
    }

    /// Nothing happened, as when there is no card to vote for. Only an app may say so.
    pub fn declined() -> Self {
        Self {
            is_declined: true,
            ..Self::done()
        }
    }

    /// With the update's delta.
    pub fn delta(self, delta: Delta) -> Self {
        Self {
            delta: Some(delta),
            ..self
        }
    }

    /// With a line for stories.
    pub fn did(self, line: impl Into<String>) -> Self {
        Self {
            did: Some(line.into()),
            ..self
        }
    }

    /// With one more thing that the user meant to happen, at this path of the document.
    pub fn effect(mut self, path: &[&str], update: Update) -> Self {
        self.effects
            .get_or_insert_default()
            .push(Value::object(update.at(path).fields()));
        self
    }

    #[doc(hidden)]
    pub fn replace_delta<Other>(self, other: Option<Other>) -> (Option<Delta>, Outcome<Other>) {
        let Self {
            is_declined,
            delta,
            did,
            effects,
        } = self;
        (
            delta,
            Outcome {
                is_declined,
                delta: other,
                did,
                effects,
            },
        )
    }
}

type Perform<T> = fn(&mut T, u64, &Update) -> Result<Outcome<String>, Refusal>;

/// The methods that only a [`Replicated`] has, with deltas as text.
#[doc(hidden)]
pub struct Extension<T> {
    pub perform: Perform<T>,
    pub merge_delta: fn(&mut T, &str) -> Result<(), Refusal>,
    pub join_deltas: fn(&T, Vec<&str>) -> Result<String, Refusal>,
    pub broken: fn(&T) -> Vec<&'static str>,
}

impl<T> Clone for Extension<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Extension<T> {}

impl<T: Replicated> Extension<T> {
    #[doc(hidden)]
    pub const REAL: Self = Self {
        perform: |object, replica, update| {
            let outcome = Replicated::update(object, replica, update)?;
            let text = outcome
                .delta
                .as_ref()
                .map(serde_json::to_string)
                .transpose()?;
            Ok(outcome.replace_delta(text).1)
        },
        merge_delta: |object, text| object.merge_delta(serde_json::from_str(text)?),
        join_deltas: |object, texts| {
            let deltas = texts.into_iter().map(serde_json::from_str);
            let joined = Replicated::join_deltas(object, deltas.collect::<Result<_, _>>()?)?;
            Ok(serde_json::to_string(&joined)?)
        },
        broken: T::broken,
    };
}

impl<T: Replicated> Crdt for T {
    const EXTENSION: Option<Extension<Self>> = Some(Extension::REAL);

    fn profile() -> Profile {
        <T as Replicated>::profile()
    }

    fn new(replica: u64) -> Self {
        Replicated::new(replica)
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        Replicated::update(self, replica, update).map(|_| None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        Replicated::merge(self, other)
    }

    fn read(&self) -> Value {
        Replicated::read(self)
    }

    fn compact(&mut self) {
        Replicated::compact(self);
    }

    fn update_mark(&self, replica: u64) -> Result<Value, Refusal> {
        Replicated::update_mark(self, replica)
    }

    fn compact_stable(&mut self, stable: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
        Replicated::compact_stable(self, stable)
    }
}

/// Implements [`Crdt`] for a struct of `Crdt`s, as a document with a field for each.
///
/// ```
/// use crdtkit::crdt::{ORSet, PNCounter, Scalar};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Post {
///     tags: ORSet<Scalar>,
///     likes: PNCounter,
/// }
/// crdtkit::document!(Post { tags: ORSet<Scalar>, likes: PNCounter });
///
/// crdtkit::Gate::of::<Post>().seeds(0..4).check();
/// ```
///
/// A field may be a document itself. The struct merges field by field, and sends whole states.
#[macro_export]
macro_rules! document {
    ($name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        impl $crate::Crdt for $name {
            fn profile() -> $crate::Profile {
                $crate::Profile::of_fields(stringify!($name), [$((stringify!($field), <$type as $crate::Crdt>::profile())),+])
            }

            fn new(replica: u64) -> Self {
                Self { $($field: $crate::Crdt::new(replica)),+ }
            }

            fn update(&mut self, replica: u64, update: &$crate::Update) -> ::std::result::Result<::std::option::Option<Self>, $crate::Refusal> {
                $(if let ::std::option::Option::Some(update) = update.within::<$type>(stringify!($field)) {
                    return $crate::Crdt::update(&mut self.$field, replica, &update).map(|_| ::std::option::Option::None);
                })+
                ::std::result::Result::Err("the update names no field".into())
            }

            fn merge(&mut self, other: &Self) -> ::std::result::Result<(), $crate::Refusal> {
                $($crate::Crdt::merge(&mut self.$field, &other.$field)?;)+
                ::std::result::Result::Ok(())
            }

            fn read(&self) -> $crate::Value {
                $crate::Value::object([$((stringify!($field), $crate::Crdt::read(&self.$field))),+])
            }

            fn compact(&mut self) {
                $($crate::Crdt::compact(&mut self.$field);)+
            }
        }
    };
}

impl Update {
    /// For [`document!`]: the update that the field of this name and type gets, if it is for that.
    #[doc(hidden)]
    pub fn within<T: Crdt>(&self, field: &str) -> Option<Self> {
        let Self::At { path, update } = self else {
            return None;
        };
        let rest = path.strip_prefix(&[field.to_owned()])?;
        let is_leaf = rest.is_empty()
            && !(matches!(update.action(), "create" | "delete")
                && T::profile().kind == crate::Kind::Document);
        Some(if is_leaf {
            (**update).clone()
        } else {
            Self::At {
                path: rest.into(),
                update: update.clone(),
            }
        })
    }
}
