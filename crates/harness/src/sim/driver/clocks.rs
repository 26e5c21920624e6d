//! The time and the random seeds that a schedule gives its replicas.

use std::collections::BTreeMap;

use crate::history::Replica;
use crate::history::START;
use crate::schedule::{Schedule, Step};

#[derive(Default)]
pub struct Clocks {
    /// The one simulated time, in milliseconds since the schedule began.
    pub elapsed: u64,
    /// By how much each slow clock is behind.
    skews: BTreeMap<Replica, u64>,
}

impl Clocks {
    /// A clock never goes back, so a `skew` step holds from the start, wherever it stands.
    pub fn of(schedule: &Schedule) -> Self {
        let skew = |step: &Step| {
            let Step::Skew { replica, behind } = *step else {
                return None;
            };
            Some((replica, behind.into()))
        };
        Self {
            elapsed: 0,
            skews: schedule.steps.iter().filter_map(skew).collect(),
        }
    }

    /// What the replica's wall clock shows.
    pub fn now(&self, replica: Replica) -> u64 {
        START + self.elapsed - self.skews.get(&replica).copied().unwrap_or(0)
    }
}

/// The seed of the object that is made or loaded in this place of a schedule. No two places share
/// one, so a subject may use it as a writer's id.
pub fn boot_seed(schedule_seed: u32, boot: u32) -> u32 {
    // Each of these operations can be undone, so different numbers stay different.
    let scramble = |number: u32| {
        let number = (number ^ (number >> 16)).wrapping_mul(0x9e37_79b9);
        (number ^ (number >> 15)).wrapping_mul(0x2545_f491)
    };
    scramble(scramble(schedule_seed).wrapping_add(boot))
}
