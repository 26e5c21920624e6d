//! The dots of one element.

use std::fmt;

use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::dot::{Dot, DotSet};
use super::json::Array;

/// The dots of the adds of one element, sorted. Most elements have one.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags(SmallVec<[Dot; 1]>);

impl Tags {
    pub fn as_slice(&self) -> &[Dot] {
        &self.0
    }

    pub fn insert(&mut self, tag: Dot) {
        if let Err(at) = self.0.binary_search(&tag) {
            self.0.insert(at, tag);
        }
    }

    pub fn remove(&mut self, tag: Dot) {
        if let Ok(at) = self.0.binary_search(&tag) {
            self.0.remove(at);
        }
    }

    /// Set union.
    pub fn merge_from(&mut self, other: &Self) {
        if let [tag] = *other.as_slice() {
            self.insert(tag);
        } else if self != other {
            self.0.extend_from_slice(&other.0);
            // The stable sort finds the two sorted halves and merges them in one pass.
            self.0.sort();
            self.0.dedup();
        }
    }

    /// The tags that are not in `dead`. Skips a whole run of dead tags at a time.
    pub fn outside(&self, dead: &DotSet) -> impl Iterator<Item = Dot> {
        let mut rest = self.as_slice();
        std::iter::from_fn(move || {
            while let Some(run) = dead.run_with(*rest.first()?) {
                rest = &rest[rest.partition_point(|tag| *tag <= run.end())..];
            }
            rest.split_off_first().copied()
        })
    }
}

// The derived clone would copy the dots one at a time.
impl Clone for Tags {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

/// Writes one `[replica, counter, counter, …]` for each replica.
impl Serialize for Tags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let groups = self.0.chunk_by(|a, b| a.replica == b.replica);
        serializer.collect_seq(groups.map(|group| {
            Array(|| {
                let counters = group.iter().map(|tag| tag.counter);
                std::iter::once(group[0].replica).chain(counters)
            })
        }))
    }
}

/// Sorts the tags but does not check them: the set does that for all its elements at once.
impl<'de> Deserialize<'de> for Tags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Groups)
    }
}

/// Holds tags on the stack while they are read, so that most elements allocate once.
type Buffer = SmallVec<[Dot; 64]>;

struct Groups;

impl<'de> Visitor<'de> for Groups {
    type Value = Tags;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of tag groups")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut groups: A) -> Result<Tags, A::Error> {
        let mut tags = Buffer::new();
        while groups.next_element_seed(Group(&mut tags))?.is_some() {}
        tags.sort_unstable();
        Ok(Tags(SmallVec::from_slice(&tags)))
    }
}

/// Reads one replica's tags onto the end of the buffer.
struct Group<'a>(&'a mut Buffer);

impl<'de> DeserializeSeed<'de> for Group<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Group<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a replica id and at least one counter")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<(), A::Error> {
        let Some(replica) = numbers.next_element()? else {
            return Err(de::Error::invalid_length(0, &self));
        };
        let before = self.0.len();
        while let Some(counter) = numbers.next_element()? {
            self.0.push(Dot::new(replica, counter));
        }
        if self.0.len() == before {
            return Err(de::Error::invalid_length(1, &self));
        }
        Ok(())
    }
}
