//! The two halves of a cluster that runs in two processes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a replica runs. In a schedule with no sides, all count as on the new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    #[default]
    New,
    Old,
    #[serde(rename = "process-1")]
    Process1,
    #[serde(rename = "process-2")]
    Process2,
}

impl Side {
    /// The sides of a mixed cluster.
    pub const RELEASES: [Self; 2] = [Self::New, Self::Old];
    /// The sides of a schedule that runs in two processes of one adapter.
    pub const PROCESSES: [Self; 2] = [Self::Process1, Self::Process2];

    pub fn is_release(self) -> bool {
        Self::RELEASES.contains(&self)
    }

    /// It and the other side.
    pub fn pair(self) -> [Self; 2] {
        if self.is_release() {
            Self::RELEASES
        } else {
            Self::PROCESSES
        }
    }

    /// Its place in its pair.
    pub fn index(self) -> usize {
        usize::from(matches!(self, Self::Old | Self::Process2))
    }

    pub fn other(self) -> Self {
        self.pair()[1 - self.index()]
    }

    /// What a restart onto this side is called, if it changes the release.
    pub fn arrival(self) -> Option<&'static str> {
        self.is_release()
            .then(|| ["upgrade", "rollback"][self.index()])
    }

    /// Such as "on the old side" or "in process 2".
    pub fn location(self) -> String {
        if self.is_release() {
            format!("on the {self} side")
        } else {
            format!("in {self}")
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&super::wire_name(self).replace('-', " "))
    }
}
