//! The requests that only a subject with `sync` gets, and what its replies send and say.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::class::Class;
use super::written::PostCalls;
use super::{Op, Request};
use crate::history::{Cause, CrashPoint, Decision, Replica, Update, View};
use crate::schedule::Cluster;

/// Exactly as it was sent.
pub type Message = Arc<RawValue>;

/// What any reply of a cluster's member may carry, beside its answer.
#[derive(Clone, Default)]
pub struct Output {
    pub sent: Vec<Outgoing>,
    /// The `now` at which it next needs a tick.
    pub wake: Option<u64>,
    pub has_crashed: bool,
    pub calls: PostCalls,
    pub told: Vec<Told>,
    /// Any subject's reply may have these two.
    pub log: Option<String>,
    pub class: Option<Box<Class>>,
}

#[derive(Clone)]
pub struct Outgoing {
    /// An id, as the subject wrote it.
    pub to: String,
    pub message: Message,
    /// On a connection, only the messages of one stream keep their order.
    pub stream: Option<u64>,
    /// What a story calls it.
    pub label: Option<String>,
}

/// What an app has told its user of an update.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Told {
    pub serial: u32,
    pub outcome: Decision,
}

#[derive(Clone, Debug)]
pub enum Signal {
    Connect(Replica),
    Disconnect(Replica),
    Receive(Replica, Message),
    Tick,
    Arm(CrashPoint),
}

impl Signal {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Connect(_) => "connect",
            Self::Disconnect(_) => "disconnect",
            Self::Receive(..) => "receive",
            Self::Tick => "tick",
            Self::Arm(_) => "arm",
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
    /// That of its latest update, under a hub other than `peer`.
    pub serial: Option<u32>,
    /// Puts the messages of a mixed cluster's two sides back in the order of their requests.
    pub turn: usize,
}

#[derive(Clone)]
pub struct Envelope {
    pub stamp: Stamp,
    pub step: usize,
    pub to: Replica,
    pub message: Message,
    pub stream: Option<u64>,
    pub label: Option<String>,
}

/// Takes the output of one schedule, up to its limits.
#[derive(Default)]
pub struct Outbox {
    pub envelopes: Vec<Envelope>,
    /// Those of each member's latest reply.
    pub wakes: BTreeMap<Replica, u64>,
    pub crashed: Vec<Replica>,
    pub calls: PostCalls,
    /// Each with who said it, and at which step.
    pub told: Vec<(Replica, usize, Told)>,
    /// What has been logged in the final replay of a failure, since the recorder last took it.
    pub log: String,
    pub class: Option<Class>,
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

    /// Takes the output of the reply to `request`. Fails with what is wrong with the subject.
    pub fn post(&mut self, request: &Request, output: Output) -> Result<(), (Cause, String)> {
        let Some(
            stamp @ Stamp {
                cluster, replica, ..
            },
        ) = request.stamp
        else {
            return Ok(());
        };
        let is_tick = matches!(request.op, Op::Signal(Signal::Tick));
        match output.wake {
            Some(wake) if is_tick && Some(wake) <= request.now => {
                let cause = format!("after a tick, the `wake` of {replica} is not past `now`");
                return Err((Cause::Crash, cause));
            }
            Some(wake) => self.wakes.insert(replica, wake),
            None => self.wakes.remove(&replica),
        };
        self.crashed.extend(output.has_crashed.then_some(replica));
        self.calls.wrote |= output.calls.wrote;
        self.calls.now |= output.calls.now;
        let told = output.told.into_iter();
        self.told.extend(told.map(|it| (replica, request.step, it)));
        for Outgoing {
            to,
            message,
            stream,
            label,
        } in output.sent
        {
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
                stream,
                label,
            });
        }
        Ok(())
    }
}
