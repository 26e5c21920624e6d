//! Plans for a subject that makes its own messages. They cannot know what is in flight, so a step
//! names a link or a position, and does nothing if it finds no message there.

pub mod absence;
pub mod accident;
pub mod authority;
pub mod cut;
pub mod early_leave;
pub mod handover;
pub mod interrupted;
mod moves;
mod network;
pub mod random;
pub mod solo;
mod time;
pub mod undo;

use self::network::SyncBuilder;
use crate::schedule::Workload;

/// How many elements or keys the updates choose from.
#[derive(Clone, Copy)]
pub enum Pool {
    Small,
    Medium,
    Large,
    /// So many plain ones that nearly each update has its own.
    Distinct,
}

impl Pool {
    fn size(self, workload: &Workload) -> usize {
        match self {
            Self::Small => workload.elements.min(3),
            Self::Medium => workload.elements.min(8),
            Self::Large => workload.elements.pow(2).min(64),
            Self::Distinct => workload.elements.pow(2).min(25) * 40,
        }
    }
}
