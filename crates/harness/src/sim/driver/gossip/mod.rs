//! Drives a subject whose states and deltas the harness carries, so that it knows just what each
//! replica has seen.

mod idle;
mod outlook;
mod probes;
mod settle;
mod updates;

use std::collections::{BTreeMap, BTreeSet};

use self::outlook::{Outlook, Part};
use super::exchange::Exchange;
use super::repairs::settle_app;
use crate::history::{Clock, Happening, History, Reader, Replica};
use crate::schedule::{Reads, Schedule, Step, World, network_step};
use crate::spec::{Feature, Profile};
use crate::subject::{Halt, Op, Slot, Subject, SubjectError};

pub fn drive(
    schedule: &Schedule,
    profile: &Profile,
    subject: &mut dyn Subject,
) -> Result<History, SubjectError> {
    let steps = schedule.steps.iter().enumerate();
    let parts: Vec<Part> = steps
        .flat_map(|(index, step)| step.parts().map(move |part| (index, part)))
        .collect();
    let mut driver = Driver {
        schedule,
        profile,
        outlook: Outlook::of(&parts),
        part: 0,
        world: World::following(schedule, profile),
        exchange: Exchange::for_schedule(schedule, profile, subject)?,
        members: BTreeMap::new(),
        scratch: None,
        snapshots: BTreeMap::new(),
        deltas: BTreeMap::new(),
        marks: Vec::new(),
        before_update: None,
        pre_gossip: Default::default(),
    };
    let outcome = driver.run(&parts);
    let mut history = driver.exchange.close(outcome)?;
    if let Some(breakdown) = &mut history.breakdown {
        breakdown.is_scratch = driver.scratch == Some(breakdown.handle);
    }
    Ok(History {
        events: driver.world.into_events(),
        ..history
    })
}

struct Member {
    handle: usize,
    /// `None` while it has a gap, unless it is read then too.
    reader: Option<Reader>,
}

struct Driver<'a> {
    schedule: &'a Schedule,
    profile: &'a Profile,
    outlook: Outlook,
    /// The place of the part being taken.
    part: usize,
    world: World,
    exchange: Exchange<'a>,
    members: BTreeMap<Replica, Member>,
    /// The handle of the scratch object.
    scratch: Option<usize>,
    snapshots: BTreeMap<u32, Slot>,
    deltas: BTreeMap<u32, Slot>,
    /// By event, if compactions are told what is stable.
    marks: Vec<Slot>,
    /// The writer's state before the update just made, if a `laws` step follows.
    before_update: Option<Slot>,
    /// Each replica's state after its last update, and what it had seen.
    pre_gossip: Vec<(Slot, Clock)>,
}

