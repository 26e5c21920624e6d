//! Two processes as one subject: two releases, or one adapter twice.
//!
//! Each request goes to the side that it names, and all else is
//! shared: a state that one side saves is merged or loaded by the other.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::{Halt, Host, Op, Reading, Replies, Request, Subject, SubjectError};
use crate::history::{Replica, Side};

/// One side's reads wait for the other's, so neither may get far ahead.
const LEAD: usize = 512;

pub struct Mixed {
    /// In the order of [`Side::index`].
    processes: [Process; 2],
    /// Invariants that are not judged, since only one side promises them.
    unshared: BTreeSet<String>,
}

struct Process {
    subject: Box<dyn Subject>,
    /// By this process's own handle, the cluster's. The protocol has each process number its
    /// handles in order from 0, so this is kept for as long as the process runs.
    handles: Vec<usize>,
}

impl Mixed {
    pub fn new(
        first: Box<dyn Subject>,
        second: Box<dyn Subject>,
        unshared: BTreeSet<String>,
    ) -> Self {
        let processes = [first, second].map(|subject| Process {
            subject,
            handles: Vec::new(),
        });
        Self {
            processes,
            unshared,
        }
    }
}

impl Subject for Mixed {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        let [first, second] = self
            .processes
            .each_mut()
            .map(|Process { subject, handles }| {
                Ok(Half {
                    host: subject.host()?,
                    handles,
                })
            });
        Ok(Box::new(Router {
            halves: [first?, second?],
            unshared: &self.unshared,
            homes: HashMap::new(),
        }))
    }

    fn outlive_errors(&mut self, outlives: bool) {
        (self.processes.iter_mut()).for_each(|process| process.subject.outlive_errors(outlives));
    }
}

struct Half<'a> {
    host: Box<dyn Host + 'a>,
    handles: &'a mut Vec<usize>,
}

impl Half<'_> {
    fn own_handle(&mut self, handle: usize) -> usize {
        let known = self.handles.iter().position(|&it| it == handle);
        known.unwrap_or_else(|| {
            self.handles.push(handle);
            self.handles.len() - 1
        })
    }

    /// After a breakdown of the other side. The next schedule may put these ids under other handles.
    fn clear(&mut self, side: Side, like: &Request, replies: &mut Replies) {
        let vacancies: Vec<_> = (0..self.handles.len())
            .map(|it| vacate(like, it, side))
            .collect();
        if self.host.answer(&vacancies, replies).is_err() {
            self.handles.clear();
        }
    }

    fn translate(&mut self, request: &Request, turn: usize) -> Request {
        let mut own = request.clone();
        own.handle = self.own_handle(request.handle);
        if let Op::MergeObject(from) = &mut own.op {
            *from = self.own_handle(*from);
        }
        own.stamp.iter_mut().for_each(|stamp| stamp.turn = turn);
        own
    }
}

/// One side's share of a batch.
#[derive(Default)]
struct Share {
    requests: Vec<Request>,
    /// For each: its turn in the batch, and how many of the other side's must be answered first.
    turns: Vec<(usize, usize)>,
    answered: usize,
}

struct Router<'a> {
    halves: [Half<'a>; 2],
    unshared: &'a BTreeSet<String>,
    /// By handle, the side of its object.
    homes: HashMap<usize, Side>,
}

impl Host for Router<'_> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        let mut parts = requests.chunks(LEAD);
        parts.try_for_each(|part| self.answer_part(part, replies))
    }
}

