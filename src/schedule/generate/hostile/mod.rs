//! Schedules that mix updates with a bad network, restarts and late joiners, and then heal.

mod episodes;
mod mix;
mod scene;

use std::iter::once_with;
use std::ops::Range;

use self::episodes::Episodes;
use self::mix::{Mix, Move};
use super::absence::absence;
use super::scale::at_scale;
use super::steered::steered;
use crate::history::{Replica, Update};
use crate::schedule::{Fault, Reads, Schedule, Step, Workload, World};
use crate::spec::{Author, Dice, Feature, Mood, Profile, Turn};

/// The hostile schedules of one seed, short ones first: most faults need only a few steps.
pub fn hostile<'a>(
    seed: u64,
    profile: &'a Profile,
    workload: &'a Workload,
) -> impl Iterator<Item = Schedule> {
    let Workload { ops, elements, .. } = *workload;
    let (short, medium, long) = (ops.min(16), ops.min(48), (2 * ops).min(2000));
    // An edit costs three requests and a wait, and may bring several elements. So there the spree is
    // shorter, and the seeds take turns at the other two long schedules.
    let is_dear = profile.waits_for_updates();
    let has_turn = |turn| !is_dear || seed % 2 == turn;
    let spree = (if is_dear { 2 } else { 5 } * ops).min(1000);
    let size = |moves, pool, spree| Size { moves, pool, spree };
    let mixed = move |streams: Range<u64>, size| {
        streams.map(move |stream| {
            let generator = Generator::new(Dice::new(seed, stream), profile, workload, size);
            generator.run(size, stream as usize - 1)
        })
    };
    let absence = move || absence(&mut Dice::new(seed, u64::MAX), profile, workload);
    // A fault of scale has a shorter story in bulk steps, so those go before the long schedules.
    mixed(1..29, size(short, elements.min(3), 0))
        .chain(steered(seed, profile, workload))
        .chain(mixed(29..35, size(medium, elements.min(8), 0)))
        .chain(at_scale(seed, profile, workload))
        .chain(mixed(35..36, size(long, elements.pow(2).min(64), 0)).take(has_turn(0).into()))
        .chain(mixed(
            36..37,
            size(short, (elements.pow(2) * 4).min(128), spree),
        ))
        .chain(once_with(absence).take((workload.replicas > 1 && has_turn(1)).into()))
        .map(|schedule| schedule.closed(profile))
}

#[derive(Clone, Copy)]
struct Size {
    moves: usize,
    /// The most elements or keys.
    pool: usize,
    /// If above zero, one replica first makes about this many updates, to fill buffers and pages
    /// and to overflow small counters.
    spree: usize,
}

struct Generator<'a> {
    dice: Dice,
    mix: Mix,
    author: Box<dyn Author + 'a>,
    mood: Mood,
    episodes: Episodes,
    world: World,
    steps: Vec<Step>,
    members: Vec<Replica>,
    most_members: usize,
    actor: Replica,
    /// Deliveries that are on their way, oldest first.
    in_flight: Vec<Step>,
    delivered: Vec<Step>,
    snapshots: u32,
}

impl<'a> Generator<'a> {
    fn new(mut dice: Dice, profile: &'a Profile, workload: &Workload, size: Size) -> Self {
        let mut mix = Mix::draw(&mut dice, profile, workload);
        let episodes = Episodes::draw(&mut dice, profile, &mut mix, size.moves);
        let mut world = World::new(profile);
        world.tells_stable &= !(mix.has(Fault::StaleRestart) && profile.has(Feature::Load));
        let most = workload.most_hostile_replicas();
        // Few replicas meet one another more often, so small groups are the likelier.
        let large = dice.between(most.min(2) as u64, most as u64) as usize;
        let counts = match size.spree {
            0 if mix.choruses || episodes.want_a_trio() => [3, large, most],
            0 => [2, 3, large],
            _ => [2; 3],
        };
        let founders = dice.pick(&counts).min(most);
        Self {
            author: profile
                .data_type()
                .author(profile, workload.style(size.pool), &mut dice),
            mood: Mood::Usual,
            episodes,
            world,
            steps: Vec::new(),
            members: (0..founders).map(Replica::at).collect(),
            most_members: most.min(founders + 1 + dice.below(2)),
            actor: Replica::at(dice.below(founders)),
            in_flight: Vec::new(),
            delivered: Vec::new(),
            snapshots: 0,
            mix,
            dice,
        }
    }

