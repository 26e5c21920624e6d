//! The shapes in which the faults of a sync layer show.

use super::{Director, Plot};
use crate::history::Replica;
use crate::schedule::{Fault, Mail, Reads, Schedule, Step};
use crate::spec::{Cue, Link, Mood};

#[derive(Clone, Copy)]
enum Move {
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
    Accident,
    /// Each replica on a walk hears from the last, and makes an update that follows that.
    Relay,
    /// The specification's own meeting of updates.
    Scene,
}

impl Director<'_> {
    pub(super) fn direct(mut self, plot: Plot) -> Schedule {
        self.open();
        match plot {
            Plot::Accidents => {
                let peer = self.neighbour();
                let ends = [self.actor, peer];
                (0..self.dice.pick(&[1, 1, 2, 2, 3])).for_each(|_| self.accident(ends));
            }
            Plot::Mixed(moves) => self.mingle(moves),
            Plot::Absence(most) => self.absence(most),
        }
        self.settle();
        // Some faults spoil only what comes after the cluster has caught up, and many are healed by
        // any later update.
        while self.dice.percent(35) {
            self.mishap();
            if self.dice.percent(50) {
                self.mingle(2);
            }
            self.settle();
        }
        Schedule {
            reads: if self.dice.percent(10) {
                Reads::AtEnd
            } else {
                Reads::EveryStep
            },
            cluster: Some(self.cluster),
            steps: self.steps,
            ..Schedule::default()
        }
    }

    /// Half of the schedules begin with a running cluster, often one that holds something.
    fn open(&mut self) {
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3, 5]) {
            self.actor = self.anyone();
            self.write(Mood::Making);
        }
        if self.dice.percent(50) {
            self.settle();
            return self.cut_unused();
        }
        let joiner = (self.has(Fault::Join) && self.dice.percent(50)).then(|| self.anyone());
        let chance = self.dice.pick(&[30, 100, 100]);
        for (ends, _) in self.links.clone() {
            if joiner.is_none_or(|joiner| !ends.contains(&joiner)) && self.dice.percent(chance) {
                self.raise(ends);
            }
        }
        if self.dice.percent(50) {
            self.steps.push(Step::Drain {});
        }
    }

    /// One fault, and no update.
    fn mishap(&mut self) {
        let kinds = [
            (Fault::Restart, Move::Restart),
            (Fault::Partition, Move::LinkDown),
            (Fault::Duplicate, Move::Repeat),
        ];
        let possible = kinds.into_iter().filter(|&(fault, _)| self.has(fault));
        let possible: Vec<_> = possible.map(|(_, kind)| kind).chain([Move::Tick]).collect();
        for _ in 0..self.dice.pick(&[1, 1, 2, 3]) {
            self.actor = self.anyone();
            let kind = self.dice.pick(&possible);
            self.make(kind);
        }
    }

    /// Each call switches some kinds of move off, and weights the rest unevenly.
    fn mingle(&mut self, moves: usize) {
        let (breaks, restarts) = (self.has(Fault::Partition), self.has(Fault::Restart));
        let is_connection = self.terms.link == Link::Connection;
        let kinds = [
            (Move::Update, true, 100, 7),
            (Move::Deliver, true, 90, 5),
            (Move::Drain, true, 60, 1),
            (Move::Tick, true, 75, 3),
            (Move::LinkUp, true, 90, 2),
            (Move::LinkDown, breaks, 90, 2),
            (Move::Notice, breaks && is_connection, 70, 1),
            (Move::Lose, self.has(Fault::Loss), 100, 3),
            (Move::Repeat, self.has(Fault::Duplicate), 100, 3),
            (Move::Restart, restarts, 80, 2),
            (Move::Handshake, breaks, 60, 2),
            (Move::Accident, true, 60, 2),
            (Move::Relay, true, 40, 1),
            (Move::Scene, self.author.has_scenes(), 30, 1),
        ];
        let mut mix = Vec::new();
        for (kind, is_possible, chance, weight) in kinds {
            if is_possible && self.dice.percent(chance) {
                mix.push((kind, weight * self.dice.between(1, 3)));
            }
        }
        let (sticky, checking) = (self.dice.pick(&[0, 40, 70]), self.dice.pick(&[0, 0, 5, 20]));
        for _ in 0..=moves / 2 + self.dice.below(moves) {
            if !self.dice.percent(sticky) {
                self.actor = self.anyone();
            }
            let choice = self.dice.weighted(mix.iter().map(|&(_, weight)| weight));
            self.make(mix[choice].0);
            if !self.has(Fault::Delay) && self.dice.percent(30) {
                self.steps.push(Step::Drain {});
            }
            if self.dice.percent(checking) {
                self.settle();
            }
            if self.dice.percent(self.compacting) {
                self.steps.push(Step::Compact {
                    replica: self.actor,
                });
            }
        }
    }

    fn make(&mut self, kind: Move) {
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
                let down = self.links.iter().filter(|(_, is_up)| !is_up);
                let down: Vec<_> = down.map(|&(ends, _)| ends).collect();
                if !down.is_empty() {
                    let ends = self.dice.pick(&down);
                    self.raise(ends);
                }
            }
            Move::LinkDown => self.cut([replica, peer]),
            Move::Notice => {
                if !self.unaware.is_empty() {
                    let [replica, peer] = self
                        .unaware
                        .swap_remove(self.dice.below(self.unaware.len()));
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
            Move::Accident => self.accident([replica, peer]),
            Move::Relay => {
                for _ in 0..self.dice.between(2, 4) {
                    let next = self.neighbour();
                    self.write(Mood::Usual);
                    self.tell(self.actor, next);
                    self.actor = next;
                }
            }
            Move::Scene => self.scene(),
        }
    }

    fn accident(&mut self, mut ends: [Replica; 2]) {
        if self.dice.percent(25) {
            ends.reverse();
        }
        let [writer, peer] = ends;
        self.raise(ends);
        self.actor = writer;
        for _ in 0..self.dice.pick(&[1, 1, 1, 2, 3]) {
            self.write(Mood::Usual);
            if self.dice.percent(self.ticking) {
                self.tick(writer);
            }
        }
        if self.dice.percent(self.ticking / 3) {
            self.tick(peer);
        }
        let mut way = (writer, peer);
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 1, 2, 2, 3, 4]) {
            let position = self.position();
            self.steps
                .push(Step::Receive(Mail::on(way.0, way.1, position)));
            way = (way.1, way.0);
        }
        if self.dice.percent(30) {
            self.steps.push(Step::Drain {});
            if self.dice.percent(50) {
                let early = self.dice.pick(&ends);
                self.tick(early);
                self.steps.push(Step::Drain {});
            }
        }
        let faults = [
            Fault::Restart,
            Fault::Restart,
            Fault::Partition,
            Fault::Loss,
            Fault::Duplicate,
        ];
        let faults: Vec<_> = faults
            .into_iter()
            .filter(|&fault| self.has(fault))
            .map(Some)
            .chain([None])
            .collect();
        let (fault, position) = (self.dice.pick(&faults), self.dice.pick(&[0, -1]));
        self.actor = self.dice.pick(&ends);
        let mail = Mail::on(way.0, way.1, position);
        if fault == Some(Fault::Restart) {
            self.restart(self.actor);
        } else if fault == Some(Fault::Partition) {
            self.cut(ends);
        } else if fault == Some(Fault::Loss) {
            self.steps.push(Step::Lose(mail));
        } else if fault == Some(Fault::Duplicate) {
            self.make(Move::Repeat);
        }
        if self.dice.percent(50) {
            self.write(Mood::Making);
        }
        if self.terms.link == Link::Connection && self.dice.percent(35) {
            self.reconnect(ends);
        }
        if self.has(Fault::Duplicate) && self.dice.percent(30) {
            self.make(Move::Repeat);
        }
    }

    fn handshake(&mut self, replica: Replica, peer: Replica) {
        self.cut([replica, peer]);
        for _ in 0..self.dice.below(3) {
            self.actor = self.dice.pick(&[replica, peer]);
            self.write(Mood::Usual);
        }
        self.reconnect([replica, peer]);
    }

    fn reconnect(&mut self, [replica, peer]: [Replica; 2]) {
        let last = self.actor;
        self.raise([replica, peer]);
        for _ in 0..self.dice.pick(&[0, 0, 1, 2, 3]) {
            let (from, to) = self.dice.pick(&[(replica, peer), (peer, replica)]);
            if self.dice.percent(self.ticking / 2) {
                self.tick(from);
            }
            self.steps.push(Step::Receive(Mail::on(from, to, 0)));
        }
        self.actor = self.dice.pick(&[replica, peer, last]);
        match self.dice.below(6) {
            0 | 1 => self.cut([replica, peer]),
            2 if self.has(Fault::Restart) => self.restart(self.actor),
            3 => {
                self.actor = self.anyone();
                self.update();
            }
            _ => self.write(Mood::Usual),
        }
    }

    /// Code that bounds a log, a page or its tombstones goes wrong only after a long silence.
    fn absence(&mut self, most: usize) {
        // The last is at the edge of every topology, so the others go on hearing from one another.
        let (last, any) = (
            Replica::at(usize::from(self.cluster.replicas) - 1),
            self.anyone(),
        );
        let absent = self.dice.pick(&[last, any]);
        if self.dice.percent(70) {
            for _ in 0..self.dice.between(1, 6) {
                self.actor = self.anyone();
                self.write(Mood::Making);
            }
            self.settle();
        }
        for peer in self.cluster.peers(absent) {
            self.cut([absent, peer]);
        }
        let missed = self.dice.between(most.div_ceil(2) as u64, most as u64);
        let mood = self.dice.pick(&[Mood::Usual, Mood::Usual, Mood::Making]);
        let (turns, upkeep) = (
            self.dice.pick(&[0, 10, 100, 100]),
            self.dice.pick(if missed > 40 {
                &[0, 5, 20]
            } else {
                &[0, 70, 100, 100]
            }),
        );
        self.actor = self.anyone();
        for _ in 0..missed {
            if self.dice.percent(turns) {
                self.actor = self.anyone();
            }
            self.write(mood);
            if self.dice.percent(upkeep) {
                self.spread(self.actor);
            }
        }
        // Timers go on, and may give the absent replica up.
        for _ in 0..self.dice.below(3) {
            self.cluster
                .members()
                .for_each(|replica| self.tick(replica));
            self.steps.push(Step::Drain {});
        }
        if self.dice.percent(60) {
            self.actor = absent;
            let peer = self.neighbour();
            self.handshake(absent, peer);
            self.mingle(4);
        }
    }

    fn scene(&mut self) {
        let mut cast: Vec<_> = self.cluster.members().collect();
        self.dice.shuffle(&mut cast);
        for cue in self.author.scene(&cast, &mut self.dice) {
            match cue {
                Cue::Edit(replica, update) => self.push_update(replica, update),
                Cue::Tell { to, from } if self.cluster.are_peers(to, from) => self.tell(from, to),
                Cue::Tell { .. } => self.steps.push(Step::Drain {}),
                Cue::Gather => self.settle(),
            }
        }
    }
}
