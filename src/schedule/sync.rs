//! Schedules for a subject that makes its own messages. They cannot know what is in flight, so a
//! step names a link or a position, and does nothing if it finds no message there.

use super::{Cluster, Fault, Mail, Reads, Schedule, Step, Workload};
use crate::history::{Replica, Update};
use crate::spec::{Author, Cue, Dice, Feature, Link, Mood, Profile, Style, Terms, Turn};

/// The schedules of one seed, short ones first.
pub fn sync_schedules<'a>(
    seed: u64,
    profile: &'a Profile,
    terms: &'a Terms,
    workload: &'a Workload,
) -> impl Iterator<Item = Schedule> + 'a {
    let Workload { ops, elements, .. } = *workload;
    // Settling is most of a short schedule's cost, so a subject that needs many rounds gets fewer.
    let share = |count: usize| {
        (count * 3 * Terms::USUAL_ROUNDS as usize / terms.rounds as usize)
            .clamp(count.div_ceil(8), count)
    };
    let (few, many) = (elements.min(3), (elements * elements).min(64));
    // An app's repairs are updates too, and the promise covers only so many.
    let longest = (5 * ops / 2).min(if profile.is_app() { 80 } else { 200 });
    let plots = [
        (share(10), Plot::Accidents, few),
        (share(10), Plot::Accidents, many),
        (share(4), Plot::Mixed(ops.min(4)), few),
        (share(4), Plot::Mixed(ops.min(4)), many),
        (share(10), Plot::Mixed(ops.min(12)), few),
        (share(8), Plot::Mixed(ops.min(12)), many),
        (share(6), Plot::Absence(longest.min(8)), many),
        (share(4), Plot::Mixed(ops.min(40)), elements.min(8)),
        (share(2), Plot::Absence(longest.min(40)), many),
        (1, Plot::Absence(longest), many),
    ];
    let plots = plots
        .into_iter()
        .flat_map(|(count, plot, pool)| std::iter::repeat_n((plot, pool), count));
    plots.zip(1..).map(move |((plot, pool), stream)| {
        Director::new(
            Dice::new(seed, stream),
            profile,
            terms,
            workload,
            plot,
            pool,
        )
        .direct(plot)
    })
}

#[derive(Clone, Copy)]
enum Plot {
    /// Little else happens, since most faults are healed by any later update.
    Accidents,
    /// About so many moves.
    Mixed(usize),
    /// One replica misses up to so many updates.
    Absence(usize),
}

impl Plot {
    /// A third replica heals many a fault between two, and others take three to show.
    fn sizes(self) -> &'static [usize] {
        match self {
            Self::Accidents => &[2, 2, 2, 2, 3, 3, 4],
            Self::Mixed(_) => &[2, 2, 3, 3, 3, 4, 4, 5],
            Self::Absence(_) => &[2, 3, 3, 3, 4, 5],
        }
    }
}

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

struct Director<'a> {
    dice: Dice,
    author: Box<dyn Author + 'a>,
    cluster: Cluster,
    terms: &'a Terms,
    /// Those that this schedule has, and that the subject and its link can.
    faults: Vec<Fault>,
    /// The links that are used before the cluster settles, and whether each is up.
    links: Vec<([Replica; 2], bool)>,
    /// The ends that may yet notice a break, each with its peer.
    unaware: Vec<[Replica; 2]>,
    /// The chances in percent that an update is delivered at once, that its writer then ticks, and
    /// that the actor compacts after a move.
    eager: u64,
    ticking: u64,
    compacting: u64,
    actor: Replica,
    steps: Vec<Step>,
}

