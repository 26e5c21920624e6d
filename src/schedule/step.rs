//! The steps of a schedule. Their serde form is the trace format.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::spec::{Feature, Update};

/// A replica's number, written `r01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Replica(pub u8);

impl Replica {
    /// The two-digit numbers above this one are for scratch objects, which never write.
    pub const LAST: Self = Self(89);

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

/// One thing that happens. A replica exists from the first step that names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    Update {
        replica: Replica,
        #[serde(rename = "does")]
        update: Update,
        /// Keeps the update's delta under this number.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        delta: Option<u32>,
    },
    /// Merges the serialized state that `from` has now.
    Merge {
        replica: Replica,
        from: Replica,
    },
    /// Merges the object `from` itself.
    LiveMerge {
        replica: Replica,
        from: Replica,
    },
    /// Keeps the serialized state under this number. It may be delivered late, often or never.
    Send {
        replica: Replica,
        snapshot: u32,
    },
    Deliver {
        replica: Replica,
        snapshot: u32,
    },
    DeliverDelta {
        replica: Replica,
        delta: u32,
    },
    /// Nothing more gets from `from` to `to` until the next `Heal`.
    Cut {
        from: Replica,
        to: Replica,
    },
    Heal {},
    Join {
        replica: Replica,
    },
    /// Saves, and loads what was saved.
    Restart {
        replica: Replica,
    },
    /// Loads an older snapshot of the same replica.
    StaleRestart {
        replica: Replica,
        snapshot: u32,
    },
    Compact {
        replica: Replica,
    },
    /// Checks the merge laws on the states of these replicas, which need not differ.
    Laws {
        replicas: [Replica; 3],
    },
}

impl Step {
    /// The replicas that the step names, the one that acts first.
    pub fn replicas_mut(&mut self) -> Vec<&mut Replica> {
        match self {
            Self::Merge { replica, from } | Self::LiveMerge { replica, from } => {
                vec![replica, from]
            }
            Self::Cut { from, to } => vec![from, to],
            Self::Heal {} => Vec::new(),
            Self::Laws { replicas } => replicas.iter_mut().collect(),
            Self::Update { replica, .. }
            | Self::Send { replica, .. }
            | Self::Deliver { replica, .. }
            | Self::DeliverDelta { replica, .. }
            | Self::Join { replica }
            | Self::Restart { replica }
            | Self::StaleRestart { replica, .. }
            | Self::Compact { replica } => vec![replica],
        }
    }

    /// As [`Self::replicas_mut`].
    pub fn replicas(&self) -> impl Iterator<Item = Replica> + use<> {
        let named = match self {
            &Self::Update { replica, .. } => vec![replica],
            other => other
                .clone()
                .replicas_mut()
                .into_iter()
                .map(|replica| *replica)
                .collect(),
        };
        named.into_iter()
    }

    /// The feature without which a subject cannot take this step.
    pub fn feature(&self) -> Option<Feature> {
        match self {
            Self::LiveMerge { .. } => Some(Feature::LiveMerge),
            Self::DeliverDelta { .. } => Some(Feature::Delta),
            Self::Restart { .. } | Self::StaleRestart { .. } => Some(Feature::Load),
            Self::Compact { .. } => Some(Feature::Compact),
            _ => None,
        }
    }
}

/// When every replica is read and judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reads {
    #[default]
    EveryStep,
    /// A read can flush a buffer or refresh a cache, and so hide a fault.
    AtEnd,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub reads: Reads,
    pub steps: Vec<Step>,
}

impl Schedule {
    pub fn replicas(&self) -> BTreeSet<Replica> {
        self.steps.iter().flat_map(Step::replicas).collect()
    }

    pub fn with_steps(&self, steps: Vec<Step>) -> Self {
        Self {
            reads: self.reads,
            steps,
        }
    }
}
