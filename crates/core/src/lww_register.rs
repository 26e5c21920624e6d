//! The last-writer-wins register.
//!
//! Each write has a stamp: a timestamp from the caller, then the writer's id to
//! break ties. The write with the greatest stamp wins.
//!
//! Shapiro, Preguiça, Baquero and Zawirski, "A comprehensive study of Convergent
//! and Commutative Replicated Data Types" (2011).

use std::cmp::Ordering;

use serde::Serialize;

use super::json::json_format;
use super::{Error, ReplicaId, Result, StateKey};

/// A register that keeps the write with the greatest (timestamp, replica).
///
/// ```
/// use crdtkit::crdt::LWWRegister;
///
/// let (mut a, mut b) = (LWWRegister::new(), LWWRegister::new());
/// a.write(1, 100, "first")?;
/// b.write(2, 100, "tied, from a greater id")?;
/// a.merge_from(&b)?;
/// a.write(1, 99, "from a slow clock")?;
/// assert_eq!(a.value(), Some(&"tied, from a greater id"));
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LWWRegister<T> {
    winner: Option<(Stamp, T)>,
}

/// Orders writes: by timestamp, then by replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Stamp {
    timestamp: i64,
    replica: ReplicaId,
}

impl<T> Default for LWWRegister<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> LWWRegister<T> {
    /// A register that was never written.
    pub fn new() -> Self {
        Self { winner: None }
    }

    /// The value of the winning write.
    pub fn value(&self) -> Option<&T> {
        self.winner.as_ref().map(|(_, value)| value)
    }

    /// The timestamp and replica of the winning write. A later timestamp is sure to beat it.
    pub fn stamp(&self) -> Option<(i64, ReplicaId)> {
        let (stamp, _) = self.winner.as_ref()?;
        Some((stamp.timestamp, stamp.replica))
    }
}

impl<T: Eq + Clone> LWWRegister<T> {
    /// Writes `value` on behalf of `replica`, and returns the delta.
    ///
    /// A write with a lower stamp than the one held loses, which is no error.
    ///
    /// # Errors
    ///
    /// [`Error::StampConflict`] if the register holds another value under this very stamp.
    pub fn write(&mut self, replica: ReplicaId, timestamp: i64, value: T) -> Result<Self> {
        let winner = Some((Stamp { timestamp, replica }, value));
        let delta = Self { winner };
        self.merge_from(&delta)?;
        Ok(delta)
    }

    /// The state that has seen all that `self` and `other` have.
    ///
    /// # Errors
    ///
    /// [`Error::StampConflict`] if the two hold different values under one stamp.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        Ok(if self.loses_to(other)? { other } else { self }.clone())
    }

    /// Merges a state or a delta into this one.
    ///
    /// # Errors
    ///
    /// As for [`merge`](Self::merge), and then `self` stays as it was.
    pub fn merge_from(&mut self, other: &Self) -> Result<()> {
        if self.loses_to(other)? {
            self.winner.clone_from(&other.winner);
        }
        Ok(())
    }

    fn loses_to(&self, other: &Self) -> Result<bool> {
        match (self.stamp().cmp(&other.stamp()), self.stamp()) {
            (Ordering::Equal, Some((timestamp, replica))) if self.value() != other.value() => {
                Err(Error::StampConflict { timestamp, replica })
            }
            (order, _) => Ok(order.is_lt()),
        }
    }

    /// A key that is equal exactly when the states are.
    pub fn state_key(&self) -> StateKey<T> {
        let numbers = self.stamp().map_or_else(Vec::new, |(timestamp, replica)| {
            vec![timestamp.cast_unsigned(), replica]
        });
        let values = self.value().into_iter().cloned().collect();
        StateKey { numbers, values }
    }

    fn load(saved: Option<(i64, ReplicaId, T)>) -> Result<Self> {
        let winner = saved.map(|(timestamp, replica, value)| (Stamp { timestamp, replica }, value));
        Ok(Self { winner })
    }
}

impl<T: Serialize> LWWRegister<T> {
    fn save(&self) -> impl Serialize {
        let winner = self.winner.as_ref();
        winner.map(|(stamp, value)| (stamp.timestamp, stamp.replica, value))
    }
}

json_format!("lww-register", LWWRegister<T> where Eq);