impl<'a> Director<'a> {
    fn new(
        mut dice: Dice,
        profile: &'a Profile,
        terms: &'a Terms,
        workload: &Workload,
        plot: Plot,
        pool: usize,
    ) -> Self {
        let most = workload
            .most_hostile_replicas()
            .clamp(2, Terms::MOST_REPLICAS.into());
        let cluster = Cluster {
            topology: dice.pick(&Vec::from_iter(terms.topologies.iter().copied())),
            replicas: dice.pick(plot.sizes()).min(most) as u8,
        };
        let is_possible = |fault: Fault| {
            let needs_datagrams = [Fault::Loss, Fault::Duplicate, Fault::Reorder].contains(&fault);
            (fault != Fault::Restart || profile.has(Feature::Load))
                && (!needs_datagrams || terms.link == Link::Datagram)
        };
        let faults = workload.faults.iter().copied();
        let faults = faults
            .filter(|&fault| is_possible(fault) && dice.percent(65))
            .collect();
        // In a ring most updates are passed on, and each comes back to its writer.
        let is_ring = dice.percent(30);
        let last = usize::from(cluster.replicas) - 1;
        let is_on_ring =
            |[low, high]: &[Replica; 2]| [1, last].contains(&(high.index() - low.index()));
        let is_used = |ends: &_| !is_ring || cluster.hub().is_some() || is_on_ring(ends);
        let style = Style {
            churns: dice.percent(25),
            ..workload.style(pool)
        };
        Self {
            author: profile.data_type().author(profile, style, &mut dice),
            cluster,
            terms,
            faults,
            links: cluster
                .links()
                .filter(is_used)
                .map(|ends| (ends, false))
                .collect(),
            unaware: Vec::new(),
            eager: dice.pick(&[0, 20, 50, 80]),
            ticking: dice.pick(if terms.link == Link::Connection {
                &[0, 30, 90]
            } else {
                &[30, 90, 100]
            }),
            compacting: dice.pick(&[0, 15, 60]) * u64::from(profile.has(Feature::Compact)),
            actor: Replica::at(dice.below(last + 1)),
            steps: Vec::new(),
            dice,
        }
    }