    fn run(mut self, Size { moves, spree, .. }: Size, turn: usize) -> Schedule {
        if spree > 0 && !self.play_scene(true) {
            self.mood = Mood::Making;
            let count = spree - self.dice.below(spree) / 2;
            self.spree(count);
            self.mood = Mood::Usual;
        }
        let has_scenes = self.author.has_scenes() && spree == 0 && self.dice.percent(75);
        for number in 0..=moves / 2 + self.dice.below(moves) {
            // A scene takes about as many steps as a dozen moves, and stands in for them.
            if has_scenes && number % 24 < 12 {
                if number % 24 == 0 {
                    self.play_scene(false);
                }
                continue;
            }
            self.play_episode();
            if !self.dice.percent(self.mix.sticky) {
                self.actor = self.dice.pick(&self.members);
            }
            let choice = self
                .dice
                .weighted(self.mix.moves.iter().map(|&(_, weight)| weight));
            self.make(self.mix.moves[choice].0);
            if !self.mix.has(Fault::Delay) && !self.mix.has(Fault::Reorder) {
                while self.arrive() {}
            }
            self.maintain(self.actor);
        }
        if self.dice.percent(50) {
            self.make(Move::Laws);
        }
        self.converge();
        let reads = if self.dice.percent(10) {
            Reads::AtEnd
        } else {
            Reads::EveryStep
        };
        let schedule = Schedule {
            reads,
            steps: self.steps,
            ..Schedule::default()
        };
        schedule.with_ids(turn, &mut self.dice)
    }

    fn maintain(&mut self, replica: Replica) {
        if self.dice.percent(self.mix.compact) {
            self.take(Step::Compact { replica });
        }
        if self.dice.percent(self.mix.restart) {
            self.take(Step::Restart { replica, on: None });
        }
    }

