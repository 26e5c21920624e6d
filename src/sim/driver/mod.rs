//! Runs a schedule on a subject, and records what happens. It judges nothing.

mod exchange;
mod idle;
mod network;
mod outlook;
mod placement;
mod probes;
mod settle;
mod sync;
mod transition;

pub use sync::Rounds;
pub use transition::{Change, Changed, Shown, Stage, transition};

use std::collections::{BTreeMap, BTreeSet};

use self::exchange::Exchange;
use self::outlook::{Outlook, Part};
use self::probes::Prober;
use self::sync::Running;
use crate::history::{Clock, Happening, History, Read, Reader, Replica, Update};
use crate::schedule::{Reads, Schedule, Step, World, network_step};
use crate::spec::{Feature, Profile};
use crate::subject::{Halt, Op, Slot, Subject, SubjectError};

pub fn drive(
    schedule: &Schedule,
    profile: &Profile,
    subject: &mut dyn Subject,
    rounds: Rounds,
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
        exchange: Exchange::new(profile, subject, Vec::new())?,
        members: BTreeMap::new(),
        scratch: None,
        snapshots: BTreeMap::new(),
        deltas: BTreeMap::new(),
        marks: Vec::new(),
        before_update: None,
        pre_gossip: Default::default(),
        running: schedule
            .cluster
            .zip(profile.terms.as_ref())
            .map(|(cluster, terms)| Running::new(cluster, terms, rounds)),
    };
    driver.exchange.id_width = schedule.id_width();
    driver.exchange.placement.replicas = schedule.sides.clone();
    let outcome = match schedule.cluster {
        Some(cluster) => driver.run_cluster(cluster),
        None => driver.run(&parts),
    };
    let mut history = driver.exchange.close(outcome)?;
    if let Some(breakdown) = &mut history.breakdown {
        breakdown.is_scratch = driver.scratch == Some(breakdown.handle);
    }
    Ok(History {
        events: driver.world.into_events(),
        traffic: driver.running.map(Running::into_traffic),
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
    /// The network, if the subject makes its own messages.
    running: Option<Running<'a>>,
}

impl Driver<'_> {
    fn run(&mut self, parts: &[Part]) -> Result<(), Halt> {
        for parts in parts.chunk_by(|one, next| one.0 == next.0) {
            let index = parts[0].0;
            let step = &self.schedule.steps[index];
            self.exchange.step = index;
            let mut happening = None;
            for (_, part) in parts {
                happening = Some(match (happening, self.attempt(part)?) {
                    (None, first) => first,
                    (Some(Happening::Skipped(_)), again @ Happening::Skipped(_)) => again,
                    (Some(_), _) => Happening::Other,
                });
                self.part += 1;
            }
            self.exchange.history.happenings.extend(happening);
            let is_idle = matches!(step, Step::Cut { .. } | Step::Heal {})
                || (matches!(happening, Some(Happening::Skipped(_)))
                    && self.world.objection(step).is_some());
            if !is_idle {
                self.read_after(step);
            }
        }
        self.finish();
        Ok(())
    }

    fn read_after(&mut self, step: &Step) {
        // An edit has just read its writer.
        let is_edit = step.update().is_some() && self.profile.data_type().reads_writer();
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
        if !matches!(step, Step::Cut { .. }) {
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
            Step::Settle {} => return self.settle(),
            Step::Idle {
                replica,
                by,
                rounds,
            } => return self.idle(replica, by, rounds as usize),
            Step::Expect { replica, ref value } => {
                let normalize = |value: &mut _| self.profile.normalize(value);
                let value = self
                    .exchange
                    .history
                    .values
                    .keep(value.clone(), None, normalize);
                happening = Happening::Expected(self.exchange.next_read(), value);
                self.read(replica, false);
            }
            Step::Bulk(_) => unreachable!("a bulk is taken part by part"),
            network_step!() => unreachable!("only a cluster takes this step"),
            Step::Join { .. } | Step::Cut { .. } | Step::Heal {} => {}
        }
        self.apply(step);
        Ok(happening)
    }

    /// Only a step's actor can come to see more.
    fn apply(&mut self, step: &Step) {
        self.world.apply(step);
        step.replicas()
            .take(1)
            .for_each(|actor| self.refresh(actor));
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
            .told
            .push((self.exchange.step, stable));
        self.ask(replica, Op::CompactStable(marks));
    }

    fn update(
        &mut self,
        replica: Replica,
        intent: &Update,
        delta: Option<u32>,
    ) -> Result<Happening, Halt> {
        let index = self.exchange.step;
        let next = self.schedule.steps.get(index + 1);
        let next = next.filter(|_| self.schedule.steps[index].bulk().is_none());
        if matches!(next, Some(step @ Step::Laws { replicas }) if replicas[0] == replica && self.world.objection(step).is_none())
        {
            self.before_update = Some(self.save(replica));
        }
        let happening = self.edit(replica, intent, delta)?;
        if self.outlook.updates.get(&replica) == Some(&self.part) {
            let state = self.save(replica);
            self.pre_gossip
                .push((state, self.world.seen(replica).may().clone()));
        }
        Ok(happening)
    }

    /// Makes the update that the intent comes to, if it comes to one.
    fn edit(
        &mut self,
        replica: Replica,
        intent: &Update,
        delta: Option<u32>,
    ) -> Result<Happening, Halt> {
        let before = self
            .profile
            .data_type()
            .reads_writer()
            .then(|| self.exchange.next_read());
        let mut resolved = Ok(intent.clone());
        if let Some(before) = before {
            self.read(replica, false);
            if !self.profile.is_app() {
                self.exchange.flush()?;
                resolved = self.resolve(replica, intent, before);
            }
        }
        let update = match resolved {
            Ok(update) => update,
            Err(objection) => return Ok(Happening::Skipped(objection)),
        };
        let wanted = delta.filter(|delta| self.outlook.deltas.contains_key(delta));
        let slot = wanted.map(|_| self.exchange.take_slot());
        self.deltas.extend(wanted.zip(slot));
        let may = self.presume_update(replica, &update);
        let mark = self.world.tells_stable.then(|| self.exchange.take_slot());
        self.ask(replica, Op::Update(update.clone(), slot, mark));
        let mut happening = Happening::Declined;
        if let Some(deed) = self.exchange.deed(before)? {
            happening = Happening::Updated(self.world.events().len());
            self.exchange.history.deeds.push(deed);
            self.marks.extend(mark);
            self.apply(&Step::Update {
                replica,
                update,
                delta,
            });
        }
        if let Some(may) = may {
            self.confirm_update(replica, may, happening);
        }
        if before.is_some() {
            self.read(replica, false);
        }
        Ok(happening)
    }

    fn resolve(
        &self,
        writer: Replica,
        intent: &Update,
        read: usize,
    ) -> Result<Update, &'static str> {
        let (history, data_type) = (&self.exchange.history, self.profile.data_type());
        let Read { value, rival, .. } = history.reads[read];
        if rival.is_some_and(|rival| !history.values.are_equal(rival, value)) {
            return Err("the two adapters read differently, so no update fits both");
        }
        let seen = self
            .world
            .seen(writer)
            .without_gap()
            .expect("it may update");
        data_type
            .objection(intent, self.world.events(), seen)
            .map_or_else(|| data_type.resolve(intent, &history.value(read)), Err)
    }

    fn probe(&mut self, replicas: [Replica; 3]) {
        let (first, before_update) = (replicas[0], self.before_update.take());
        self.read(first, true);
        let states = replicas.map(|replica| self.save(replica));
        let handles = replicas.map(|replica| self.members[&replica].handle);
        let [side, second_side, _] = handles.map(|handle| self.exchange.placement.of(handle));
        let prober = Prober {
            scratch: self.scratch(first),
            states,
            before_update,
            handles: (self.profile.has(Feature::LiveMerge) && side == second_side)
                .then_some(handles),
            first: self
                .reader(first)
                .expect("a replica with a gap is not probed"),
        };
        prober.read_all(&mut self.exchange);
        states
            .into_iter()
            .chain(before_update)
            .for_each(|slot| self.exchange.release(slot));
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
        Some((handle, self.widened(reader?)))
    }

    fn read(&mut self, replica: Replica, with_state: bool) {
        if let Some((handle, reader)) = self.reader(replica) {
            self.exchange.read(handle, reader, with_state);
        }
    }

    fn read_all(&mut self, with_state: bool, but: Option<Replica>) {
        for (&replica, &Member { handle, reader }) in &self.members {
            if let Some(reader) = reader.filter(|_| but != Some(replica)) {
                self.exchange.read(handle, self.widened(reader), with_state);
            }
        }
    }
}
