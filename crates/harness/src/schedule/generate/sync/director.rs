//! The make-up of one schedule of a cluster, and its single steps.

use super::Plot;
use crate::history::{Replica, Update};
use crate::schedule::{Cluster, Fault, Mail, Step, Workload};
use crate::spec::{Author, Dice, Feature, Link, Mood, Profile, Style, Terms, Turn};

pub struct Director<'a> {
    pub dice: Dice,
    pub author: Box<dyn Author + 'a>,
    pub cluster: Cluster,
    pub terms: &'a Terms,
    /// Those that this schedule has, and that the subject and its link can.
    pub faults: Vec<Fault>,
    /// Whether the run has partitions at all. Some plots need one, whatever this schedule has.
    can_cut: bool,
    /// The links that are used before the cluster settles, and whether each is up.
    pub links: Vec<([Replica; 2], bool)>,
    /// The ends that may yet notice a break, each with its peer.
    pub unaware: Vec<[Replica; 2]>,
    /// The chances in percent that an update is delivered at once, that its writer then ticks, and
    /// that the actor compacts after a move.
    pub eager: u64,
    pub ticking: u64,
    pub compacting: u64,
    pub actor: Replica,
    pub steps: Vec<Step>,
}

impl<'a> Director<'a> {
    pub(super) fn new(
        mut dice: Dice,
        profile: &'a Profile,
        terms: &'a Terms,
        workload: &Workload,
        plot: Plot,
        pool: usize,
    ) -> Self {
        let most = workload.most_in_cluster();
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
            can_cut: workload.faults.contains(&Fault::Partition),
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

    pub(super) fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    pub(super) fn update(&mut self) {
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

    pub(super) fn spread(&mut self, writer: Replica) {
        if self.dice.percent(self.ticking) {
            self.tick(writer);
        }
        self.steps.push(Step::Drain {});
    }

    /// What the writer has seen is not known, so it aims at all that has been written.
    pub(super) fn write(&mut self, mood: Mood) {
        let turn = Turn {
            replica: self.actor,
            known: &mut self.steps.iter().rev().filter_map(Step::update),
            mood,
        };
        let update = self.author.next(turn, &mut self.dice);
        self.push_update(self.actor, update);
    }

    pub(super) fn push_update(&mut self, replica: Replica, update: Update) {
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
    pub(super) fn tell(&mut self, from: Replica, to: Replica) {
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

    pub(super) fn tick(&mut self, replica: Replica) {
        let rounds = self.terms.rounds;
        let times = self
            .dice
            .pick(&[1, 1, 1, 1, 1, 2, 3, rounds.div_ceil(2), rounds]);
        self.steps.push(Step::Tick { replica, times });
    }

    pub(super) fn mail(&mut self) -> Mail {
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

    pub(super) fn position(&mut self) -> i32 {
        let positions: &[i32] = if self.has(Fault::Reorder) {
            &[0, -1, -1, -2, 1, 2]
        } else {
            &[0]
        };
        self.dice.pick(positions)
    }

    pub(super) fn anyone(&mut self) -> Replica {
        Replica::at(self.dice.below(self.cluster.replicas.into()))
    }

    pub(super) fn neighbour(&mut self) -> Replica {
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

    pub(super) fn raise(&mut self, mut ends: [Replica; 2]) {
        if self.set(ends, true) {
            self.dice.shuffle(&mut ends);
            let [replica, peer] = ends;
            self.steps.push(Step::LinkUp { replica, peer });
        }
    }

    pub(super) fn cut(&mut self, [replica, peer]: [Replica; 2]) {
        if self.can_cut && self.set([replica, peer], false) {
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

    /// Settling brings up the links that a ring leaves out, too.
    pub(super) fn cut_unused(&mut self) {
        for ends in self.cluster.links() {
            if self.links.iter().all(|(used, _)| *used != ends) {
                self.cut(ends);
            }
        }
    }

    pub(super) fn restart(&mut self, replica: Replica) {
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

    pub(super) fn settle(&mut self) {
        self.links.iter_mut().for_each(|(_, is_up)| *is_up = true);
        self.unaware.clear();
        if self.steps.last() != Some(&Step::Settle {}) {
            self.steps.push(Step::Settle {});
        }
    }
}
