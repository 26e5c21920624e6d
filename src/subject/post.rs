//! The requests that only a subject with `sync` gets, and the messages that its replies send.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::Request;
use crate::history::{Cause, Replica, View};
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
    /// The weight of all that the schedule may send, of all that it has, and of what is in flight.
    pub allowance: usize,
    pub sent: usize,
    pub in_flight: usize,
}

impl Outbox {
    const MOST_IN_FLIGHT: usize = 256 << 20;

    /// In bytes. Each message costs some memory and time, however short it is.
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
            self.sent += Self::weight(&message);
            self.in_flight += Self::weight(&message);
            let limits = [
                (self.sent, self.allowance, "in this schedule"),
                (self.in_flight, Self::MOST_IN_FLIGHT, "in flight"),
            ];
            if let Some((_, limit, place)) = limits.iter().find(|(weight, limit, _)| weight > limit)
            {
                return Err((
                    Cause::Flood,
                    format!("messages past the limit of {} MiB {place}", limit >> 20),
                ));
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
