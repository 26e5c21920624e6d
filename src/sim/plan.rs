//! Turns a schedule into requests, and into what must be true of the replies.
//!
//! Nothing here depends on a subject, only on its profile. So one plan serves a type and all its
//! mutants, and an adapter can be sent many requests at once.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::reach::Reach;
use super::{Against, Check, Situation};
use crate::schedule::{Reads, Replica, Schedule, Step, World};
use crate::spec::{Clock, Expected, Kind, Profile, Seen, Spec};
use crate::subject::{Op, Request, Script};

#[derive(Debug)]
pub struct Plan {
    pub schedule: Schedule,
    pub kind: Kind,
    pub script: Script,
    /// For each step, why it is skipped, if it is.
    pub objections: Vec<Option<&'static str>>,
    /// For each step, how many requests come before the next one.
    request_ends: Vec<usize>,
    /// One for each read in the script.
    pub reads: Vec<Read>,
    pub assertions: Vec<Assertion>,
    pub expectations: Vec<Expected>,
    pub oracle_promise: &'static str,
    pub reach: BTreeMap<Situation, u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// The index of the step that it follows.
    pub step: usize,
    pub reader: Reader,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Replica(Replica),
    /// A fresh object that merged the states in this formula, where `{0}` is the first replica of
    /// the step.
    Scratch(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Assertion {
    pub check: Check,
    pub read: usize,
    pub against: Against,
}

impl Plan {
    pub fn new(schedule: Schedule, profile: &Profile) -> Self {
        let mut planner = Planner::new(&schedule, profile);
        for (index, step) in schedule.steps.iter().enumerate() {
            planner.step = index;
            planner.plan_step(step);
            if index + 1 == schedule.steps.len() {
                planner.finish();
            }
            planner
                .plan
                .request_ends
                .push(planner.plan.script.requests.len());
        }
        let Planner { plan, reach, .. } = planner;
        Self {
            schedule,
            reach: reach.counts,
            ..plan
        }
    }

    pub fn step_of_request(&self, request: usize) -> usize {
        self.request_ends.partition_point(|&end| end <= request)
    }
}

/// What the planner keeps for a replica that exists.
struct Member {
    handle: usize,
    /// The specification, and the updates that it has been shown.
    oracle: Option<(Box<dyn Spec>, Clock)>,
    /// The slot of the state before its last update, if a law step comes next.
    before_update: Option<usize>,
    /// `None` while it has a gap.
    last_read: Option<usize>,
}

pub(super) struct Planner<'a> {
    schedule: &'a Schedule,
    pub profile: &'a Profile,
    world: World,
    reach: Reach,
    plan: Plan,
    step: usize,
    members: BTreeMap<Replica, Member>,
    /// Handles are given out in order, so that an adapter can keep its objects in a list.
    handles: usize,
    scratch: Option<usize>,
    has_peers: bool,
    scratches_made: u8,
    slots: usize,
    snapshot_slots: BTreeMap<u32, usize>,
    /// Holds a key for each delta that is ever delivered; no other is worth keeping.
    delta_slots: BTreeMap<u32, usize>,
    last_updates: BTreeSet<usize>,
    /// Each replica's state after its last update, and what these have seen between them.
    pre_gossip: (Vec<usize>, Seen),
    /// For each set of seen updates: the first read of it, and the oracle's expectation.
    known: HashMap<Clock, (usize, Option<usize>)>,
}

impl<'a> Planner<'a> {
    fn new(schedule: &'a Schedule, profile: &'a Profile) -> Self {
        let (mut delta_slots, mut last_updates) = (BTreeMap::new(), BTreeMap::new());
        for (index, step) in schedule.steps.iter().enumerate() {
            match *step {
                Step::DeliverDelta { delta, .. } => delta_slots.insert(delta, 0),
                Step::Update { replica, .. } => last_updates.insert(replica, index),
                _ => None,
            };
        }
        let plan = Plan {
            schedule: Schedule::default(),
            kind: profile.kind,
            script: Script::default(),
            objections: Vec::new(),
            request_ends: Vec::new(),
            reads: Vec::new(),
            assertions: Vec::new(),
            expectations: Vec::new(),
            oracle_promise: profile.oracle().map_or("", |oracle| oracle.promise()),
            reach: BTreeMap::new(),
        };
        Self {
            schedule,
            profile,
            world: World::new(profile),
            reach: Reach::default(),
            plan,
            step: 0,
            members: BTreeMap::new(),
            handles: 0,
            scratch: None,
            has_peers: schedule.replicas().len() > 1,
            scratches_made: 0,
            slots: 0,
            snapshot_slots: BTreeMap::new(),
            delta_slots,
            last_updates: last_updates.into_values().collect(),
            pre_gossip: Default::default(),
            known: HashMap::new(),
        }
    }

