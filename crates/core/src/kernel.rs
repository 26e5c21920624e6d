//! The dot kernel under [`Orswot`](super::Orswot), [`MVRegister`](super::MVRegister)
//! and [`ORMap`](super::ORMap).
//!
//! A state is the live entries, each under the dot of the update that made it,
//! and a *context* of every dot ever seen. A dot in the context with no entry
//! was removed, so a remove leaves nothing behind.
//!
//! Almeida, Shoker and Baquero, "Delta State Replicated Data Types" (2018).

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Bound::{Excluded, Unbounded};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::dot::{Dot, DotSet, SavedRun};
use super::index::Index;
use super::json::{Array, Object};
use super::{Error, ReplicaId, Result, StateKey};

/// Values of type `V` under dots, with an index `I` for the type on top.
#[derive(Clone)]
pub struct Kernel<V, I> {
    /// Sorted by dot, so that a merge visits only what the other side has seen.
    /// Change it through `insert` and `discard`, which keep the index in step.
    pub entries: BTreeMap<Dot, V>,
    /// Every dot seen, those of the entries included.
    pub context: DotSet,
    pub index: I,
}

impl<V, I: Default> Default for Kernel<V, I> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            context: DotSet::default(),
            index: I::default(),
        }
    }
}

impl<V: Clone + Eq, I: Index<V>> Kernel<V, I> {
    /// Puts `value` under a new dot, in place of any that the index has for it. Returns the delta.
    pub fn add(&mut self, replica: ReplicaId, value: V) -> Result<Self> {
        let dot = Dot::after(replica, self.context.latest(replica))?;
        let linked = self.index.link(&value, dot).iter().copied();
        let old: SmallVec<[Dot; 2]> = linked.filter(|&other| other != dot).collect();
        self.entries.insert(dot, value.clone());
        self.context.insert(dot);

        let mut delta = self.remove(&old);
        delta.insert(dot, value);
        delta.context.insert(dot);
        Ok(delta)
    }

    /// Removes the entries at `dots`. Returns the delta.
    pub fn remove(&mut self, dots: &[Dot]) -> Self {
        let mut delta = Self::default();
        // Backwards, because the index's lists of dots shrink fastest from the end.
        for &dot in dots.iter().rev() {
            self.discard(dot);
            delta.context.insert(dot);
        }
        delta
    }

    /// An entry survives if both sides have it, or one side has yet to see its dot.
    pub fn merge_from(&mut self, other: &Self) {
        for dot in self.removed_by(other).into_iter().rev() {
            self.discard(dot);
        }
        self.insert_unseen(other);
        self.context.merge_from(&other.context);
    }

    /// Copies the entries of `other` whose dots are new to us, and leaves the context alone.
    fn insert_unseen(&mut self, other: &Self) {
        let mut theirs = other.entries.range(..);
        while let Some((&dot, value)) = theirs.next() {
            match self.context.run_with(dot) {
                Some(seen) => theirs = other.entries.range((Excluded(seen.end()), Unbounded)),
                None => self.insert(dot, value.clone()),
            }
        }
    }

    /// The dots of our entries that `other` has seen and does not hold.
    ///
    /// Values are compared too: if two writers shared an id and so a dot, both
    /// entries go, and the replicas still converge.
    pub fn removed_by(&self, other: &Self) -> Vec<Dot> {
        let mut removed = Vec::new();
        let mut theirs = other.entries.iter().peekable();
        for run in other.context.runs() {
            for (dot, value) in self.entries.range(run.dots()) {
                while theirs.next_if(|&(their_dot, _)| their_dot < dot).is_some() {}
                if theirs.peek() != Some(&(dot, value)) {
                    removed.push(*dot);
                }
            }
        }
        removed
    }

    /// Adds an entry at an unused dot, and leaves the context alone.
    pub fn insert(&mut self, dot: Dot, value: V) {
        self.index.link(&value, dot);
        self.entries.insert(dot, value);
    }

    /// Drops an entry, and leaves the context alone.
    pub fn discard(&mut self, dot: Dot) {
        if let Some(value) = self.entries.remove(&dot) {
            self.index.unlink(&value, dot);
        }
    }

    pub(super) fn state_key(&self) -> StateKey<V> {
        let mut numbers = self.context.key_numbers();
        numbers.extend(self.entries.keys().flat_map(|d| [d.replica, d.counter]));
        let values = self.entries.values().cloned().collect();
        StateKey { numbers, values }
    }

    pub(super) fn load(Object(saved): SavedKernel<V>) -> Result<Self> {
        let mut kernel = Self {
            context: DotSet::load(saved.context)?,
            ..Self::default()
        };
        let mut entries = saved.entries;
        entries.sort_unstable_by_key(|&(replica, counter, _)| (replica, counter));
        let mut previous = None;
        for (replica, counter, value) in entries {
            let dot = Dot::load(replica, counter)?;
            if previous.replace(dot) == Some(dot) {
                return Err(dot.listed_twice());
            }
            if !kernel.context.contains(dot) {
                return Err(Error::DotOutsideContext { replica, counter });
            }
            kernel.insert(dot, value);
        }
        Ok(kernel)
    }
}

impl<V: Serialize, I> Kernel<V, I> {
    pub(super) fn save(&self) -> impl Serialize {
        Body {
            context: &self.context,
            entries: Array(|| {
                let entries = self.entries.iter();
                entries.map(|(dot, value)| (dot.replica, dot.counter, value))
            }),
        }
    }
}

/// The JSON of a kernel, with borrowed parts to write and owned parts to read.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Body<C, E> {
    context: C,
    entries: E,
}

pub(super) type SavedKernel<V> = Object<Body<Vec<SavedRun>, Vec<(ReplicaId, u64, V)>>>;

// The index follows from the entries, so the next four leave it out.

impl<V: PartialEq, I> PartialEq for Kernel<V, I> {
    fn eq(&self, other: &Self) -> bool {
        self.context == other.context && self.entries == other.entries
    }
}

impl<V: Eq, I> Eq for Kernel<V, I> {}

impl<V: Hash, I> Hash for Kernel<V, I> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.context, &self.entries).hash(hasher);
    }
}

impl<V: fmt::Debug, I> fmt::Debug for Kernel<V, I> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("entries", &self.entries)
            .field("context", &self.context)
            .finish_non_exhaustive()
    }
}
