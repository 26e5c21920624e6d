//! What a [`Peer`] sends, reads the time and writes to disk through.

use std::cell::Cell;

use super::Peer;
use crate::history::{CrashPoint, Decision};
use crate::subject::Refusal;
use crate::subject::post::Told;
use crate::subject::written::PostCalls;

/// The outside world of a [`Peer`], during one call.
pub struct Post<P: Peer> {
    pub(super) sent: Vec<(u64, Option<u64>, P::Message)>,
    pub(super) told: Vec<Told>,
    pub(super) now: u64,
    pub(super) serial: u32,
    pub(super) armed: Option<Armed>,
    pub(super) calls: Cell<PostCalls>,
    pub(super) save: fn(&P) -> Result<String, Refusal>,
}

/// A replica that is to die at a write.
pub(super) struct Armed {
    /// It counts down, and the replica is dead at 0.
    pub(super) point: CrashPoint,
    /// Its disk at the last write that happened.
    pub(super) disk: Result<String, Refusal>,
}

impl<P: Peer> Post<P> {
    /// One that leads nowhere, for a trial call.
    pub(in crate::subject) fn detached() -> Self {
        Self {
            sent: Vec::new(),
            told: Vec::new(),
            now: 0,
            serial: 0,
            armed: None,
            calls: Cell::default(),
            save: P::save,
        }
    }

    /// Sends to a neighbour. If the link is down, the message is lost.
    pub fn send(&mut self, to: u64, message: P::Message) {
        if !self.has_crashed() {
            self.sent.push((to, None, message));
        }
    }

    /// Sends on one of several streams that share a connection, such as one for each HTTP request.
    /// Only the messages of one stream keep their order.
    pub fn send_on(&mut self, stream: u64, to: u64, message: P::Message) {
        if !self.has_crashed() {
            self.sent.push((to, Some(stream), message));
        }
    }

    /// Under [`Feature::Clock`](crate::Feature::Clock), the replica's wall clock in milliseconds. It never goes back.
    pub fn now(&self) -> u64 {
        self.calls.update(|it| PostCalls { now: true, ..it });
        self.now
    }

    /// In [`Peer::update`] under a [`Hub`](crate::Hub) other than a peer: the number of this update.
    pub fn serial(&self) -> u32 {
        self.serial
    }

    /// The user is told that the update with this [`serial`](Self::serial) is saved on the server.
    pub fn accepted(&mut self, serial: u32) {
        self.tell(serial, Decision::Accepted);
    }

    /// Under [`Hub::Authority`](crate::Hub::Authority): the user is told that the server has rejected the update
    /// with this [`serial`](Self::serial), which must be [`guarded`](crate::Outcome::guarded).
    pub fn rejected(&mut self, serial: u32) {
        self.tell(serial, Decision::Rejected);
    }

    fn tell(&mut self, serial: u32, outcome: Decision) {
        if !self.has_crashed() {
            self.told.push(Told { serial, outcome });
        }
    }

    /// Under [`Feature::CrashPoints`](crate::Feature::CrashPoints): a durable write has just changed what [`Peer::save`] returns.
    /// The replica may die at it, and then nothing more that it does is seen.
    pub fn wrote(&mut self, peer: &P) {
        self.calls.get_mut().wrote = true;
        if let Some(Armed { point, disk }) = &mut self.armed
            && point.writes > 0
        {
            point.writes -= 1;
            if point.writes > 0 || !point.before {
                *disk = (self.save)(peer);
            }
        }
    }

    pub(super) fn has_crashed(&self) -> bool {
        (self.armed.as_ref()).is_some_and(|armed| armed.point.writes == 0)
    }
}