    fn plan_step(&mut self, step: &Step) {
        let objection = self.world.objection(step);
        self.plan.objections.push(objection);
        if objection.is_some() {
            return;
        }
        let is_read = self.schedule.reads == Reads::EveryStep;
        if is_read {
            self.reach.observe(step, &self.world);
        }
        self.world.apply(step);
        if matches!(step, Step::Cut { .. } | Step::Heal {}) {
            return;
        }
        step.replicas().for_each(|replica| self.admit(replica));
        // A step that must leave some replica's read as it was.
        let unchanged = match *step {
            Step::LiveMerge { from, .. } => Some((Check::Purity, from)),
            Step::Restart { replica } => Some((Check::RoundTrip, replica)),
            _ => None,
        };
        let before = unchanged.and_then(|(_, replica)| self.members[&replica].last_read);
        self.send_requests(step);
        if is_read {
            self.read_all(false);
        }
        if let Some(((check, replica), before)) = unchanged.zip(before).filter(|_| is_read)
            && let Some(after) = self.members[&replica].last_read
        {
            self.assert_same(check, after, before);
        }
    }

    fn admit(&mut self, replica: Replica) {
        if !self.members.contains_key(&replica) {
            let oracle = self
                .profile
                .oracle()
                .map(|oracle| (oracle, Clock::default()));
            let handle = self.next_handle();
            self.members.insert(
                replica,
                Member {
                    handle,
                    oracle,
                    before_update: None,
                    last_read: None,
                },
            );
            self.request(self.handle(replica), Op::New(replica));
        }
    }

    fn next_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles - 1
    }

    pub fn handle(&self, replica: Replica) -> usize {
        self.members[&replica].handle
    }

    /// The handle of the scratch object.
    pub fn scratch(&mut self) -> usize {
        let handle = self.scratch.unwrap_or_else(|| self.next_handle());
        *self.scratch.insert(handle)
    }

    fn member(&mut self, replica: Replica) -> &mut Member {
        self.members
            .get_mut(&replica)
            .expect("a step admits its replicas first")
    }

    fn send_requests(&mut self, step: &Step) {
        let (replica, op) = match *step {
            Step::Update {
                replica,
                ref update,
                delta,
            } => {
                let next = self.schedule.steps.get(self.step + 1);
                let laws_follow =
                    matches!(next, Some(Step::Laws { replicas }) if replicas[0] == replica);
                self.member(replica).before_update =
                    laws_follow.then(|| self.save(self.handle(replica)));
                let kept = delta.and_then(|delta| self.delta_slots.get_mut(&delta));
                let keep_delta = kept.map(|slot| *slot = self.slots).is_some();
                self.request(
                    self.handle(replica),
                    Op::Update {
                        update: update.clone(),
                        keep_delta,
                    },
                );
                if self.last_updates.contains(&self.step) && self.has_peers {
                    let state = self.save(self.handle(replica));
                    self.pre_gossip.0.push(state);
                    self.pre_gossip.1.join(self.world.seen(replica));
                }
                return;
            }
            Step::Send { replica, snapshot } => {
                let state = self.save(self.handle(replica));
                self.snapshot_slots.insert(snapshot, state);
                return;
            }
            Step::Laws { replicas } => {
                let before_update = self.member(replicas[0]).before_update.take();
                return self.plan_laws(replicas, before_update);
            }
            Step::Merge { replica, from } => {
                (replica, Op::MergeState(self.save(self.handle(from))))
            }
            Step::LiveMerge { replica, from } => (replica, Op::MergeObject(self.handle(from))),
            Step::Deliver { replica, snapshot } => {
                (replica, Op::MergeState(self.snapshot_slots[&snapshot]))
            }
            Step::DeliverDelta { replica, delta } => {
                (replica, Op::MergeDelta(self.delta_slots[&delta]))
            }
            Step::Restart { replica } => {
                (replica, Op::Load(replica, self.save(self.handle(replica))))
            }
            Step::StaleRestart { replica, snapshot } => {
                self.member(replica).oracle = self
                    .profile
                    .oracle()
                    .map(|oracle| (oracle, Clock::default()));
                (replica, Op::Load(replica, self.snapshot_slots[&snapshot]))
            }
            Step::Compact { replica } => (replica, Op::Compact),
            Step::Join { .. } | Step::Cut { .. } | Step::Heal {} => return,
        };
        self.request(self.handle(replica), op);
    }

