//! Schedules that mix updates with a bad network, restarts and late joiners, and then heal.

mod deltas;
mod episodes;
mod mix;
mod moves;
mod network;
mod scene;

use std::iter::once_with;
use std::ops::Range;

use self::episodes::Episodes;
use self::mix::{Mix, Move};
use super::absence::absence;
use super::scale::at_scale;
use super::steered::steered;
use crate::history::Replica;
use crate::schedule::{Fault, Reads, Schedule, Step, Workload, World};
use crate::spec::{Author, Dice, Feature, Mood, Profile};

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
    /// How many snapshots, and how many joins of deltas, have been given a number.
    snapshots: u32,
    joins: u32,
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
            joins: 0,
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

    /// Adds the step if it can happen now.
    fn take(&mut self, step: Step) -> bool {
        self.bootstrap(&step);
        let is_possible = self.world.try_apply(&step);
        self.steps.extend(is_possible.then_some(step));
        is_possible
    }

    /// Once updates are stable, a replica that this step names may first need a running one's state.
    fn bootstrap(&mut self, step: &Step) {
        let may_be_new = usize::from(matches!(step, Step::Merge { .. }));
        for replica in step.replicas().skip(may_be_new) {
            if self.world.is_latecomer(replica) {
                let running: Vec<_> = self.world.replicas().collect();
                let from = self.dice.pick(&running);
                self.take(Step::Merge { replica, from });
            }
        }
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
}
