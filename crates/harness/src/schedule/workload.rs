//! The sizes of a run, and the faults that its schedules may hold.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::history::wire_name;
use crate::spec::{Feature, Link, Profile, Style, SyncProfile};

/// A way in which the network or a replica misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Delay,
    Reorder,
    Duplicate,
    Loss,
    Partition,
    Restart,
    Join,
    Skew,
    Tie,
    StaleRestart,
}

impl Fault {
    /// All but the stale restart, which makes even a correct CRDT reuse its tags.
    pub const DEFAULT: [Self; 9] = [
        Self::Delay,
        Self::Reorder,
        Self::Duplicate,
        Self::Loss,
        Self::Partition,
        Self::Restart,
        Self::Join,
        Self::Skew,
        Self::Tie,
    ];

    /// What a subject must have for this fault to befall it, if it lacks that.
    pub fn lack(self, profile: &Profile, replicas: usize) -> Option<&'static str> {
        let has_timestamps = profile.has_drawn_timestamps();
        let (is_met, need) = match self {
            Self::Delay => return None,
            Self::Partition => (replicas >= 2, "2 replicas or more"),
            Self::Join => (replicas >= 3, "3 replicas or more"),
            Self::Reorder | Self::Duplicate | Self::Loss => (
                !profile.has_link(Link::Connection),
                "messages that are not on a connection",
            ),
            Self::Restart => (profile.has(Feature::Load), "the feature `load`"),
            Self::StaleRestart => (
                profile.has(Feature::Load) && !profile.is_sync(),
                "the feature `load`, and without `sync`",
            ),
            Self::Skew => (
                has_timestamps || profile.has(Feature::Clock),
                "timestamps or the feature `clock`",
            ),
            Self::Tie => (has_timestamps, "timestamps"),
        };
        (!is_met).then_some(need)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workload {
    pub replicas: usize,
    /// Updates by each replica in the tidy trial.
    pub ops: usize,
    pub rounds: usize,
    pub elements: usize,
    pub faults: BTreeSet<Fault>,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            replicas: 3,
            ops: 80,
            rounds: 4,
            elements: 5,
            faults: Fault::DEFAULT.into(),
        }
    }
}

impl Workload {
    pub const ENSEMBLE_REPLICAS: usize = 5;
    pub const ENSEMBLE_OPS: usize = 150;

    /// Says which size is out of bounds, with `prefix` before its name.
    pub fn validate(&self, prefix: &str) -> Result<(), String> {
        const MOST_WORK: u64 = 200_000_000;
        for (name, size, most) in [
            ("replicas", self.replicas, 64),
            ("ops", self.ops, 10_000),
            ("rounds", self.rounds, 100),
            ("elements", self.elements, 10_000),
        ] {
            if !(1..=most).contains(&size) {
                return Err(format!(
                    "{prefix}{name} must be from 1 to {most}, not {size}"
                ));
            }
        }
        // Every replica merges every other's state, which holds everyone's updates, each round.
        let work = (self.replicas as u64).pow(3) * (self.ops * self.rounds) as u64;
        if work > MOST_WORK {
            return Err(format!(
                "the trial is too large: replicas³ × ops × rounds is {work}, and the limit is {MOST_WORK}"
            ));
        }
        Ok(())
    }

    /// Whether this asks for less than the default, so that a missed mutant says little.
    pub fn is_reduced(&self) -> bool {
        let usual = Self::default();
        self.replicas < usual.replicas
            || self.ops < usual.ops
            || self.rounds < usual.rounds
            || self.elements < usual.elements
            || !self.faults.is_superset(&usual.faults)
    }

    /// Whether there are schedules with dozens of writers and hundreds of items. A run with a
    /// lowered size has none.
    pub fn has_full_sizes(&self) -> bool {
        let usual = Self::default();
        self.replicas >= usual.replicas && self.ops >= usual.ops && self.elements >= usual.elements
    }

    /// Whether there are schedules that are steered toward rare orders.
    pub fn has_rare_orders(&self) -> bool {
        self.replicas >= 3 && self.faults.contains(&Fault::Reorder)
    }

    /// With commas between them, or `none`. The usual ones together are `default`.
    pub fn fault_list(&self) -> String {
        let usual = BTreeSet::from(Fault::DEFAULT);
        let names: Vec<_> = if self.faults.is_superset(&usual) {
            let more = self.faults.difference(&usual).map(Fault::to_string);
            ["default".into()].into_iter().chain(more).collect()
        } else {
            self.faults.iter().map(Fault::to_string).collect()
        };
        if names.is_empty() {
            "none".into()
        } else {
            names.join(",")
        }
    }

    /// For a hostile schedule with at most `pool` elements and keys.
    pub fn style(&self, pool: usize) -> Style {
        Style {
            pool,
            is_varied: true,
            churns: false,
            is_tiny: false,
            skew: self.faults.contains(&Fault::Skew),
            ties: self.faults.contains(&Fault::Tie),
        }
    }

    /// The most replicas that make their own messages.
    pub fn most_in_cluster(&self) -> usize {
        (self.most_hostile_replicas()).clamp(2, SyncProfile::MOST_REPLICAS.into())
    }

    /// The most replicas in a hostile schedule, late joiners included.
    pub fn most_hostile_replicas(&self) -> usize {
        if self.replicas < 3 {
            self.replicas
        } else {
            (self.replicas + 2).min(12)
        }
    }
}
