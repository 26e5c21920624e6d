//! The trait that a Rust type implements to be tested.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Behaviour;
use super::written::{Method, note_default};
use crate::history::{Update, Value};
use crate::spec::Profile;

/// Any error from the type under test. It fails the schedule in which it happens.
pub type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// A replicated data type that the harness can drive. See [`check`](crate::check()).
pub trait Crdt: Serialize + DeserializeOwned + 'static {
    /// How the harness calls the type. A [`Replicated`](crate::Replicated) has its own.
    #[doc(hidden)]
    const BEHAVIOUR: Behaviour<Self> = Behaviour::OF_CRDT;

    /// The type's name, which data type it claims to be, and what it can do.
    fn profile() -> Profile;

    /// The empty state of a replica. A type that does not store its id can ignore it.
    fn new(replica: u64) -> Self;

    /// Applies an update that `replica` makes. Returns its delta if the profile has
    /// a kind of delta, such as [`Feature::Delta`](crate::Feature::Delta), and otherwise `None`.
    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal>;

    /// Takes in another state, or a delta.
    fn merge(&mut self, other: &Self) -> Result<(), Refusal>;

    /// The value that an application would see.
    fn read(&self) -> Value;

    /// The same value from a second source, such as a view that is built from change events alone.
    /// Writing this declares the feature `mirror`, and then it must always give one.
    fn mirror(&self) -> Option<Value> {
        note_default::<Self>(Method::Mirror);
        None
    }

    /// Text that is equal exactly when the replicated states are. With it, convergence and the
    /// laws are judged in state as well as in value. [`Self::compact`] must not change it.
    fn state_key(&self) -> Option<String> {
        None
    }

    /// A cursor for the element at `index` of a list or text. Writing this and [`Self::locate`]
    /// declares the feature `cursors`.
    fn cursor(&self, _index: usize) -> Result<Value, Refusal> {
        note_default::<Self>(Method::Cursor);
        Err("the profile has `cursors`, but there is no `cursor`".into())
    }

    /// The index at which a cursor is now. Any replica may have made it.
    fn locate(&self, _cursor: &Value) -> Result<usize, Refusal> {
        note_default::<Self>(Method::Locate);
        Err("the profile has `cursors`, but there is no `locate`".into())
    }

    /// Collects garbage. Writing this declares the feature `compact`.
    fn compact(&mut self) {
        note_default::<Self>(Method::Compact);
    }

    /// Under the feature `stable-compact`, a name for the update that `replica` has just made, such as
    /// its count.
    fn update_mark(&self, _replica: u64) -> Result<Value, Refusal> {
        note_default::<Self>(Method::UpdateMark);
        Err(NO_MARK.into())
    }

    /// Under the feature `stable-compact`, goes beyond [`Self::compact`]. `stable` has the mark of
    /// the last stable update of each maker that has one.
    fn compact_stable(&mut self, _stable: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
        note_default::<Self>(Method::CompactStable);
        self.compact();
        Ok(())
    }

    /// Under the feature `join-deltas`, one delta for those of consecutive updates of this replica.
    /// The default merges them into the first.
    fn join_deltas(&self, deltas: Vec<Self>) -> Result<Self, Refusal> {
        note_default::<Self>(Method::JoinDeltas);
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
