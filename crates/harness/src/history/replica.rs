//! The ids of replicas.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A replica's number, written `r01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Replica(pub u32);

impl Replica {
    /// Its number fits a signed integer of 32 bits.
    pub const LAST: Self = Self(i32::MAX as u32);
    /// The numbers of scratch objects, which never write.
    pub const SCRATCH: RangeInclusive<u32> = 90..=99;
    /// Who is taken to have made a document's `initial` effects. No schedule has it write.
    pub const FOUNDER: Self = Self(Self::LAST.0 + 1);

    /// The replica with this number, if a schedule may name it.
    pub fn numbered(number: i64) -> Option<Self> {
        let number = u32::try_from(number).ok()?;
        ((1..=Self::LAST.0).contains(&number) && !Self::SCRATCH.contains(&number))
            .then_some(Self(number))
    }

    pub fn is_scratch(self) -> bool {
        Self::SCRATCH.contains(&self.0)
    }

    pub fn at(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    /// Only for replicas that came from [`Self::at`]: a schedule's can be far too large for a list.
    pub fn index(self) -> usize {
        self.0 as usize - 1
    }

    /// How many digits it is written with.
    pub fn width(self) -> usize {
        self.0.max(10).ilog10() as usize + 1
    }

    /// The id that a subject gets in a schedule whose widest has so many digits.
    pub fn padded(self, width: usize) -> String {
        format!("r{:0width$}", self.0)
    }

    pub fn refusal(id: &str) -> String {
        let (first, last) = Self::SCRATCH.into_inner();
        format!(
            "`{id}` is not a replica; they go from r01 to {}, without r{first} to r{last}",
            Self::LAST
        )
    }
}

impl fmt::Display for Replica {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{:02}", self.0)
    }
}

impl From<Replica> for String {
    fn from(replica: Replica) -> Self {
        replica.to_string()
    }
}

impl TryFrom<String> for Replica {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        id.strip_prefix('r')
            .and_then(|digits| Self::numbered(digits.parse().ok()?))
            .ok_or_else(|| Self::refusal(&id))
    }
}
