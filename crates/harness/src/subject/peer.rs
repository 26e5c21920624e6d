//! Rust types that make their own messages.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::to_raw_value;

use super::in_process::answer_each;
use super::post::{Decision, Outgoing, Output, Signal, Told};
use super::wire::RequestLine;
use super::written::{self, Method, note_default};
use super::{
    Factory, Halt, Host, Op, Outcome, Reading, Refusal, Replies, Request, Subject, SubjectError,
};
use crate::history::{CrashPoint, Replica, Update, Value};
use crate::interrupt::Watch;
use crate::spec::Profile;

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
    fn connect(&mut self, _peer: u64, _post: &mut Post<Self>) {
        note_default::<Self>(Method::Connect);
    }

    /// It has broken, perhaps some time ago.
    fn disconnect(&mut self, _peer: u64, _post: &mut Post<Self>) {
        note_default::<Self>(Method::Disconnect);
    }

    /// Its timers advance by one. Under [`Feature::Clock`](crate::Feature::Clock), the time of its [`wake`](Self::wake) has come.
    fn tick(&mut self, _post: &mut Post<Self>) {}

    /// Under [`Feature::Clock`](crate::Feature::Clock): the [`Post::now`] at which it next needs a tick, if it has a timer.
    fn wake(&self) -> Option<u64> {
        note_default::<Self>(Method::Wake);
        None
    }

    /// What is on disk: at least all that it had seen at its last own update that is
    /// [`Profile::saves_within`] old. Writing this and [`Self::load`] declares the feature `load`.
    fn save(&self) -> Result<String, Refusal> {
        note_default::<Self>(Method::Save);
        Err("the profile promises `load`, but there is no `save`".into())
    }

    /// Restarts from that, with no connection open.
    fn load(_seat: Seat, _saved: &str) -> Result<Self, Refusal> {
        note_default::<Self>(Method::Load);
        Err("the profile promises `load`, but there is no `load`".into())
    }

    /// As [`Replicated::broken`](crate::Replicated::broken).
    fn broken(&self) -> Vec<&'static str> {
        note_default::<Self>(Method::Broken);
        Vec::new()
    }

    /// As [`Crdt::compact`](crate::Crdt::compact).
    fn compact(&mut self) {
        note_default::<Self>(Method::Compact);
    }
}

/// What a [`Peer`] starts with. It names replicas by their numbers.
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
    /// For its random numbers and writer ids. It is new at each start, and a trace repeats it.
    pub seed: u32,
    /// Under [`Feature::Clock`](crate::Feature::Clock), its wall clock at this start, in milliseconds.
    pub started: u64,
}

/// What a request tells a [`Peer`] beside its op.
#[derive(Default)]
pub struct Context {
    pub seat: Option<Seat>,
    pub now: Option<u64>,
    pub serial: Option<u32>,
}

impl Context {
    pub(super) fn of(line: &RequestLine) -> Self {
        let numbers = |all: &[Replica]| all.iter().map(|it| it.0.into()).collect();
        let seat = || {
            Some(Seat {
                replica: line.replica.as_ref()?.strip_prefix('r')?.parse().ok()?,
                members: numbers(line.members.as_ref()?),
                peers: numbers(line.peers.as_ref()?),
                hub: line.hub.map(|hub| hub.0.into()),
                seed: line.seed.unwrap_or_default(),
                started: line.now.unwrap_or_default(),
            })
        };
        Self {
            seat: seat(),
            now: line.now,
            serial: line.serial,
        }
    }
}

/// The outside world of a [`Peer`], during one call.
pub struct Post<P: Peer> {
    sent: Vec<(u64, P::Message)>,
    told: Vec<Told>,
    now: u64,
    serial: u32,
    armed: Option<Armed>,
    save: fn(&P) -> Result<String, Refusal>,
}

/// A replica that is to die at a write.
struct Armed {
    /// It counts down, and the replica is dead at 0.
    point: CrashPoint,
    /// Its disk at the last write that happened.
    disk: Result<String, Refusal>,
}

impl<P: Peer> Post<P> {
    /// One that leads nowhere, for a trial call.
    pub(super) fn detached() -> Self {
        Self {
            sent: Vec::new(),
            told: Vec::new(),
            now: 0,
            serial: 0,
            armed: None,
            save: P::save,
        }
    }

    /// Sends to a neighbour. If the link is down, the message is lost.
    pub fn send(&mut self, to: u64, message: P::Message) {
        if !self.has_crashed() {
            self.sent.push((to, message));
        }
    }

