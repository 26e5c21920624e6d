//! The state of the protocol. A field keeps its stale value until a step overwrites it.

use super::commits::{Chain, Commit, Pack, Set};
use super::instance::{Instance, MAX_PUSHERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub world: Remote,
    /// Those past the instance's last pusher stay as they began.
    pub pushers: [Pusher; MAX_PUSHERS],
}

impl State {
    pub fn initial(instance: &Instance) -> Self {
        Self {
            world: Remote {
                head: instance.head,
                packmap: Chain::of(Pack::Seed),
                ..Remote::default()
            },
            pushers: Default::default(),
        }
    }

    pub fn pusher(&self, p: u8) -> &Pusher {
        &self.pushers[usize::from(p)]
    }
}

/// The remote's two refs, and the history that the properties read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Remote {
    pub head: Commit,
    pub packmap: Chain,
    /// Pushers whose tip was on the head at some time after they began.
    pub landed: Set,
    /// Pushers whose own request wrote the head.
    pub wrote: Set,
    /// Pushers in `wrote` whose tip has since been replaced.
    pub overwritten: Set,
    /// A write under `Match(e)` replaced a head other than `e`.
    pub blind_write: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pusher {
    pub phase: Phase,
    /// The head that it planned against.
    pub base: Commit,
    /// It will replace the chain, not append to it.
    pub reset: bool,
    /// The packmap that a guarded pusher read before it planned.
    pub captured: Chain,
    pub proposed: Chain,
    pub expected: Chain,
    pub attempts: u8,
    /// Re-sends left for this request.
    pub ladder: u8,
    pub request: Option<Request>,
    pub reply: Option<Reply>,
    pub ledger_entry: Option<Reply>,
    pub report: Option<Reported>,
    /// Under split-cas, the head that the server read.
    pub seen_head: Option<Commit>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Phase {
    #[default]
    Idle,
    Plan,
    Attempt,
    Sent,
    Split,
    HalfWritten,
    Replying,
    Recheck,
    Done,
    Dead,
    Hung,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Request {
    /// Write the packmap and the head.
    Advance,
    HeadOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Reply {
    Committed,
    PackmapConflict,
    HeadConflict,
    Lost,
}

/// What a pusher tells its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Reported {
    Success,
    NonFastForward,
    Contended,
    Error,
}