impl Driver<'_> {
    fn run(&mut self, parts: &[Part]) -> Result<(), Halt> {
        for parts in parts.chunk_by(|one, next| one.0 == next.0) {
            let index = parts[0].0;
            let step = &self.schedule.steps[index];
            self.exchange.step = index;
            let mut happening = None;
            for (_, part) in parts {
                let outcome = self.attempt(part)?;
                self.exchange.end_part(step, outcome);
                happening = Some(match (happening, outcome) {
                    (None, first) => first,
                    (Some(Happening::Skipped(_)), again @ Happening::Skipped(_)) => again,
                    (Some(_), _) => Happening::Other,
                });
                self.part += 1;
            }
            self.exchange
                .end_step(happening.expect("a chunk has a part"));
            let changes_no_replica = step.is_of_surroundings()
                || (matches!(happening, Some(Happening::Skipped(_)))
                    && self.world.objection(step).is_some());
            if !changes_no_replica {
                self.read_after(step);
            }
        }
        self.finish();
        Ok(())
    }

    fn read_after(&mut self, step: &Step) {
        // An edit has just read its writer.
        let is_edit = step.update().is_some() && self.exchange.reads_writer;
        match self.schedule.reads {
            Reads::EveryStep => self.read_all(false, step.replicas().next().filter(|_| is_edit)),
            Reads::Involved if !is_edit => {
                let mut involved: BTreeSet<_> = step.replicas().collect();
                involved.retain(|replica| self.members.contains_key(replica));
                involved
                    .into_iter()
                    .for_each(|replica| self.read(replica, false));
            }
            Reads::Involved | Reads::AtEnd => {}
        }
    }

    /// Takes the step, unless it has lost its meaning.
    fn attempt(&mut self, step: &Step) -> Result<Happening, Halt> {
        let split = self.exchange.placement.replicas.objection(step);
        if let Some(objection) = self.world.objection(step).or(split) {
            return Ok(Happening::Skipped(objection));
        }
        if !step.is_of_surroundings() {
            step.replicas().for_each(|replica| self.admit(replica));
        }
        self.take(step)
    }

    fn take(&mut self, step: &Step) -> Result<Happening, Halt> {
        let mut happening = Happening::Other;
        match *step {
            Step::Update {
                replica,
                ref update,
                delta,
            } => return self.update(replica, update, delta),
            Step::Merge { replica, from } => self.pass(from, replica, Op::MergeState),
            Step::LiveMerge { replica, from } => {
                happening = Happening::Lent(from);
                self.ask(replica, Op::MergeObject(self.members[&from].handle));
            }
            Step::Send { replica, snapshot } => {
                let state = self.save(replica);
                self.snapshots.insert(snapshot, state);
                self.retire(snapshot);
            }
            Step::Deliver { replica, snapshot } => {
                self.ask(replica, Op::MergeState(self.snapshots[&snapshot]));
                self.retire(snapshot);
            }
            Step::DeliverDelta { replica, delta } => {
                self.ask(replica, Op::MergeDelta(self.deltas[&delta]))
            }
            Step::Restart { replica, .. } => {
                self.exchange.placement.replicas.follow(step);
                happening = Happening::Restarted(replica);
                self.pass(replica, replica, |state| Op::Load(replica, state));
            }
            Step::StaleRestart { replica, snapshot } => {
                self.ask(replica, Op::Load(replica, self.snapshots[&snapshot]));
                self.retire(snapshot);
            }
            Step::JoinDeltas {
                replica,
                ref deltas,
                delta,
            } => {
                let parts = self.world.made(deltas).map(|part| self.deltas[&part]);
                let (parts, slot) = (parts.collect(), self.exchange.take_slot());
                self.deltas.insert(delta, slot);
                self.ask(replica, Op::JoinDeltas(parts, slot));
            }
            Step::Compact { replica } => self.compact(replica),
            Step::Laws { replicas } => {
                happening = Happening::Probed;
                self.probe(replicas);
            }
            Step::Settle {} => return settle_app(self, self.schedule, self.profile),
            Step::Idle {
                replica,
                by,
                rounds,
            } => return self.idle(replica, by, rounds as usize),
            Step::Expect { replica, ref value } => {
                let (read, value) = self.exchange.expect(value);
                happening = Happening::Expected(read, value);
                self.read(replica, false);
            }
            Step::Cursor { replica, .. } | Step::Locate { replica, .. } => {
                let reader = self.reader(replica).expect("it has no gap");
                return self
                    .exchange
                    .take_cursor_step(step, reader, self.world.events());
            }
            Step::Bulk(_) => unreachable!("a bulk is taken part by part"),
            network_step!() => unreachable!("only a cluster takes this step"),
            Step::Wait { ms, .. } => self.exchange.clocks.elapsed += u64::from(ms),
            Step::Join { .. } | Step::Cut { .. } | Step::Heal {} | Step::Skew { .. } => {}
        }
        self.apply(step);
        Ok(happening)
    }

    fn apply(&mut self, step: &Step) {
        self.world.apply(step);
        step.replicas().for_each(|replica| self.refresh(replica));
    }

    /// Brings what the member is recorded to have seen up to date with the world.
    fn refresh(&mut self, actor: Replica) {
        if let Some(member) = self.members.get_mut(&actor) {
            let (seen, history) = (self.world.seen(actor), &mut self.exchange.history);
            member.reader = match seen.without_gap() {
                Some(seen) => Some(Reader::Replica(actor, history.view_of(seen))),
                None => self.world.reads_in_gap.then(|| Reader::Between {
                    replica: actor,
                    sure: history.view_of(&seen.sure(self.world.events())),
                    may: history.view_of(seen.may()),
                }),
            };
        }
    }

    fn compact(&mut self, replica: Replica) {
        if !self.profile.has(Feature::StableCompact) {
            return self.ask(replica, Op::Compact);
        }
        let (events, stable) = (self.world.events(), self.world.stable_at(replica));
        let last = events.last_in(&stable);
        let marks = last
            .map(|event| (events[event].maker(), self.marks[event]))
            .collect();
        self.exchange
            .history
            .stable_compactions
            .push((self.exchange.step, stable));
        self.ask(replica, Op::CompactStable(marks));
    }

    /// Reads every replica once more, and the join if some have gossiped their way to it.
    fn finish(&mut self) {
        self.read_all(true, None);
        let (mut states, mut everything) = (Vec::new(), Clock::default());
        // A state that lacks a stable update is lost, to a scratch object as to a replica.
        for (state, seen) in &self.pre_gossip {
            if seen.covers(&self.world.told_stable) {
                states.push(*state);
                everything.join(seen);
            }
        }
        let view = self.exchange.history.view_of(&everything);
        let converged = (self.members.iter())
            .filter(|&(&replica, member)| member.reader == Some(Reader::Replica(replica, view)));
        if converged.count() > 1 && !states.is_empty() {
            let first = *self.members.keys().next().expect("some have converged");
            let scratch = self.scratch(first);
            self.exchange.renew(scratch);
            states
                .into_iter()
                .for_each(|state| self.exchange.ask(scratch, Op::MergeState(state)));
            self.exchange.read(scratch, Reader::Join(view), true);
        }
        // The next schedule may put these ids under other handles, and no two live objects may
        // have written under one id.
        (0..self.handles()).for_each(|handle| self.exchange.renew(handle));
    }

    /// Handles are given out in order, so that an adapter can keep its objects in a list.
    fn handles(&self) -> usize {
        self.members.len() + usize::from(self.scratch.is_some())
    }

    /// The caller renews it, on the side of `host`.
    fn scratch(&mut self, host: Replica) -> usize {
        let (next, placement) = (self.handles(), &mut self.exchange.placement);
        let scratch = *self.scratch.get_or_insert(next);
        placement.put(scratch, placement.replicas.of(host));
        scratch
    }

    fn admit(&mut self, replica: Replica) {
        if !self.members.contains_key(&replica) {
            let nothing = self.exchange.history.view_of(&Clock::default());
            let (handle, reader) = (self.handles(), Some(Reader::Replica(replica, nothing)));
            self.members.insert(replica, Member { handle, reader });
            self.world.admit(replica);
            self.ask(replica, Op::New(replica));
        }
    }

    fn ask(&mut self, replica: Replica, op: Op) {
        self.exchange.ask(self.members[&replica].handle, op);
    }

    fn save(&mut self, replica: Replica) -> Slot {
        self.exchange.save(self.members[&replica].handle)
    }

    /// Hands the state that `from` has now to `to`.
    fn pass(&mut self, from: Replica, to: Replica, op: impl FnOnce(Slot) -> Op) {
        let state = self.save(from);
        self.ask(to, op(state));
        self.exchange.release(state);
    }

    fn retire(&mut self, snapshot: u32) {
        if self.outlook.snapshots.get(&snapshot) <= Some(&self.exchange.step) {
            self.exchange.release(self.snapshots[&snapshot]);
        }
    }

    fn reader(&self, replica: Replica) -> Option<(usize, Reader)> {
        let Member { handle, reader } = self.members[&replica];
        Some((handle, reader?))
    }

    fn read(&mut self, replica: Replica, with_state: bool) {
        if let Some((handle, reader)) = self.reader(replica) {
            self.exchange.read(handle, reader, with_state);
        }
    }

    fn read_all(&mut self, with_state: bool, but: Option<Replica>) {
        for (&replica, &Member { handle, reader }) in &self.members {
            if let Some(reader) = reader.filter(|_| but != Some(replica)) {
                self.exchange.read(handle, reader, with_state);
            }
        }
    }
}