    /// Reads every replica once more, and compares those that have seen it all with the join.
    fn finish(&mut self) {
        self.read_all(true);
        let (states, seen) = std::mem::take(&mut self.pre_gossip);
        let converged = self
            .members
            .iter()
            .filter(|&(&replica, _)| *self.world.seen(replica) == seen);
        let converged: Vec<_> = converged
            .filter_map(|(_, member)| member.last_read)
            .collect();
        // With one replica there has been no gossip to judge.
        if converged.len() > 1 && !states.is_empty() {
            self.merge_afresh(states.into_iter().map(Op::MergeState));
            let join = self.read_scratch("the join of all pre-gossip states");
            converged
                .into_iter()
                .for_each(|read| self.assert_same(Check::Convergence, read, join));
        }
        // The next schedule may put these ids under other handles, and no two live objects may
        // have written under one id.
        for handle in 0..self.handles {
            self.renew(handle);
        }
    }

    fn read_all(&mut self, with_state: bool) {
        let replicas: SmallVec<[_; 16]> = self.members.keys().copied().collect();
        for replica in replicas {
            self.read_replica(replica, with_state);
        }
    }

    /// Reads a replica and judges its value, unless it has a gap.
    pub fn read_replica(&mut self, replica: Replica, with_state: bool) -> Option<usize> {
        let seen = self.world.seen(replica).without_gap().cloned();
        let read = seen
            .is_some()
            .then(|| self.read(self.handle(replica), Reader::Replica(replica), with_state));
        self.member(replica).last_read = read;
        let (seen, read) = seen.zip(read)?;
        let expectation = match self.known.get(&seen) {
            Some(&(first, expectation)) => {
                self.assert_same(Check::Agreement, read, first);
                expectation
            }
            None => {
                let expectation = self.consult_oracle(replica, &seen);
                self.known.insert(seen, (read, expectation));
                expectation
            }
        };
        let against = expectation.map(Against::Spec);
        self.plan
            .assertions
            .extend(against.map(|against| Assertion {
                check: Check::Oracle,
                read,
                against,
            }));
        Some(read)
    }

    /// Shows the replica's oracle only what is new to it, so that no history is read twice.
    fn consult_oracle(&mut self, replica: Replica, seen: &Clock) -> Option<usize> {
        let (oracle, shown) = self.members.get_mut(&replica)?.oracle.as_mut()?;
        self.world
            .news(seen, shown)
            .for_each(|event| oracle.observe(event));
        shown.clone_from(seen);
        self.plan
            .expectations
            .push(oracle.expected().normalized(self.profile.kind));
        Some(self.plan.expectations.len() - 1)
    }

    /// Puts an empty object under `handle`, with an id that never writes.
    fn renew(&mut self, handle: usize) {
        self.scratches_made = self.scratches_made % 10 + 1;
        self.request(
            handle,
            Op::New(Replica(Replica::LAST.0 + self.scratches_made)),
        );
    }

    /// Makes a new scratch object, and has it merge `sources`.
    pub fn merge_afresh(&mut self, sources: impl IntoIterator<Item = Op>) {
        let scratch = self.scratch();
        self.renew(scratch);
        sources
            .into_iter()
            .for_each(|merge| self.request(scratch, merge));
    }

    pub fn read_scratch(&mut self, formula: &'static str) -> usize {
        let scratch = self.scratch();
        self.read(scratch, Reader::Scratch(formula), true)
    }

    fn read(&mut self, handle: usize, reader: Reader, with_state: bool) -> usize {
        self.request(handle, Op::Read { with_state });
        self.plan.reads.push(Read {
            step: self.step,
            reader,
        });
        self.plan.reads.len() - 1
    }

    /// Returns the slot that the state will be in.
    pub fn save(&mut self, handle: usize) -> usize {
        self.request(handle, Op::Save);
        self.slots - 1
    }

    pub fn request(&mut self, handle: usize, op: Op) {
        self.slots += usize::from(op.fills_slot());
        self.plan.script.requests.push(Request { handle, op });
    }

    pub fn assert_same(&mut self, check: Check, read: usize, other: usize) {
        self.plan.assertions.push(Assertion {
            check,
            read,
            against: Against::Read(other),
        });
    }
}
