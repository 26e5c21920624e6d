//! The rounds of an `idle` step.

use serde::{Deserialize, Serialize};

use super::Step;
use crate::history::Replica;

/// The most rounds of one step, which are enough to judge steady growth.
pub const MOST_ROUNDS: u32 = 1280;

/// What a replica does over and over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Idling {
    /// Back and forth with this replica.
    Merge(Replica),
    LiveMerge(Replica),
    Restart,
    DeliverDelta(u32),
}

impl Idling {
    pub fn round(self, replica: Replica) -> Vec<Step> {
        let both_ways = |peer| [(peer, replica), (replica, peer)];
        match self {
            Self::Merge(peer) => both_ways(peer)
                .map(|(replica, from)| Step::Merge { replica, from })
                .into(),
            Self::LiveMerge(peer) => both_ways(peer)
                .map(|(replica, from)| Step::LiveMerge { replica, from })
                .into(),
            Self::Restart => vec![Step::Restart { replica, on: None }],
            Self::DeliverDelta(delta) => vec![Step::DeliverDelta { replica, delta }],
        }
    }
}
