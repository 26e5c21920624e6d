//! Rust types as subjects.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::in_process::answer_each;
use super::replicated::Extension;
use super::{Factory, Halt, Host, Op, Outcome, Reading, Replies, Request, Subject, SubjectError};
use crate::history::{Update, Value};
use crate::interrupt::Watch;
use crate::spec::{Feature, Profile};

/// Any error from the type under test. It fails the schedule in which it happens.
pub type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// A replicated data type that the harness can drive. See [`check`](crate::check).
pub trait Crdt: Serialize + DeserializeOwned + 'static {
    /// What a [`Replicated`](crate::Replicated) adds.
    #[doc(hidden)]
    const EXTENSION: Option<Extension<Self>> = None;

    /// The type's name, which data type it claims to be, and what it can do.
    fn profile() -> Profile;

    /// The empty state of a replica. A type that does not store its id can ignore it.
    fn new(replica: u64) -> Self;

    /// Applies an update that `replica` makes. Returns its delta if the profile has
    /// a kind of delta, such as [`Feature::Delta`], and otherwise `None`.
    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal>;

    /// Takes in another state, or a delta.
    fn merge(&mut self, other: &Self) -> Result<(), Refusal>;

    /// The value that an application would see.
    fn read(&self) -> Value;

    /// Text that is equal exactly when the replicated states are. With it, convergence and the
    /// laws are judged in state as well as in value. [`Self::compact`] must not change it.
    fn state_key(&self) -> Option<String> {
        None
    }

    /// Collects garbage. Called only if the profile has [`Feature::Compact`].
    fn compact(&mut self) {}

    /// Under [`Feature::StableCompact`], a name for the update that `replica` has just made, such as
    /// its count.
    fn update_mark(&self, _replica: u64) -> Result<Value, Refusal> {
        Err(NO_MARK.into())
    }

    /// Under [`Feature::StableCompact`], stands in for [`Self::compact`]. `stable` has the mark of
    /// the last stable update of each maker that has one.
    fn compact_stable(&mut self, _stable: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
        self.compact();
        Ok(())
    }

    /// Under [`Feature::JoinDeltas`], one delta for those of consecutive updates of this replica.
    /// The default merges them into the first.
    fn join_deltas(&self, deltas: Vec<Self>) -> Result<Self, Refusal> {
        let mut deltas = deltas.into_iter();
        let mut joined = deltas.next().ok_or("there is no delta to join")?;
        deltas.try_for_each(|delta| joined.merge(&delta))?;
        Ok(joined)
    }

    /// The state as it is sent and stored: JSON, unless you ship another format.
    fn encode(&self) -> Result<String, Refusal> {
        Ok(serde_json::to_string(self)?)
    }

    /// The inverse of [`Self::encode`].
    fn decode(text: &str) -> Result<Self, Refusal> {
        Ok(serde_json::from_str(text)?)
    }
}

pub(super) const NO_MARK: &str = "the profile has `stable-compact`, but there is no `update_mark`";

type CompactFn<T> = fn(&mut T, &BTreeMap<u64, Value>) -> Result<(), Refusal>;
type UpdateFn<T> = fn(&mut T, u64, &Update) -> Result<Option<T>, Refusal>;

/// The methods of a [`Crdt`] that a mutant can replace.
pub struct Behaviour<T> {
    pub update: UpdateFn<T>,
    pub merge: fn(&mut T, &T) -> Result<(), Refusal>,
    pub read: fn(&T) -> Value,
    pub compact: fn(&mut T),
    pub compact_stable: CompactFn<T>,
    pub join_deltas: fn(&T, Vec<T>) -> Result<T, Refusal>,
    pub encode: fn(&T) -> Result<String, Refusal>,
    /// Runs on the decoded state of a replica that restarts.
    pub restart: fn(&mut T, u64),
    pub extension: Option<Extension<T>>,
}

impl<T> Clone for Behaviour<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Behaviour<T> {}

impl<T: Crdt> Behaviour<T> {
    pub const REAL: Self = Self {
        update: T::update,
        merge: T::merge,
        read: T::read,
        compact: T::compact,
        compact_stable: T::compact_stable,
        join_deltas: T::join_deltas,
        encode: T::encode,
        restart: |_, _| {},
        extension: T::EXTENSION,
    };

    /// The type's own profile, and the features that the trait gives to every type.
    pub fn profile() -> Profile {
        T::profile()
            .feature(Feature::Load)
            .feature(Feature::LiveMerge)
    }

    pub fn factory(self) -> Factory {
        Arc::new(move || Box::new(self))
    }
}

impl<T: Crdt> Subject for Behaviour<T> {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        Ok(Box::new(Objects::new(*self)))
    }
}

