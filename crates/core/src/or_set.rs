//! The observed-remove set.
//!
//! Each add gives its element a new tag. A remove buries the tags that it can
//! see, and an element is present while it has a tag with no tombstone. Tags and
//! tombstones only grow, and a merge is the union of each.
//!
//! Shapiro, Preguiça, Baquero and Zawirski, "A comprehensive study of Convergent
//! and Commutative Replicated Data Types" (2011).

use std::borrow::Borrow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::dot::{Dot, DotSet, SavedRun};
use super::json::{Array, Object, json_format};
use super::methods::pure_merge;
use super::tags::Tags;
use super::{Error, ReplicaId, Result, StateKey};

/// A set in which an add wins over a concurrent remove.
///
/// It remembers every add for ever. [`Orswot`](super::Orswot) reads the same and does not.
///
/// ```
/// use crdtkit::crdt::ORSet;
///
/// let mut a = ORSet::new();
/// a.add(1, "x")?;
/// let mut b = a.clone();
///
/// a.remove("x");
/// assert!(!a.merge(&b).contains("x"));
///
/// b.add(2, "x")?; // The remove has not seen this add.
/// assert!(a.merge(&b).contains("x"));
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ORSet<T> {
    /// Every element ever added, with all its tags, dead or alive.
    #[doc(hidden)]
    pub tags: BTreeMap<T, Tags>,
    #[doc(hidden)]
    pub tombstones: DotSet,
    /// Each replica's greatest counter in `tags`, so that an add need not search for it.
    pub(crate) clock: BTreeMap<ReplicaId, u64>,
}

impl<T> Default for ORSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> ORSet<T> {
    /// An empty set.
    pub fn new() -> Self {
        Self {
            tags: BTreeMap::new(),
            tombstones: DotSet::default(),
            clock: BTreeMap::new(),
        }
    }

    /// The elements that are present, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let all = self.tags.iter();
        all.filter_map(|(element, tags)| self.any_alive(tags).then_some(element))
    }

    fn any_alive(&self, tags: &Tags) -> bool {
        tags.outside(&self.tombstones).next().is_some()
    }
}

impl<T: Ord + Clone> ORSet<T> {
    /// Whether `element` is present.
    pub fn contains<Q: Ord + ?Sized>(&self, element: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.tags.get(element).is_some_and(|t| self.any_alive(t))
    }

    /// Adds `element` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::CountersExhausted`].
    pub fn add(&mut self, replica: ReplicaId, element: T) -> Result<Self> {
        // A tombstone can arrive before its tag, and that counter is taken too.
        let tagged = self.clock.get(&replica).copied().unwrap_or(0);
        let tag = Dot::after(replica, tagged.max(self.tombstones.latest(replica)))?;
        let mut delta = Self::new();
        delta.tags.entry(element).or_default().insert(tag);
        delta.clock.insert(replica, tag.counter);
        self.merge_tags(&delta);
        Ok(delta)
    }

    /// Undoes the adds of `element` that this state has seen, and returns the delta.
    pub fn remove<Q: Ord + ?Sized>(&mut self, element: &Q) -> Self
    where
        T: Borrow<Q>,
    {
        let mut delta = Self::new();
        if let Some(tags) = self.tags.get(element) {
            for tag in tags.outside(&self.tombstones) {
                delta.tombstones.insert(tag);
            }
        }
        self.tombstones.merge_from(&delta.tombstones);
        delta
    }

    pure_merge!();

    /// Merges a state or a delta into this one.
    pub fn merge_from(&mut self, other: &Self) {
        self.merge_tags(other);
        self.tombstones.merge_from(&other.tombstones);
    }

    /// The half of a merge that takes in the adds.
    #[doc(hidden)]
    pub fn merge_tags(&mut self, other: &Self) {
        for (element, theirs) in &other.tags {
            match self.tags.get_mut(element) {
                Some(ours) => ours.merge_from(theirs),
                None => _ = self.tags.insert(element.clone(), theirs.clone()),
            }
        }
        for (&replica, &theirs) in &other.clock {
            let ours = self.clock.entry(replica).or_default();
            *ours = theirs.max(*ours);
        }
    }

    /// A key that is equal exactly when the states are.
    pub fn state_key(&self) -> StateKey<T> {
        let mut numbers = self.tombstones.key_numbers();
        for tags in self.tags.values().map(Tags::as_slice) {
            numbers.push(tags.len() as u64);
            numbers.extend(tags.iter().flat_map(|tag| [tag.replica, tag.counter]));
        }
        let values = self.tags.keys().cloned().collect();
        StateKey { numbers, values }
    }

    fn load(Object(saved): Saved<T>) -> Result<Self> {
        let mut tags = BTreeMap::new();
        for (index, (element, its_tags)) in saved.elements.into_iter().enumerate() {
            if its_tags.as_slice().is_empty() {
                return Err(Error::UntaggedElement { index });
            }
            if tags.insert(element, its_tags).is_some() {
                return Err(Error::DuplicateElement { index });
            }
        }
        Ok(Self {
            clock: checked_clock(tags.values())?,
            tombstones: DotSet::load(saved.tombstones)?,
            tags,
        })
    }
}

/// Each replica's greatest counter, provided that every tag is valid and unique.
fn checked_clock<'a>(tags: impl Iterator<Item = &'a Tags>) -> Result<BTreeMap<ReplicaId, u64>> {
    // One word of bits for each 64 counters finds a repeat faster than sorting all tags would.
    let word_of = |tag: &Dot| (tag.replica, tag.counter / 64);
    let mut words = BTreeMap::<_, u64>::new();
    let mut clock = BTreeMap::new();
    for block in tags.flat_map(|t| t.as_slice().chunk_by(|a, b| word_of(a) == word_of(b))) {
        let first = Dot::load(block[0].replica, block[0].counter)?;
        let word = words.entry(word_of(&first)).or_default();
        let latest = clock.entry(first.replica).or_default();
        for tag in block {
            let bit = 1 << (tag.counter % 64);
            if *word & bit != 0 {
                return Err(tag.listed_twice());
            }
            *word |= bit;
            *latest = tag.counter.max(*latest);
        }
    }
    Ok(clock)
}

impl<T: Serialize> ORSet<T> {
    fn save(&self) -> impl Serialize {
        Body {
            elements: Array(|| self.tags.iter()),
            tombstones: &self.tombstones,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Body<E, D> {
    elements: E,
    tombstones: D,
}

type Saved<T> = Object<Body<Vec<(T, Tags)>, Vec<SavedRun>>>;

json_format!("or-set", ORSet<T> where Ord);