    /// Under [`Feature::Clock`](crate::Feature::Clock), the replica's wall clock in milliseconds. It never goes back.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// In [`Peer::update`] under a [`Hub`](crate::Hub) other than a peer: the number of this update.
    pub fn serial(&self) -> u32 {
        self.serial
    }

    /// The user is told that the update with this [`serial`](Self::serial) is saved on the server.
    pub fn accepted(&mut self, serial: u32) {
        if !self.has_crashed() {
            let outcome = Decision::Accepted;
            self.told.push(Told { serial, outcome });
        }
    }

    /// Under [`Feature::CrashPoints`](crate::Feature::CrashPoints): a durable write has just changed what [`Peer::save`] returns.
    /// The replica may die at it, and then nothing more that it does is seen.
    pub fn wrote(&mut self, peer: &P) {
        if let Some(Armed { point, disk }) = &mut self.armed
            && point.writes > 0
        {
            point.writes -= 1;
            if point.writes > 0 || !point.before {
                *disk = (self.save)(peer);
            }
        }
    }

    fn has_crashed(&self) -> bool {
        (self.armed.as_ref()).is_some_and(|armed| armed.point.writes == 0)
    }
}

type MakeUpdate<P> = fn(&mut P, &Update, &mut Post<P>) -> Result<Outcome, Refusal>;
type Receive<P> = fn(&mut P, u64, <P as Peer>::Message, &mut Post<P>) -> Result<(), Refusal>;

/// The methods of a [`Peer`] that a mutant can replace.
pub struct Conduct<P: Peer> {
    pub update: MakeUpdate<P>,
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
        update: P::update,
        receive: P::receive,
        connect: P::connect,
        disconnect: P::disconnect,
        tick: P::tick,
        save: P::save,
    };

    pub fn profile() -> Profile {
        written::profile_of_peer::<P>()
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
    armed: hashbrown::HashMap<usize, Armed>,
    watch: Watch,
}

impl<P: Peer> Host for Peers<P> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        answer_each(requests, self.watch, |request| {
            let context = Context {
                serial: request.stamp.and_then(|stamp| stamp.serial),
                ..Context::of(&RequestLine::new(request, &[]))
            };
            let output = self.obey(request.handle, &request.op, context, replies)?;
            Ok(replies.outbox.post(request, output))
        })
    }
}

impl<P: Peer> Peers<P> {
    pub fn new(conduct: Conduct<P>) -> Self {
        Self {
            conduct,
            by_handle: Default::default(),
            armed: Default::default(),
            watch: Watch::start(),
        }
    }

    pub fn obey(
        &mut self,
        handle: usize,
        op: &Op,
        context: Context,
        replies: &mut Replies,
    ) -> Result<Output, Refusal> {
        let Conduct {
            update: make_update,
            receive,
            connect,
            disconnect,
            tick,
            save,
        } = self.conduct;
        let seat = context.seat.ok_or("`members` or `peers` is missing");
        let peer = (self.by_handle.get_mut(&handle)).ok_or("the handle names no object");
        let mut post = Post {
            sent: Vec::new(),
            told: Vec::new(),
            now: context.now.unwrap_or_default(),
            serial: context.serial.unwrap_or_default(),
            armed: self.armed.remove(&handle),
            save,
        };
        match *op {
            Op::New(_) => {
                post.armed = None;
                self.by_handle.insert(handle, P::new(seat?));
            }
            Op::Load(_, slot) => {
                post.armed = None;
                let loaded = P::load(seat?, &replies.slots[slot])?;
                self.by_handle.insert(handle, loaded);
            }
            Op::Signal(Signal::Arm(point)) => {
                let disk = save(peer?);
                post.armed = (point.writes > 0).then_some(Armed { point, disk });
            }
            Op::Save(slot) if post.has_crashed() => {
                replies.fill(slot, post.armed.take().expect("it has crashed").disk?)
            }
            Op::Update(ref update, ..) => {
                let outcome = make_update(peer?, update, &mut post)?;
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
        let has_crashed = post.has_crashed();
        self.armed.extend(post.armed.map(|armed| (handle, armed)));
        let encode = |(to, message)| {
            Ok(Outgoing {
                to: format!("r{to:02}"),
                message: to_raw_value(&message)?.into(),
                label: None,
            })
        };
        Ok(Output {
            sent: post
                .sent
                .into_iter()
                .map(encode)
                .collect::<Result<_, Refusal>>()?,
            wake: self.by_handle[&handle].wake().filter(|_| !has_crashed),
            has_crashed,
            told: post.told,
        })
    }
}
