//! The positive-negative counter.
//!
//! Each replica has a total of its increments and a total of its decrements.
//! Totals only grow, so a merge takes the greater of each pair.
//!
//! Shapiro, Preguiça, Baquero and Zawirski, "A comprehensive study of Convergent
//! and Commutative Replicated Data Types" (2011).

use std::collections::BTreeMap;

use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize, Serializer};

use super::json::{Object, json_format};
use super::methods::pure_merge;
use super::{Error, ReplicaId, Result, StateKey};

/// A counter that goes up and down, and is always exact.
///
/// ```
/// use crdtkit::crdt::PNCounter;
///
/// let (mut a, mut b) = (PNCounter::new(), PNCounter::new());
/// a.increment(1, u64::MAX)?;
/// b.increment(2, u64::MAX)?;
/// b.decrement(2, 10)?;
/// assert_eq!(a.merge(&b).value(), 2 * i128::from(u64::MAX) - 10);
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PNCounter {
    #[doc(hidden)]
    pub increments: Totals,
    #[doc(hidden)]
    pub decrements: Totals,
}

impl PNCounter {
    /// The most that one replica may add in all, and the most it may subtract: 2⁹² − 1.
    ///
    /// The limit is on each replica because a merge cannot be refused. It takes
    /// 2³⁵ replicas at the limit, a terabyte of state, to fill an `i128`.
    pub const MAX_TOTAL: u128 = (1 << 92) - 1;

    /// A counter at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// All increments minus all decrements.
    pub fn value(&self) -> i128 {
        self.increments.sum() - self.decrements.sum()
    }

    /// Adds `amount` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::Overflow`] if the replica's increments would pass [`Self::MAX_TOTAL`].
    pub fn increment(&mut self, replica: ReplicaId, amount: u64) -> Result<Self> {
        Ok(Self {
            increments: self.increments.grow(replica, amount)?,
            decrements: Totals::default(),
        })
    }

    /// Subtracts `amount` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::Overflow`] if the replica's decrements would pass [`Self::MAX_TOTAL`].
    pub fn decrement(&mut self, replica: ReplicaId, amount: u64) -> Result<Self> {
        Ok(Self {
            increments: Totals::default(),
            decrements: self.decrements.grow(replica, amount)?,
        })
    }

    pure_merge!();

    /// Merges a state or a delta into this one.
    pub fn merge_from(&mut self, other: &Self) {
        self.increments.merge_from(&other.increments);
        self.decrements.merge_from(&other.decrements);
    }

    /// A key that is equal exactly when the states are.
    pub fn state_key(&self) -> StateKey {
        let mut numbers = vec![self.increments.0.len() as u64];
        for (&replica, &total) in self.increments.0.iter().chain(&self.decrements.0) {
            numbers.extend([replica, (total >> 64) as u64, total as u64]);
        }
        let values = Vec::new();
        StateKey { numbers, values }
    }

    fn save(&self) -> impl Serialize {
        Body {
            increments: &self.increments,
            decrements: &self.decrements,
        }
    }

    fn load(Object(saved): Object<Body<SavedTotals>>) -> Result<Self> {
        Ok(Self {
            increments: Totals::load(saved.increments)?,
            decrements: Totals::load(saved.decrements)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Body<T> {
    increments: T,
    decrements: T,
}

json_format!("pn-counter", PNCounter);

/// A total for each replica. Zeros are left out, so that a state has one form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Totals(pub BTreeMap<ReplicaId, u128>);

/// Totals are saved as strings, because most JSON readers round large numbers.
type SavedTotals = Vec<(ReplicaId, CompactString)>;

impl Totals {
    fn sum(&self) -> i128 {
        self.0.values().map(|total| total.cast_signed()).sum()
    }

    /// Returns the delta.
    fn grow(&mut self, replica: ReplicaId, amount: u64) -> Result<Self> {
        let mut delta = Self::default();
        if amount > 0 {
            let total = self.0.get(&replica).unwrap_or(&0) + u128::from(amount);
            if total > PNCounter::MAX_TOTAL {
                return Err(Error::Overflow { replica });
            }
            self.0.insert(replica, total);
            delta.0.insert(replica, total);
        }
        Ok(delta)
    }

    /// Pointwise maximum.
    #[doc(hidden)]
    pub fn merge_from(&mut self, other: &Self) {
        for (&replica, &theirs) in &other.0 {
            let ours = self.0.entry(replica).or_default();
            *ours = theirs.max(*ours);
        }
    }

    fn load(saved: SavedTotals) -> Result<Self> {
        let mut totals = BTreeMap::new();
        for (replica, digits) in saved {
            let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            if !plain || digits.is_empty() || digits.starts_with('0') {
                return Err(Error::InvalidTotal { replica });
            }
            let total = digits.parse().ok().filter(|&n| n <= PNCounter::MAX_TOTAL);
            let total = total.ok_or(Error::Overflow { replica })?;
            if totals.insert(replica, total).is_some() {
                return Err(Error::DuplicateReplica { replica });
            }
        }
        Ok(Self(totals))
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let totals = self.0.iter();
        serializer.collect_seq(totals.map(|(replica, total)| (replica, total.to_compact_string())))
    }
}
