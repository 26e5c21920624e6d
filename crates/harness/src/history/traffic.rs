//! What happened on the network of a subject that makes its own messages.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Replica, Side, View, wire_name};

/// Here an event follows only what its writer had surely seen.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// Each with the place of the first read that comes after it.
    pub moments: Vec<(usize, Moment)>,
    /// The reads of each time that the cluster settled.
    pub settled: Vec<Range<usize>>,
    /// In the order sent.
    pub letters: Vec<Letter>,
    /// In the order of their steps.
    pub passages: Vec<Passage>,
    pub switches: Vec<Switch>,
    pub crashes: Vec<Crash>,
    /// By release, how many ticks its timers have asked for.
    pub ticks: [u64; 2],
    /// By release, whether one has outlasted a settling.
    pub has_timers: [bool; 2],
    /// In order, without repeats.
    pub told: Vec<Telling>,
    /// The hub, if it promises to keep what clients leave with it.
    pub store: Option<Replica>,
}

/// A change in what a replica has seen, which its reads do not tell.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// With all that its writer may have seen before.
    Update { event: usize, may: View },
    /// With the last of its own updates that is surely on its disk.
    Restart {
        replica: Replica,
        kept: Option<usize>,
    },
    /// The reads that end a settling come next.
    Settled,
}

/// The durable write, counted from 1, at which a replica is to die.
#[derive(Clone, Copy, Debug)]
pub struct CrashPoint {
    pub writes: u32,
    /// It dies just before that write, and not just after.
    pub before: bool,
}

/// An armed replica has died.
#[derive(Clone, Copy, Debug)]
pub struct Crash {
    pub step: usize,
    /// The place of the first read that comes after it.
    pub read: usize,
    pub replica: Replica,
    pub release: Side,
    pub point: CrashPoint,
}

/// What the server has made of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    /// It is saved on the server.
    Accepted,
    /// It never will be.
    Rejected,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
    }
}

/// A writer's user is told an outcome of an update.
#[derive(Clone, Copy, Debug)]
pub struct Telling {
    pub step: usize,
    pub event: usize,
    pub outcome: Decision,
    /// The hub's first read from this place on shows all that it held by then.
    pub hub_read: usize,
}

#[derive(Clone, Debug)]
pub struct Letter {
    pub from: Replica,
    pub to: Replica,
    pub step: usize,
    /// Its label, or else how its message begins.
    pub gist: Box<str>,
}

/// One way in which a letter left the network.
#[derive(Clone, Copy, Debug)]
pub struct Passage {
    pub letter: usize,
    pub step: usize,
    pub delivery: Delivery,
    /// The letter's place among those on its link that the step could have named.
    pub position: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Delivered,
    /// Delivered after one that was sent later on its link.
    Overtaken,
    Repeated,
    Lost,
    /// Its link was down when it was sent, or its recipient had crashed.
    Unsent,
}

/// A link that comes up or goes down.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub step: usize,
    pub ends: [Replica; 2],
    pub is_up: bool,
}

impl Traffic {
    pub fn is_settled(&self, read: usize) -> bool {
        self.settled.iter().any(|reads| reads.contains(&read))
    }

    pub fn passages_at(&self, step: usize) -> &[Passage] {
        let end_of = |step| self.passages.partition_point(|it| it.step < step);
        &self.passages[end_of(step)..end_of(step + 1)]
    }
}
