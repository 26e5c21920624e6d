//! What the actor of a hostile schedule does in one move.

use super::RandomBuilder;
use super::mix::Move;
use crate::history::Update;
use crate::schedule::{Fault, Step};
use crate::spec::Bias;

impl RandomBuilder<'_> {
    pub(super) fn make(&mut self, kind: Move) {
        let replica = self.actor;
        match kind {
            Move::Update => {
                self.update();
                if self.dice.percent(self.state.mix.pass_on) {
                    self.actor = self.peer();
                    self.sync(self.actor, replica);
                }
            }
            Move::Burst => {
                let count = 2 + self.dice.below(4);
                self.burst(count);
            }
            Move::SameUpdate => self.same_update(),
            Move::Sync => {
                let from = self.peer();
                self.sync(replica, from);
            }
            Move::Send => {
                let snapshot = self.send(replica);
                self.broadcast(|replica| Step::Deliver { replica, snapshot });
            }
            Move::Arrive => _ = self.arrive(),
            Move::Repeat if !self.state.delivered.is_empty() => {
                let again = self.dice.pick(&self.state.delivered);
                self.push(again);
            }
            Move::Partition => self.partition(),
            Move::StaleRestart if self.state.snapshots > 0 => {
                let snapshot = self.dice.between(1, self.state.snapshots.into()) as u32;
                self.actor = self
                    .world
                    .snapshot(snapshot)
                    .map_or(replica, |&(sender, _)| sender);
                self.push(Step::StaleRestart {
                    replica: self.actor,
                    snapshot,
                });
            }
            Move::Join if self.has_room() => self.join(),
            Move::Laws => {
                // An update just before lets the laws judge that update too.
                self.update();
                let mut others = self.others(replica);
                self.dice.shuffle(&mut others);
                let other = |index: usize| others.get(index).copied().unwrap_or(replica);
                self.push(Step::Laws {
                    replicas: [replica, other(0), other(1)],
                });
            }
            Move::Repeat | Move::StaleRestart | Move::Join => self.make(Move::Update),
        }
    }

    /// The actor updates; with a gap it may not, and fetches a missing delta instead.
    pub(super) fn update(&mut self) {
        let replica = self.actor;
        if self.fetch_missing(replica) {
            return;
        }
        let update = self.draw_update(replica, self.state.bias);
        self.write(update);
    }

    pub(super) fn write(&mut self, update: Update) {
        let replica = self.actor;
        let delta = self
            .state
            .mix
            .deltas
            .then(|| self.world.events().len() as u32 + 1);
        self.push(Step::Update {
            replica,
            update,
            delta,
        });
        if let Some(delta) = delta {
            self.broadcast(|replica| Step::DeliverDelta { replica, delta });
        }
    }

    pub(super) fn burst(&mut self, count: usize) {
        let from = self.actor;
        for _ in 0..count {
            self.update();
            if !self.state.mix.deltas && self.dice.percent(1) {
                let listener = self.peer();
                self.sync(listener, from);
            }
        }
        // A restart or compaction after each message of a long queue would double the schedule.
        let is_short = self.state.in_flight.len() < 20;
        while self.arrive() {
            if is_short {
                self.maybe_compact_or_restart(self.actor);
            }
        }
    }

    fn same_update(&mut self) {
        let listener = self.actor;
        self.state.bias = Bias::Creating;
        for writer in self.members.clone() {
            self.actor = writer;
            self.update();
            self.state.bias = Bias::Repeating;
        }
        (self.actor, self.state.bias) = (listener, Bias::None);
        for from in self.others(listener) {
            self.sync(listener, from);
        }
        self.maybe_compact_or_restart(listener);
        self.update();
    }

    /// A newcomer may hear the latest delta before any state, and old messages after it.
    pub(super) fn join(&mut self) {
        let replica = self.add_member();
        self.actor = replica;
        self.push(Step::Join { replica });
        if self.state.snapshots > 0 && self.state.mix.has(Fault::Delay) {
            let snapshot = self.dice.between(1, self.state.snapshots.into()) as u32;
            self.state
                .in_flight
                .push(Step::Deliver { replica, snapshot });
        }
        if self.dice.percent(70) {
            self.push(Step::DeliverDelta {
                replica,
                delta: self.world.events().len() as u32,
            });
        }
        if self.dice.percent(70) {
            let from = self.peer();
            self.sync(replica, from);
        }
    }
}
