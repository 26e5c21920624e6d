//! Rust types that make their own messages.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::to_raw_value;

use super::in_process::answer_each;
use super::post::{Sent, Signal, Stamp};
use super::{
    Factory, Halt, Host, Op, Outcome, Reading, Refusal, Replies, Request, Subject, SubjectError,
};
use crate::history::{Replica, Update, Value};
use crate::interrupt::Watch;
use crate::spec::{Feature, Profile};

/// One replica together with its sync layer. The harness is only its network and its clock. See
/// [`Gate::of_peer`](crate::Gate::of_peer) and [`serve_peer`](crate::serve_peer).
///
/// ```
/// use std::collections::BTreeSet;
///
/// use crdtkit::{Gate, Kind, Link, Outcome, Peer, Post, Profile, Refusal, Seat, Update, Value};
///
/// /// Tells each neighbour all that it has, at every tick.
/// struct Tags(Seat, BTreeSet<String>);
///
/// impl Peer for Tags {
///     type Message = BTreeSet<String>;
///
///     fn profile() -> Profile {
///         Profile::new("Tags", Kind::GSet).sync(Link::Datagram).rounds(1)
///     }
///
///     fn new(seat: Seat) -> Self {
///         Self(seat, BTreeSet::new())
///     }
///
///     fn update(&mut self, update: &Update, _: &mut Post<Self>) -> Result<Outcome, Refusal> {
///         let element = update.field("element").ok_or("a g-set only adds")?;
///         self.1.insert(element.as_str().ok_or("a tag is text")?.into());
///         Ok(Outcome::done())
///     }
///
///     fn receive(&mut self, _: u64, tags: Self::Message, _: &mut Post<Self>) -> Result<(), Refusal> {
///         self.1.extend(tags);
///         Ok(())
///     }
///
///     fn tick(&mut self, post: &mut Post<Self>) {
///         self.0.peers.iter().for_each(|&peer| post.send(peer, self.1.clone()));
///     }
///
///     fn read(&self) -> Value {
///         self.1.iter().map(String::as_str).collect()
///     }
/// }
///
/// Gate::of_peer::<Tags>().seeds(0..4).check();
/// ```
pub trait Peer: Sized + 'static {
    /// It travels as JSON, and each delivery decodes its own copy.
    type Message: Serialize + DeserializeOwned;

    /// As [`Crdt::profile`](crate::Crdt::profile), with [`Profile::sync`].
    fn profile() -> Profile;

    /// A replica that has seen nothing. Its links are down.
    fn new(seat: Seat) -> Self;

    /// Makes an update of its own. Only an app may decline it.
    fn update(&mut self, update: &Update, post: &mut Post<Self>) -> Result<Outcome, Refusal>;

    /// A message arrives from a neighbour.
    fn receive(
        &mut self,
        from: u64,
        message: Self::Message,
        post: &mut Post<Self>,
    ) -> Result<(), Refusal>;

    /// The value that a user would see.
    fn read(&self) -> Value;

    /// A connection is open. Called only under [`Link::Connection`](crate::Link::Connection).
    fn connect(&mut self, _peer: u64, _post: &mut Post<Self>) {}

    /// It has broken, perhaps some time ago.
    fn disconnect(&mut self, _peer: u64, _post: &mut Post<Self>) {}

    /// Its timers advance by one.
    fn tick(&mut self, _post: &mut Post<Self>) {}

    /// What is on disk: at least all that it had seen at its last own update. Called only if the
    /// profile has [`Feature::Load`].
    fn save(&self) -> Result<String, Refusal> {
        Err("the profile promises `load`, but there is no `save`".into())
    }

    /// Restarts from that, with no connection open.
    fn load(_seat: Seat, _saved: &str) -> Result<Self, Refusal> {
        Err("the profile promises `load`, but there is no `load`".into())
    }

    /// As [`Replicated::broken`](crate::Replicated::broken).
    fn broken(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// As [`Crdt::compact`](crate::Crdt::compact).
    fn compact(&mut self) {}
}

/// Where a [`Peer`] is in its cluster, by the numbers of replicas. It never changes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seat {
    /// Its own.
    pub replica: u64,
    /// All of them.
    pub members: Vec<u64>,
    /// Those that it may send to.
    pub peers: Vec<u64>,
    /// Only in a star.
    pub hub: Option<u64>,
}

impl Seat {
    pub(super) fn new(
        replica: Replica,
        members: impl IntoIterator<Item = Replica>,
        peers: impl IntoIterator<Item = Replica>,
        hub: Option<Replica>,
    ) -> Self {
        let number = |replica: Replica| u64::from(replica.0);
        Self {
            replica: number(replica),
            members: members.into_iter().map(number).collect(),
            peers: peers.into_iter().map(number).collect(),
            hub: hub.map(number),
        }
    }
}