impl Router<'_> {
    /// A request waits only for those of the other side that use one of its slots.
    fn split(&mut self, requests: &[Request]) -> [Share; 2] {
        let mut shares: [Share; 2] = Default::default();
        // By slot: how many requests each side had up to its last use of it.
        let mut uses = HashMap::<_, [usize; 2]>::new();
        for (turn, request) in requests.iter().enumerate() {
            let former = self.homes.insert(request.handle, request.side);
            // In a cluster there are no scratch ids, and an id always has the same handle.
            let former = former.filter(|&side| side != request.side && request.stamp.is_none());
            let vacancy = former.map(|side| vacate(request, request.handle, side));
            for request in vacancy.iter().chain([request]) {
                let (own, other) = (request.side.index(), request.side.other().index());
                let mut needs = 0;
                for slot in request.op.carried_slots().chain(request.op.filled_slots()) {
                    let used = uses.entry(slot).or_default();
                    used[own] = shares[own].requests.len() + 1;
                    needs = needs.max(used[other]);
                }
                shares[own]
                    .requests
                    .push(self.halves[own].translate(request, turn));
                shares[own].turns.push((turn, needs));
            }
        }
        shares
    }

    /// The sides take turns, and each goes as far as it can. What comes of it is what would have
    /// come of answering in order.
    fn answer_part(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        let handles_known = self.halves.each_ref().map(|half| half.handles.len());
        let envelopes_known = replies.outbox.envelopes.len();
        let mut shares = self.split(requests);
        let mut readings = Vec::new();
        // The first request that failed, and how. All before it are still answered.
        let (mut end, mut failure) = (requests.len(), None);
        let mut is_broken = [false; 2];
        let next_turn = |share: &Share| Some(share.turns.get(share.answered)?.0);
        while let Some((_, side)) = (Side::RELEASES.into_iter())
            .filter(|&side| !is_broken[side.index()])
            .filter_map(|side| Some((next_turn(&shares[side.index()])?, side)))
            .filter(|&(turn, _)| turn < end)
            .min_by_key(|&(turn, _)| turn)
        {
            let theirs = shares[side.other().index()].answered;
            let (share, half) = (&mut shares[side.index()], &mut self.halves[side.index()]);
            let turns = &share.turns[share.answered..];
            let is_ready = |&&(turn, needs): &&_| turn < end && needs <= theirs;
            let count = turns.iter().take_while(is_ready).count();
            let batch = &share.requests[share.answered..][..count];
            share.answered += count;
            let mut reads = (batch.iter().zip(turns))
                .filter(|(request, _)| matches!(request.op, Op::Read { .. }));
            let on_read = &mut |reading: Reading| {
                let (_, &(turn, _)) = reads.next().expect("a reply has its request");
                readings.push((turn, reading));
            };
            let (slots, outcome) = (&mut *replies.slots, &mut *replies.outcome);
            let Err(halt) = half.host.answer(
                batch,
                &mut Replies {
                    slots,
                    on_read,
                    outcome,
                    outbox: replies.outbox,
                },
            ) else {
                continue;
            };
            // The next schedule gets another process, or one that has been cleared.
            let handles = std::mem::take(half.handles);
            is_broken[side.index()] = true;
            let Halt::Breakdown(mut breakdown) = halt else {
                return Err(halt);
            };
            // Of the requests that fit, those with a reading have been answered.
            let last_read = readings
                .iter()
                .rev()
                .map(|&(turn, _)| turn)
                .find(|&turn| requests[turn].side.index() == side.index());
            let failed = batch.iter().zip(turns).find(|(request, (turn, _))| {
                Some(*turn) > last_read
                    && (request.step, request.handle, request.op.name())
                        == (breakdown.step, breakdown.handle, breakdown.request)
            });
            end = failed.map_or(turns[0].0, |(_, &(turn, _))| turn);
            breakdown.handle = handles[breakdown.handle];
            if requests[end].side.is_release() {
                breakdown.cause += &format!(", from the {side} side");
            }
            failure = Some(breakdown);
        }
        readings.sort_by_key(|&(turn, _)| turn);
        for (_, mut reading) in readings.into_iter().filter(|&(turn, _)| turn < end) {
            reading.broken.retain(|name| !self.unshared.contains(name));
            (replies.on_read)(reading);
        }
        let mut sent = replies.outbox.envelopes.split_off(envelopes_known);
        sent.retain(|envelope| envelope.stamp.turn < end);
        sent.sort_by_key(|envelope| envelope.stamp.turn);
        replies.outbox.envelopes.append(&mut sent);
        let Some(breakdown) = failure else {
            return Ok(());
        };
        for side in Side::RELEASES
            .into_iter()
            .filter(|&side| !is_broken[side.index()])
        {
            let share = &shares[side.index()];
            let used = share.requests[..share.answered]
                .iter()
                .map(|it| it.handle + 1);
            let half = &mut self.halves[side.index()];
            half.handles
                .truncate(used.fold(handles_known[side.index()], usize::max));
            if requests[end].stamp.is_none() {
                half.clear(side, &requests[end], replies);
            }
        }
        Err(Halt::Breakdown(breakdown))
    }
}

/// Puts an object that never writes in the place of one that has left the side.
fn vacate(like: &Request, handle: usize, side: Side) -> Request {
    Request {
        handle,
        side,
        op: Op::New(Replica(*Replica::SCRATCH.end())),
        ..like.clone()
    }
}
