//! Rust types as subjects.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Breakdown, Factory, Op, Reading, Request, Script, Subject, SubjectError, Transcript};
use crate::spec::{Feature, Profile, Update, Value};

/// Any error from the type under test. It fails the schedule in which it happens.
pub type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// A replicated data type that the harness can drive. See [`check`](crate::check).
pub trait Crdt: Serialize + DeserializeOwned + 'static {
    /// The type's name, which data type it claims to be, and what it can do.
    fn profile() -> Profile;

    /// The empty state of a replica. A type that does not store its id can ignore it.
    fn new(replica: u64) -> Self;

    /// Applies an update that `replica` makes. Returns its delta if the profile has
    /// [`Feature::Delta`] or [`Feature::CausalDelta`], and otherwise `None`.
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

    /// The state as it is sent and stored: JSON, unless you ship another format.
    fn encode(&self) -> Result<String, Refusal> {
        Ok(serde_json::to_string(self)?)
    }

    /// The inverse of [`Self::encode`].
    fn decode(text: &str) -> Result<Self, Refusal> {
        Ok(serde_json::from_str(text)?)
    }
}

type UpdateFn<T> = fn(&mut T, u64, &Update) -> Result<Option<T>, Refusal>;

/// The methods of a [`Crdt`] that a mutant can replace.
pub struct Behaviour<T> {
    pub update: UpdateFn<T>,
    pub merge: fn(&mut T, &T) -> Result<(), Refusal>,
    pub read: fn(&T) -> Value,
    pub compact: fn(&mut T),
    pub encode: fn(&T) -> Result<String, Refusal>,
    /// Runs on the decoded state of a replica that restarts.
    pub restart: fn(&mut T, u64),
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
        encode: T::encode,
        restart: |_, _| {},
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
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        let mut host = Host::new(*self, script.given.clone());
        let mut request = 0;
        let outcome = catch(|| {
            script
                .requests
                .iter()
                .try_for_each(|next| host.obey(next).map(|()| request += 1))
        });
        let breakdown = outcome.err().map(|cause| Breakdown {
            request,
            hung: false,
            cause,
            stderr: Vec::new(),
        });
        Ok(Transcript {
            readings: host.readings,
            slots: host.slots,
            breakdown,
        })
    }
}

/// The objects that handles name, and what requests have produced.
pub struct Host<T> {
    behaviour: Behaviour<T>,
    /// With the id that each writes under.
    objects: Vec<Option<(u64, T)>>,
    pub readings: Vec<Reading>,
    pub slots: Vec<String>,
}

impl<T: Crdt> Host<T> {
    pub fn new(behaviour: Behaviour<T>, slots: Vec<String>) -> Self {
        Self {
            behaviour,
            objects: Vec::new(),
            readings: Vec::new(),
            slots,
        }
    }

    pub fn replace_slots(&mut self, slots: Vec<String>) {
        self.slots = slots;
    }

    pub fn obey(&mut self, &Request { handle, ref op }: &Request) -> Result<(), Refusal> {
        const NO_OBJECT: &str = "the handle names no object";
        let behaviour = self.behaviour;
        if let Op::New(replica) | Op::Load(replica, _) = *op {
            self.objects
                .resize_with(self.objects.len().max(handle + 1), || None);
            self.objects[handle] = Some((replica.0.into(), T::new(replica.0.into())));
        }
        if let Op::MergeObject(from) = *op {
            let Ok([Some((_, object)), Some((_, other))]) =
                self.objects.get_disjoint_mut([handle, from])
            else {
                return Err("a live merge needs two different objects".into());
            };
            return (behaviour.merge)(object, other);
        }
        let (replica, object) = self
            .objects
            .get_mut(handle)
            .and_then(Option::as_mut)
            .ok_or(NO_OBJECT)?;
        match *op {
            Op::New(_) | Op::MergeObject(_) => {}
            Op::Load(_, slot) => {
                *object = T::decode(&self.slots[slot])?;
                (behaviour.restart)(object, *replica);
            }
            Op::Update {
                ref update,
                keep_delta,
            } => {
                let delta = (behaviour.update)(object, *replica, update)?;
                if keep_delta {
                    let delta = delta
                        .ok_or("the profile promises a delta, but the update returned none")?;
                    self.slots.push((behaviour.encode)(&delta)?);
                }
            }
            Op::Read { with_state } => {
                let state = with_state.then(|| object.state_key()).flatten();
                self.readings.push(Reading {
                    state,
                    ..(behaviour.read)(object).into()
                });
            }
            Op::Save => self.slots.push((behaviour.encode)(object)?),
            // As on a real network, each delivery decodes its own copy.
            Op::MergeState(slot) | Op::MergeDelta(slot) => {
                (behaviour.merge)(object, &T::decode(&self.slots[slot])?)?;
            }
            Op::Compact => (behaviour.compact)(object),
        }
        Ok(())
    }
}

thread_local! {
    /// `Some` while this thread runs a subject, whose panic is a finding and not for stderr.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Turns an error or a panic into its description.
pub fn catch(work: impl FnOnce() -> Result<(), Refusal>) -> Result<(), String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or("no message");
            let place = info
                .location()
                .map(|at| format!(" at {}:{}", at.file(), at.line()));
            let described = format!("{}: {message}", place.unwrap_or_default());
            if PANIC
                .with_borrow_mut(|slot| slot.as_mut().map(|slot| *slot = described))
                .is_none()
            {
                usual(info);
            }
        }));
    });
    PANIC.set(Some(String::new()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let panic = PANIC.take().unwrap_or_default();
    match outcome {
        Ok(result) => result.map_err(|refusal| format!("an error: {refusal}")),
        Err(_) => Err(format!("a panic{panic}")),
    }
}