/// Takes the messages that a [`Peer`] sends.
pub struct Post<P: Peer>(Vec<(u64, P::Message)>);

impl<P: Peer> Post<P> {
    /// Sends to a neighbour. If the link is down, the message is lost.
    pub fn send(&mut self, to: u64, message: P::Message) {
        self.0.push((to, message));
    }
}

type Receive<P> = fn(&mut P, u64, <P as Peer>::Message, &mut Post<P>) -> Result<(), Refusal>;

/// The methods of a [`Peer`] that a mutant can replace.
pub struct Conduct<P: Peer> {
    pub receive: Receive<P>,
    pub connect: fn(&mut P, u64, &mut Post<P>),
    pub disconnect: fn(&mut P, u64, &mut Post<P>),
    pub tick: fn(&mut P, &mut Post<P>),
    pub save: fn(&P) -> Result<String, Refusal>,
}

impl<P: Peer> Clone for Conduct<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Peer> Copy for Conduct<P> {}

impl<P: Peer> Conduct<P> {
    pub const REAL: Self = Self {
        receive: P::receive,
        connect: P::connect,
        disconnect: P::disconnect,
        tick: P::tick,
        save: P::save,
    };

    pub fn profile() -> Profile {
        P::profile().feature(Feature::Sync)
    }

    pub fn factory(self) -> Factory {
        Arc::new(move || Box::new(self))
    }
}

impl<P: Peer> Subject for Conduct<P> {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        Ok(Box::new(Peers::new(*self)))
    }
}

pub struct Peers<P: Peer> {
    conduct: Conduct<P>,
    by_handle: hashbrown::HashMap<usize, P>,
    watch: Watch,
}

impl<P: Peer> Host for Peers<P> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        answer_each(requests, self.watch, |request| {
            let seat = || {
                let Stamp {
                    cluster, replica, ..
                } = request.stamp?;
                Some(Seat::new(
                    replica,
                    cluster.members(),
                    cluster.peers(replica),
                    cluster.hub(),
                ))
            };
            let sent = self.obey(request.handle, &request.op, seat, replies)?;
            Ok(replies.outbox.post(request, sent))
        })
    }
}

impl<P: Peer> Peers<P> {
    pub fn new(conduct: Conduct<P>) -> Self {
        Self {
            conduct,
            by_handle: Default::default(),
            watch: Watch::start(),
        }
    }

    pub fn obey(
        &mut self,
        handle: usize,
        op: &Op,
        seat: impl FnOnce() -> Option<Seat>,
        replies: &mut Replies,
    ) -> Result<Sent, Refusal> {
        let Conduct {
            receive,
            connect,
            disconnect,
            tick,
            save,
        } = self.conduct;
        let seat = || seat().ok_or("`members` or `peers` is missing");
        let (peer, mut post) = (
            self.by_handle
                .get_mut(&handle)
                .ok_or("the handle names no object"),
            Post(Vec::new()),
        );
        match *op {
            Op::New(_) => _ = self.by_handle.insert(handle, P::new(seat()?)),
            Op::Load(_, slot) => {
                _ = self
                    .by_handle
                    .insert(handle, P::load(seat()?, &replies.slots[slot])?)
            }
            Op::Update(ref update, ..) => {
                let outcome = peer?.update(update, &mut post)?;
                if outcome.is_declined && !matches!(update, Update::App { .. }) {
                    return Err("only an app may decline an update".into());
                }
                *replies.outcome = Some(outcome);
            }
            Op::Read { .. } => {
                let peer = peer?;
                let broken = peer.broken().into_iter().map(String::from).collect();
                (replies.on_read)(Reading {
                    broken,
                    ..Reading::new(peer.read(), None)
                });
            }
            Op::Save(slot) => replies.fill(slot, save(peer?)?),
            Op::Compact => peer?.compact(),
            Op::Signal(Signal::Connect(other)) => connect(peer?, other.0.into(), &mut post),
            Op::Signal(Signal::Disconnect(other)) => disconnect(peer?, other.0.into(), &mut post),
            Op::Signal(Signal::Tick) => tick(peer?, &mut post),
            Op::Signal(Signal::Receive(from, ref message)) => {
                receive(
                    peer?,
                    from.0.into(),
                    serde_json::from_str(message.get())?,
                    &mut post,
                )?;
            }
            Op::MergeState(_)
            | Op::MergeDelta(_)
            | Op::MergeObject(_)
            | Op::CompactStable(_)
            | Op::JoinDeltas(..) => {
                return Err(format!("a `Peer` has no `{}`", op.name()).into());
            }
        }
        let encode = |(to, message)| Ok((format!("r{to:02}"), to_raw_value(&message)?.into()));
        post.0.into_iter().map(encode).collect()
    }
}
