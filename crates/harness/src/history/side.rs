//! The two releases of a mixed cluster.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which release a replica runs. Outside a mixed cluster, all run the new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    #[default]
    New,
    Old,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::New, Self::Old];

    pub fn other(self) -> Self {
        match self {
            Self::New => Self::Old,
            Self::Old => Self::New,
        }
    }

    /// What a restart onto this side is called.
    pub fn arrival(self) -> &'static str {
        match self {
            Self::New => "upgrade",
            Self::Old => "rollback",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&super::wire_name(self))
    }
}