    fn direct(mut self, plot: Plot) -> Schedule {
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

    fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    /// Half of the schedules begin with a running cluster, often one that holds something.
    fn open(&mut self) {
        for _ in 0..self.dice.pick(&[0, 0, 0, 1, 1, 2, 3]) {
            self.actor = self.anyone();
            self.write(Mood::Making);
        }
        if self.dice.percent(50) {
            return self.settle();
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
        if self.dice.percent(15) {
            self.steps.push(Step::Drain {});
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
        if self.dice.percent(40) {
            self.write(Mood::Usual);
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
        self.raise([replica, peer]);
        for _ in 0..self.dice.below(4) {
            let (from, to) = self.dice.pick(&[(replica, peer), (peer, replica)]);
            self.steps.push(Step::Receive(Mail::on(from, to, 0)));
        }
        self.actor = self.dice.pick(&[replica, peer]);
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

    fn update(&mut self) {
        let writer = self.actor;
        self.write(Mood::Usual);
        if !self.dice.percent(self.eager) {
            return;
        } else if self.dice.percent(50) {
            self.actor = self.neighbour();
            return self.tell(writer, self.actor);
        }
        self.spread(writer);
    }

    fn spread(&mut self, writer: Replica) {
        if self.dice.percent(self.ticking) {
            self.tick(writer);
        }
        self.steps.push(Step::Drain {});
    }

    /// What the writer has seen is not known, so it aims at all that has been written.
    fn write(&mut self, mood: Mood) {
        let turn = Turn {
            replica: self.actor,
            known: &mut self.steps.iter().rev().filter_map(Step::update),
            mood,
        };
        let update = self.author.next(turn, &mut self.dice);
        self.push_update(self.actor, update);
    }

    fn push_update(&mut self, replica: Replica, update: Update) {
        // The rest is for an app's repairs.
        if self.steps.iter().filter_map(Step::update).count() < Terms::MOST_UPDATES * 5 / 6 {
            self.steps.push(Step::Update {
                replica,
                update,
                delta: None,
            });
        }
    }

    /// Gives news a fair chance to cross one link, whether it is pushed or asked for.
    fn tell(&mut self, from: Replica, to: Replica) {
        if self.dice.percent(self.ticking) {
            let starter = self.dice.pick(&[from, from, to]);
            self.tick(starter);
        }
        let position = self.position();
        self.steps.push(Step::Receive(Mail::on(from, to, position)));
        for _ in 0..self.dice.pick(&[0, 0, 1, 2]) {
            let there_and_back = [Mail::on(to, from, 0), Mail::on(from, to, 0)];
            self.steps.extend(there_and_back.map(Step::Receive));
        }
    }

    fn tick(&mut self, replica: Replica) {
        let rounds = self.terms.rounds;
        let times = self
            .dice
            .pick(&[1, 1, 1, 1, 1, 2, 3, rounds.div_ceil(2), rounds]);
        self.steps.push(Step::Tick { replica, times });
    }

    fn mail(&mut self) -> Mail {
        let (from, to) = self.dice.pick(&[
            (None, None),
            (None, None),
            (Some(self.actor), None),
            (None, Some(self.actor)),
        ]);
        // On a connection this chooses only the link.
        let position = match self.terms.link {
            Link::Connection => self.dice.pick(&[0, -1, -1, 1, 2, 3]),
            Link::Datagram => self.position(),
        };
        Mail { from, to, position }
    }

    fn position(&mut self) -> i32 {
        let positions: &[i32] = if self.has(Fault::Reorder) {
            &[0, -1, -1, -2, 1, 2]
        } else {
            &[0]
        };
        self.dice.pick(positions)
    }

    fn anyone(&mut self) -> Replica {
        Replica::at(self.dice.below(self.cluster.replicas.into()))
    }

    fn neighbour(&mut self) -> Replica {
        let own = self
            .links
            .iter()
            .filter(|(ends, _)| ends.contains(&self.actor));
        let peers: Vec<_> = own
            .flat_map(|&(ends, _)| ends)
            .filter(|&end| end != self.actor)
            .collect();
        self.dice.pick(&peers)
    }

    /// Returns whether that is a change. A link that only settling uses counts as up.
    fn set(&mut self, [one, other]: [Replica; 2], is_up: bool) -> bool {
        let ends = [one.min(other), one.max(other)];
        let link = self.links.iter_mut().find(|(own, _)| *own == ends);
        link.map_or(!is_up, |(_, state)| {
            std::mem::replace(state, is_up) != is_up
        })
    }

    fn raise(&mut self, mut ends: [Replica; 2]) {
        if self.set(ends, true) {
            self.dice.shuffle(&mut ends);
            let [replica, peer] = ends;
            self.steps.push(Step::LinkUp { replica, peer });
        }
    }

    fn cut(&mut self, [replica, peer]: [Replica; 2]) {
        if self.set([replica, peer], false) {
            let unnoticed = self.terms.link == Link::Connection && self.dice.percent(45);
            if unnoticed {
                self.unaware.extend([[replica, peer], [peer, replica]]);
            }
            self.steps.push(Step::LinkDown {
                replica,
                peer,
                unnoticed,
            });
        }
    }

    fn restart(&mut self, replica: Replica) {
        if self.terms.link == Link::Connection {
            // A break just before lets the peers notice late.
            let is_late = self.dice.percent(20);
            for peer in self.cluster.peers(replica) {
                if is_late {
                    self.cut([replica, peer]);
                }
                self.set([replica, peer], false);
            }
        }
        self.actor = replica;
        self.steps.push(Step::Restart { replica, on: None });
    }

    fn settle(&mut self) {
        self.links.iter_mut().for_each(|(_, is_up)| *is_up = true);
        self.unaware.clear();
        if self.steps.last() != Some(&Step::Settle {}) {
            self.steps.push(Step::Settle {});
        }
    }
}