    fn make(&mut self, kind: Move) {
        let replica = self.actor;
        match kind {
            Move::Update => {
                self.update();
                if self.dice.percent(self.mix.eager) {
                    self.actor = self.peer();
                    self.sync(self.actor, replica);
                }
            }
            Move::Spree => {
                let count = 2 + self.dice.below(4);
                self.spree(count);
            }
            Move::Chorus => self.chorus(),
            Move::Sync => {
                let from = self.peer();
                self.sync(replica, from);
            }
            Move::Send => {
                let snapshot = self.send(replica);
                self.broadcast(|replica| Step::Deliver { replica, snapshot });
            }
            Move::Arrive => _ = self.arrive(),
            Move::Repeat if !self.delivered.is_empty() => {
                let again = self.dice.pick(&self.delivered);
                self.take(again);
            }
            Move::Partition => self.partition(),
            Move::StaleRestart if self.snapshots > 0 => {
                let snapshot = self.dice.between(1, self.snapshots.into()) as u32;
                self.actor = self
                    .world
                    .snapshot(snapshot)
                    .map_or(replica, |&(sender, _)| sender);
                self.take(Step::StaleRestart {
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
                self.take(Step::Laws {
                    replicas: [replica, other(0), other(1)],
                });
            }
            Move::Repeat | Move::StaleRestart | Move::Join => self.make(Move::Update),
        }
    }

    /// Adds the step if it can happen now.
    fn take(&mut self, step: Step) -> bool {
        self.bootstrap(&step);
        let is_possible = self.world.try_apply(&step);
        self.steps.extend(is_possible.then_some(step));
        is_possible
    }

    /// Returns the number of the snapshot.
    fn send(&mut self, replica: Replica) -> u32 {
        self.snapshots += 1;
        let snapshot = self.snapshots;
        self.take(Step::Send { replica, snapshot });
        snapshot
    }

    fn has_room(&self) -> bool {
        self.members.len() < self.most_members
    }

    fn others(&self, replica: Replica) -> Vec<Replica> {
        let members = self.members.iter().copied();
        members.filter(|&other| other != replica).collect()
    }

    /// All members, in a drawn order.
    fn cast(&mut self) -> Vec<Replica> {
        let mut cast = self.members.clone();
        self.dice.shuffle(&mut cast);
        cast
    }

    /// Another replica than the actor, if there is one.
    fn peer(&mut self) -> Replica {
        let count = self.members.len();
        Replica::at((self.actor.index() + 1 + self.dice.below((count - 1).max(1))) % count)
    }

    /// The actor updates; with a gap it may not, and fetches a missing delta instead.
    fn update(&mut self) {
        let replica = self.actor;
        if self.fetch_missing(replica) {
            return;
        }
        let update = self.author.next(
            Turn {
                replica,
                known: &mut self.world.known_to(replica),
                mood: self.mood,
            },
            &mut self.dice,
        );
        self.write(update);
    }

    fn write(&mut self, update: Update) {
        let replica = self.actor;
        let delta = self
            .mix
            .deltas
            .then(|| self.world.events().len() as u32 + 1);
        self.take(Step::Update {
            replica,
            update,
            delta,
        });
        if let Some(delta) = delta {
            self.broadcast(|replica| Step::DeliverDelta { replica, delta });
        }
    }

    fn spree(&mut self, count: usize) {
        let from = self.actor;
        for _ in 0..count {
            self.update();
            if !self.mix.deltas && self.dice.percent(1) {
                let listener = self.peer();
                self.sync(listener, from);
            }
        }
        // A long queue is drained in one go, and would double the schedule with upkeep.
        let is_short = self.in_flight.len() < 20;
        while self.arrive() {
            if is_short {
                self.maintain(self.actor);
            }
        }
    }

    fn chorus(&mut self) {
        let listener = self.actor;
        self.mood = Mood::Making;
        for singer in self.members.clone() {
            self.actor = singer;
            self.update();
            self.mood = Mood::Echoing;
        }
        (self.actor, self.mood) = (listener, Mood::Usual);
        for from in self.others(listener) {
            self.sync(listener, from);
        }
        self.maintain(listener);
        self.update();
    }

    /// Asks for one of the deltas that the replica's gap lacks. Returns whether it has a gap.
    fn fetch_missing(&mut self, replica: Replica) -> bool {
        let missing: Vec<_> = self.world.seen(replica).missing().collect();
        if !missing.is_empty() {
            let wanted = self.dice.pick(&missing);
            self.fetch(replica, wanted);
        }
        !missing.is_empty()
    }

    fn sync(&mut self, replica: Replica, from: Replica) {
        let live = self.dice.percent(self.mix.live);
        self.take(if live {
            Step::LiveMerge { replica, from }
        } else {
            Step::Merge { replica, from }
        });
    }

    /// Puts a message from the actor on its way to each replica, unless it is lost.
    fn broadcast(&mut self, delivery: impl Fn(Replica) -> Step) {
        for &replica in &self.members {
            // A message that comes back to its sender is one more kind of duplicate.
            let is_echo = replica == self.actor;
            let sent = !is_echo || (self.mix.has(Fault::Duplicate) && self.dice.percent(15));
            let lost = self.mix.has(Fault::Loss) && self.dice.percent(25);
            if sent && !lost {
                self.in_flight.push(delivery(replica));
            }
        }
    }

    /// Delivers one message, if any can be.
    fn arrive(&mut self) -> bool {
        let count = self.in_flight.len();
        let start = match count {
            1.. if !self.mix.has(Fault::Reorder) => 0,
            1.. if self.dice.percent(self.mix.overtake) => count - 1,
            1.. => self.dice.below(count),
            _ => 0,
        };
        let mut indices = (start..count).chain(0..start);
        let Some(index) = indices.find(|&i| self.world.objection(&self.in_flight[i]).is_none())
        else {
            return false;
        };
        let delivery = self.in_flight.remove(index);
        self.actor = delivery.replicas().next().unwrap_or(self.actor);
        self.delivered.push(delivery.clone());
        self.take(delivery)
    }

    /// Heals the network, or cuts the actor off: its inbound links, its outbound ones, or both.
    fn partition(&mut self) {
        if !self.world.cuts().is_empty() {
            self.take(Step::Heal {});
            return;
        }
        let (inbound, outbound) = self
            .dice
            .pick(&[(true, false), (false, true), (true, true)]);
        let actor = self.actor;
        for other in self.others(actor) {
            for (from, to, cut) in [(other, actor, inbound), (actor, other, outbound)] {
                if cut {
                    self.take(Step::Cut { from, to });
                }
            }
        }
    }

    fn lift_cuts(&mut self) {
        if !self.world.cuts().is_empty() {
            self.take(Step::Heal {});
        }
    }

    /// A newcomer may hear the latest delta before any state, and old messages after it.
    fn join(&mut self) {
        let replica = Replica::at(self.members.len());
        self.members.push(replica);
        self.actor = replica;
        self.take(Step::Join { replica });
        if self.snapshots > 0 && self.mix.has(Fault::Delay) {
            let snapshot = self.dice.between(1, self.snapshots.into()) as u32;
            self.in_flight.push(Step::Deliver { replica, snapshot });
        }
        if self.dice.percent(70) {
            self.take(Step::DeliverDelta {
                replica,
                delta: self.world.events().len() as u32,
            });
        }
        if self.dice.percent(70) {
            let from = self.peer();
            self.sync(replica, from);
        }
    }

    /// The bound on convergence: twice round a ring tells every replica everything.
    fn converge(&mut self) {
        const LATE_ARRIVALS: usize = 6;
        self.lift_cuts();
        for _ in 0..LATE_ARRIVALS {
            if self.arrive() {
                self.maintain(self.actor);
            }
        }
        // A whole state would also repair what a replica got wrong while it had a gap.
        for replica in self.members.clone() {
            for _ in 0..LATE_ARRIVALS {
                self.fetch_missing(replica);
            }
        }
        let ring = self.cast();
        for hop in 0..2 * (ring.len() - 1) {
            self.sync(ring[(hop + 1) % ring.len()], ring[hop % ring.len()]);
        }
    }
}
