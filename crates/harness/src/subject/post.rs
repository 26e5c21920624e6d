//! The requests that only a subject with `sync` gets, and the messages that its replies send.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::Request;
use crate::history::{Cause, Replica, Update, View};
use crate::schedule::Cluster;

/// Exactly as it was sent.
pub type Message = Arc<RawValue>;

/// The messages of one reply, each with the id that it is sent to.
pub type Sent = Vec<(String, Message)>;

#[derive(Clone, Debug)]
pub enum Signal {
    Connect(Replica),
    Disconnect(Replica),
    Receive(Replica, Message),
    Tick,
}

impl Signal {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Connect(_) => "connect",
            Self::Disconnect(_) => "disconnect",
            Self::Receive(..) => "receive",
            Self::Tick => "tick",
        }
    }
}

/// Who answers a request, for the messages in the reply.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub cluster: Cluster,
    pub replica: Replica,
    /// All that it may have seen by then.
    pub may: View,
    /// Puts the messages of a mixed cluster's two sides back in the order of their requests.
    pub turn: usize,
}

pub struct Envelope {
    pub stamp: Stamp,
    pub step: usize,
    pub to: Replica,
    pub message: Message,
}

/// Takes the messages of one schedule, up to its limits.
#[derive(Default)]
pub struct Outbox {
    pub envelopes: Vec<Envelope>,
    pub sent: Volume,
    /// What updates and ticks have added to the limits.
    earned: Volume,
    updates: usize,
    /// A weight.
    pub in_flight: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Volume {
    pub bytes: usize,
    messages: usize,
}

impl Outbox {
    const MOST_IN_FLIGHT: usize = 256 << 20;
    const FIRST_ALLOWANCE: Volume = Volume {
        bytes: 64 << 20,
        messages: 100_000,
    };
    /// Each leaves a few hundred bytes in the history.
    const MOST_MESSAGES: usize = 2_000_000;

    /// Long content may be sent many times over.
    pub fn allow_for_update(&mut self, update: &Update) {
        let bytes = serde_json::to_string(update).map_or(0, |json| json.len());
        self.earned.bytes += (bytes << 12).max(1 << 20);
        self.earned.messages += 1000;
        self.updates += 1;
    }

    /// A tick may send each neighbour a large state, or each update by itself.
    pub fn allow_for_tick(&mut self) {
        self.earned.bytes += 1 << 20;
        self.earned.messages += 20 + 4 * self.updates;
    }

    fn limit_passed(&self) -> Option<String> {
        let bytes = Self::FIRST_ALLOWANCE.bytes + self.earned.bytes;
        let messages =
            (Self::FIRST_ALLOWANCE.messages + self.earned.messages).min(Self::MOST_MESSAGES);
        if self.sent.bytes > bytes {
            Some(format!("{} MiB in this schedule", bytes >> 20))
        } else if self.sent.messages > messages {
            Some(format!("{messages} in this schedule"))
        } else {
            (self.in_flight > Self::MOST_IN_FLIGHT)
                .then(|| format!("{} MiB in flight", Self::MOST_IN_FLIGHT >> 20))
        }
    }

    /// In bytes. Each message takes some memory, however short it is.
    pub fn weight(message: &RawValue) -> usize {
        message.get().len() + 256
    }

    /// Takes the messages of the reply to `request`. Fails with what is wrong with the subject.
    pub fn post(&mut self, request: &Request, sent: Sent) -> Result<(), (Cause, String)> {
        let Some(
            stamp @ Stamp {
                cluster, replica, ..
            },
        ) = request.stamp
        else {
            return Ok(());
        };
        for (to, message) in sent {
            let peer = Replica::try_from(to.clone()).ok();
            let peer =
                peer.filter(|&peer| cluster.are_peers(replica, peer) && peer.to_string() == to);
            let to = peer.ok_or_else(|| {
                let to = super::wire::quote(to.as_bytes());
                (
                    Cause::Crash,
                    format!("{replica} sends to `{to}`, which is not among its `peers`"),
                )
            })?;
            self.sent.bytes += message.get().len();
            self.sent.messages += 1;
            self.in_flight += Self::weight(&message);
            if let Some(limit) = self.limit_passed() {
                return Err((Cause::Flood, format!("messages past the limit of {limit}")));
            }
            let step = request.step;
            self.envelopes.push(Envelope {
                stamp,
                step,
                to,
                message,
            });
        }
        Ok(())
    }
}
