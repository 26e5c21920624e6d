//! The ids of replicas.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A replica's number, written `r01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Replica(pub u8);

impl Replica {
    /// The two-digit numbers above this one are for scratch objects, which never write.
    pub const LAST: Self = Self(89);
    /// Who is taken to have made a document's `initial` effects. No schedule has it write.
    pub const FOUNDER: Self = Self(Self::LAST.0 + 1);

    pub fn at(index: usize) -> Self {
        Self(index as u8 + 1)
    }

    pub fn index(self) -> usize {
        usize::from(self.0) - 1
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
        let replica = id
            .strip_prefix('r')
            .and_then(|digits| u8::from_str(digits).ok())
            .map(Self);
        replica
            .filter(|replica| (Self(1)..=Self::LAST).contains(replica))
            .ok_or(format!(
                "`{id}` is not a replica; they go from r01 to {}",
                Self::LAST
            ))
    }
}
