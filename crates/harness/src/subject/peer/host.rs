//! Answers requests by calling the methods of a [`Peer`].

use std::cell::Cell;
use std::sync::Arc;

use serde_json::value::to_raw_value;

use super::world::Armed;
use super::{Peer, Post, Seat};
use crate::history::{Replica, Update};
use crate::interrupt::Watch;
use crate::spec::Profile;
use crate::subject::in_process::answer_each;
use crate::subject::post::{Outgoing, Output, Signal};
use crate::subject::wire::RequestLine;
use crate::subject::{
    Factory, Halt, Host, Op, Outcome, Reading, Refusal, Replies, Request, Subject, SubjectError,
    written,
};

/// What a request tells a [`Peer`] beside its op.
#[derive(Default)]
pub struct Context {
    pub seat: Option<Seat>,
    pub now: Option<u64>,
    pub serial: Option<u32>,
    pub explains: bool,
}

impl Context {
    pub fn of(line: &RequestLine) -> Self {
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
            explains: line.explain == Some(true),
        }
    }
}

type MakeUpdate<P> = fn(&mut P, &Update, &mut Post<P>) -> Result<Outcome, Refusal>;
type Receive<P> = fn(&mut P, u64, <P as Peer>::Message, &mut Post<P>) -> Result<(), Refusal>;

/// The methods of a [`Peer`] that a mutant can replace.
pub struct PeerMethods<P: Peer> {
    pub update: MakeUpdate<P>,
    pub receive: Receive<P>,
    pub connect: fn(&mut P, u64, &mut Post<P>),
    pub disconnect: fn(&mut P, u64, &mut Post<P>),
    pub tick: fn(&mut P, &mut Post<P>),
    pub save: fn(&P) -> Result<String, Refusal>,
}

impl<P: Peer> Clone for PeerMethods<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Peer> Copy for PeerMethods<P> {}

impl<P: Peer> PeerMethods<P> {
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

impl<P: Peer> Subject for PeerMethods<P> {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        Ok(Box::new(Peers::new(*self)))
    }
}

pub struct Peers<P: Peer> {
    methods: PeerMethods<P>,
    by_handle: hashbrown::HashMap<usize, P>,
    armed: hashbrown::HashMap<usize, Armed>,
    /// Whether the latest object was made for the final replay of a failure.
    explains: bool,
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
    pub fn new(methods: PeerMethods<P>) -> Self {
        Self {
            methods,
            by_handle: Default::default(),
            armed: Default::default(),
            explains: false,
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
        let PeerMethods {
            update: make_update,
            receive,
            connect,
            disconnect,
            tick,
            save,
        } = self.methods;
        if matches!(op, Op::New(_) | Op::Load(..)) {
            self.explains = context.explains;
        }
        let seat = context.seat.ok_or("`members` or `peers` is missing");
        let peer = (self.by_handle.get_mut(&handle)).ok_or("the handle names no object");
        let mut post = Post {
            sent: Vec::new(),
            told: Vec::new(),
            now: context.now.unwrap_or_default(),
            serial: context.serial.unwrap_or_default(),
            armed: self.armed.remove(&handle),
            calls: Cell::default(),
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
                outcome.refuse_decline(update)?;
                *replies.outcome = Some(outcome);
            }
            Op::Read { .. } => {
                let peer = peer?;
                let broken = peer.broken().into_iter().map(String::from).collect();
                (replies.on_read)(Reading {
                    broken,
                    mirror: peer.mirror(),
                    ..Reading::new(peer.read(), None)
                });
            }
            Op::Save(slot) => replies.fill(slot, save(peer?)?),
            Op::Compact => peer?.compact(),
            Op::Cursor(index, slot) => replies.fill(slot, peer?.cursor(index)?.to_string()),
            Op::Locate(cursor, slot) => {
                let cursor = serde_json::from_str(&replies.slots[cursor])?;
                replies.fill(slot, peer?.locate(&cursor)?.to_string());
            }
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
        let encode = |(to, stream, message)| {
            Ok(Outgoing {
                to: format!("r{to:02}"),
                message: to_raw_value(&message)?.into(),
                label: self.explains.then(|| P::describe(&message)).flatten(),
                stream,
            })
        };
        Ok(Output {
            sent: post
                .sent
                .into_iter()
                .map(encode)
                .collect::<Result<_, Refusal>>()?,
            // A type that has left its clock untested on purpose gets no time.
            wake: (self.by_handle[&handle].wake())
                .filter(|_| !has_crashed && context.now.is_some()),
            has_crashed,
            calls: post.calls.get(),
            told: post.told,
            ..Output::default()
        })
    }
}