pub struct Objects<T> {
    behaviour: Behaviour<T>,
    /// By handle, each with the id that it writes under.
    objects: Vec<Option<(u64, T)>>,
    watch: Watch,
}

impl<T: Crdt> Host for Objects<T> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        answer_each(requests, self.watch, |request| {
            self.obey(request.handle, &request.op, replies).map(Ok)
        })
    }
}

impl<T: Crdt> Objects<T> {
    pub fn new(behaviour: Behaviour<T>) -> Self {
        Self {
            behaviour,
            objects: Vec::new(),
            watch: Watch::start(),
        }
    }

    pub fn obey(&mut self, handle: usize, op: &Op, replies: &mut Replies) -> Result<(), Refusal> {
        let Behaviour {
            update,
            merge,
            read,
            compact,
            compact_stable,
            join_deltas,
            encode,
            restart,
            extension,
        } = self.behaviour;
        match *op {
            Op::New(replica) => self.put(handle, replica.0.into(), T::new(replica.0.into())),
            Op::Load(replica, slot) => {
                let mut object = T::decode(&replies.slots[slot])?;
                restart(&mut object, replica.0.into());
                self.put(handle, replica.0.into(), object);
            }
            Op::Update(ref change, slot, mark) => {
                let (replica, object) = self.get(handle)?;
                let (delta, outcome) = match extension {
                    Some(extension) => {
                        (extension.perform)(object, *replica, change)?.replace_delta(None)
                    }
                    None => {
                        let delta = update(object, *replica, change)?.filter(|_| slot.is_some());
                        (delta.as_ref().map(encode).transpose()?, Outcome::done())
                    }
                };
                if let Some(slot) = slot.filter(|_| !outcome.is_declined) {
                    replies.fill(
                        slot,
                        delta
                            .ok_or("the profile promises a delta, but the update returned none")?,
                    );
                }
                if let Some(mark) = mark.filter(|_| !outcome.is_declined) {
                    replies.fill(mark, serde_json::to_string(&object.update_mark(*replica)?)?);
                }
                if outcome.is_declined && !matches!(change, Update::App { .. }) {
                    return Err("only an app may decline an update".into());
                }
                *replies.outcome = Some(outcome);
            }
            Op::Read { with_state } => {
                let object = &self.get(handle)?.1;
                let state = with_state.then(|| object.state_key()).flatten();
                let broken = extension
                    .into_iter()
                    .flat_map(|extension| (extension.broken)(object));
                (replies.on_read)(Reading {
                    broken: broken.map(String::from).collect(),
                    ..Reading::new(read(object), state)
                });
            }
            Op::Save(slot) => replies.fill(slot, encode(&self.get(handle)?.1)?),
            Op::MergeDelta(slot) if let Some(extension) = extension => {
                (extension.merge_delta)(&mut self.get(handle)?.1, &replies.slots[slot])?;
            }
            // As on a real network, each delivery decodes its own copy.
            Op::MergeState(slot) | Op::MergeDelta(slot) => {
                merge(&mut self.get(handle)?.1, &T::decode(&replies.slots[slot])?)?;
            }
            Op::MergeObject(from) => match self.objects.get_disjoint_mut([handle, from]) {
                Ok([Some((_, object)), Some((_, other))]) => merge(object, other)?,
                _ => return Err("a live merge needs two different objects".into()),
            },
            Op::Compact => compact(&mut self.get(handle)?.1),
            Op::CompactStable(ref stable) => {
                let mut marks = BTreeMap::new();
                for &(maker, slot) in stable {
                    marks.insert(maker.0.into(), serde_json::from_str(&replies.slots[slot])?);
                }
                compact_stable(&mut self.get(handle)?.1, &marks)?;
            }
            Op::JoinDeltas(ref parts, slot) => {
                let object = &self.get(handle)?.1;
                let texts = parts.iter().map(|&part| replies.slots[part].as_str());
                let joined = match extension {
                    Some(extension) => (extension.join_deltas)(object, texts.collect())?,
                    None => {
                        let deltas = texts.map(T::decode).collect::<Result<_, _>>()?;
                        encode(&join_deltas(object, deltas)?)?
                    }
                };
                replies.fill(slot, joined);
            }
            Op::Signal(_) => return Err("a type that syncs implements `Peer`".into()),
        }
        Ok(())
    }

    fn put(&mut self, handle: usize, replica: u64, object: T) {
        self.objects
            .resize_with(self.objects.len().max(handle + 1), || None);
        self.objects[handle] = Some((replica, object));
    }

    fn get(&mut self, handle: usize) -> Result<&mut (u64, T), &'static str> {
        let object = self.objects.get_mut(handle).and_then(Option::as_mut);
        object.ok_or("the handle names no object")
    }
}
