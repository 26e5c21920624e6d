//! The moves that `sync` plans share, and how their schedules begin and end.

use super::SyncBuilder;
use crate::history::Replica;
use crate::schedule::{Fault, Mail, Schedule, Step};
use crate::spec::{Bias, SceneStep};

#[derive(Clone, Copy)]
pub enum Move {
    Update,
    Deliver,
    Drain,
    Tick,
    LinkUp,
    LinkDown,
    Notice,
    Lose,
    Repeat,
    Restart,
    /// A link comes up, and something happens before its ends have caught up.
    Handshake,
    /// An update gets part of the way to a neighbour, and then something goes wrong.
    InterruptedUpdate,
    /// Each replica on a walk hears from the last, and makes an update that follows that.
    Relay,
    /// A group of updates that the specification draws together.
    Scene,
}

impl SyncBuilder<'_> {
    /// Settles, perhaps goes on a little and settles again, and gives the schedule.
    pub(super) fn close(mut self) -> Schedule {
        self.settle();
        // Some faults spoil only what comes after the cluster has caught up, and many are healed by
        // any later update.
        while self.dice.percent(35) {
            self.faults_alone();
            if self.dice.percent(50) {
                self.random_moves(2);
            }
            self.settle();
        }
        let reads = self.draw_reads();
        self.finish(reads)
    }

    /// Half of the schedules begin with a running cluster, often one that holds something.
    pub(super) fn open(&mut self) {
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3, 5]) {
            self.actor = self.any_member();
            self.write(Bias::Creating);
        }
        // With timers, one settling costs more than all other steps together.
        if self
            .dice
            .percent(if self.profile.is_timed() { 20 } else { 50 })
        {
            self.settle();
            return self.cut_unused();
        }
        let joiner = (self.has(Fault::Join) && self.dice.percent(50)).then(|| self.any_member());
        let chance = self.dice.pick(&[30, 100, 100]);
        for (ends, _) in self.state.links.clone() {
            if joiner.is_none_or(|joiner| !ends.contains(&joiner)) && self.dice.percent(chance) {
                self.link_up(ends);
            }
        }
        if self.dice.percent(50) {
            self.steps.push(Step::Drain {});
        }
    }

    /// A few faults or ticks, and no update.
    fn faults_alone(&mut self) {
        let kinds = [
            (Fault::Restart, Move::Restart),
            (Fault::Partition, Move::LinkDown),
            (Fault::Duplicate, Move::Repeat),
        ];
        let possible = kinds.into_iter().filter(|&(fault, _)| self.has(fault));
        let possible: Vec<_> = possible.map(|(_, kind)| kind).chain([Move::Tick]).collect();
        for _ in 0..self.dice.pick(&[1, 1, 2, 3]) {
            self.actor = self.any_member();
            let kind = self.dice.pick(&possible);
            self.make(kind);
        }
    }

    pub(super) fn make(&mut self, kind: Move) {
        let (replica, peer) = (self.actor, self.neighbour());
        match kind {
            Move::Update => self.update(),
            Move::Deliver => {
                for _ in 0..self.dice.pick(&[1, 1, 2, 4]) {
                    let mail = self.mail();
                    self.steps.push(Step::Receive(mail));
                }
            }
            Move::Drain => self.steps.push(Step::Drain {}),
            Move::Tick => self.tick(replica),
            Move::LinkUp => {
                let down = self.state.links.iter().filter(|(_, is_up)| !is_up);
                let down: Vec<_> = down.map(|&(ends, _)| ends).collect();
                if !down.is_empty() {
                    let ends = self.dice.pick(&down);
                    self.link_up(ends);
                }
            }
            Move::LinkDown => self.link_down([replica, peer]),
            Move::Notice => {
                if !self.state.unnoticed_breaks.is_empty() {
                    let [replica, peer] = self
                        .state
                        .unnoticed_breaks
                        .swap_remove(self.dice.below(self.state.unnoticed_breaks.len()));
                    self.steps.push(Step::Notice { replica, peer });
                }
            }
            Move::Lose => {
                let position = self.position();
                let mail = Mail {
                    position,
                    ..self.mail()
                };
                self.steps.push(Step::Lose(mail));
            }
            Move::Repeat => {
                let any = self.dice.below(100) as i32;
                let position = self.dice.pick(&[-1, -2, 0, any, any, any]);
                let mail = Mail {
                    position,
                    ..self.mail()
                };
                self.steps.push(Step::Repeat(mail));
            }
            Move::Restart => self.restart(replica),
            Move::Handshake => self.handshake(replica, peer),
            Move::InterruptedUpdate => self.interrupted_update([replica, peer]),
            Move::Relay => {
                for _ in 0..self.dice.between(2, 4) {
                    self.write(Bias::None);
                    let next = self.neighbour();
                    self.pass_on(self.actor, next);
                    self.actor = next;
                }
            }
            Move::Scene => self.scene(),
        }
    }

    pub(super) fn handshake(&mut self, replica: Replica, peer: Replica) {
        self.link_down([replica, peer]);
        for _ in 0..self.dice.below(3) {
            self.actor = self.dice.pick(&[replica, peer]);
            self.write(Bias::None);
        }
        self.reconnect([replica, peer]);
    }

    pub(super) fn reconnect(&mut self, [replica, peer]: [Replica; 2]) {
        let last = self.actor;
        self.link_up([replica, peer]);
        for _ in 0..self.dice.pick(&[0, 0, 1, 2, 3]) {
            let (from, to) = self.dice.pick(&[(replica, peer), (peer, replica)]);
            if self.dice.percent(self.state.tick_percent / 2) {
                self.tick(from);
            }
            self.steps.push(Step::Receive(Mail::on(from, to, 0)));
        }
        self.actor = self.dice.pick(&[replica, peer, last]);
        match self.dice.below(6) {
            0 | 1 => self.link_down([replica, peer]),
            2 if self.has(Fault::Restart) => self.restart(self.actor),
            3 => {
                self.actor = self.any_member();
                self.update();
            }
            _ => self.write(Bias::None),
        }
    }

    fn scene(&mut self) {
        let mut cast = self.writers();
        self.dice.shuffle(&mut cast);
        for cue in self.author.scene(&cast, &mut self.dice) {
            match cue {
                SceneStep::Edit(replica, update) => self.push_update(replica, update),
                SceneStep::Tell { to, from } if self.state.cluster.are_peers(to, from) => {
                    self.pass_on(from, to)
                }
                SceneStep::Tell { .. } => self.steps.push(Step::Drain {}),
                SceneStep::Gather => self.settle(),
            }
        }
    }
}
