//! Schedules that are steered toward rare orders.
//!
//! A few writers make up to a dozen updates of one or two items. Then one listener after another hears of
//! them, each in its own order, and is interrupted on the way. At every choice several moves are
//! drawn, and the one is taken whose [shapes](super::novelty) this seed has reached least.

use super::novelty::{Reached, Relation, Shape};
use crate::history::{Event, Replica};
use crate::schedule::{Fault, Reads, Schedule, Step, Workload, World};
use crate::spec::{Author, Dice, Feature, Mood, Profile, Turn};

/// Apart from those of the other schedules of a seed.
const FIRST_STREAM: u64 = 1000;
const CANDIDATES: usize = 3;
const LISTENERS: usize = 8;
/// A message makes shapes with so many of those before it.
const RECENT: usize = 3;

pub fn steered(
    seed: u64,
    profile: &Profile,
    workload: &Workload,
) -> impl Iterator<Item = Schedule> {
    // Only deltas can come in every order.
    let count = match profile.tolerates_gaps() && !profile.waits_for_updates() {
        _ if !workload.is_steered() => 0,
        true => 20,
        false => 8,
    };
    let mut reached = Reached::default();
    (0..count.min(workload.ops)).map(move |turn| {
        let dice = Dice::new(seed, FIRST_STREAM + turn as u64);
        // Four plots of a seed have all writers update at once, which few drawn ones would.
        let is_race = turn % (count / 4) == 1;
        Play::new(dice, profile, workload, is_race, &mut reached).run(turn)
    })
}

/// What befalls a listener between two messages.
#[derive(Clone, Copy, PartialEq)]
enum Interruption {
    Restart,
    Compact,
    /// A message that tells it nothing new.
    Echo,
    /// It merges another replica, which may have a gap too.
    Merge,
}

impl Interruption {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

struct Listener {
    replica: Replica,
    /// The update behind each message so far, and the kinds of interruption since, as bits.
    heard: Vec<(usize, u8)>,
}

struct Play<'a, 'r> {
    dice: Dice,
    profile: &'a Profile,
    reached: &'r mut Reached,
    author: Box<dyn Author + 'a>,
    world: World,
    steps: Vec<Step>,
    members: Vec<Replica>,
    is_race: bool,
    /// The chance in percent that a message is a snapshot, and not a delta.
    snapshots: u64,
    /// Those that this schedule has, each with its chance in percent before a message.
    interruptions: Vec<(Interruption, u64)>,
    joins: bool,
}

impl<'a, 'r> Play<'a, 'r> {
    fn new(
        mut dice: Dice,
        profile: &'a Profile,
        workload: &Workload,
        is_race: bool,
        reached: &'r mut Reached,
    ) -> Self {
        let on = |fault| workload.faults.contains(&fault);
        let style = workload.style(dice.pick(&[1, 1, 1, 2]).min(workload.elements));
        let kinds = [
            (Interruption::Echo, on(Fault::Duplicate), [0, 0, 0, 15, 40]),
            (Interruption::Merge, true, [0, 0, 0, 15, 40]),
            (
                Interruption::Compact,
                profile.has(Feature::Compact),
                [0, 0, 0, 30, 70],
            ),
            (
                Interruption::Restart,
                profile.has(Feature::Load) && on(Fault::Restart),
                [0, 30, 60, 60, 90],
            ),
        ];
        let kinds = kinds.into_iter().filter(|&(_, can, _)| can);
        let kinds = kinds.map(|(kind, _, chances)| (kind, dice.pick(&chances)));
        Self {
            interruptions: kinds.filter(|&(_, chance)| chance > 0).collect(),
            // A whole state closes most gaps.
            snapshots: match profile.has_deltas() {
                true if profile.tolerates_gaps() && !is_race => dice.pick(&[0, 0, 0, 0, 0, 20]),
                true => dice.pick(&[0, 30, 100]),
                false => 100,
            },
            author: profile.data_type().author(profile, style, &mut dice),
            world: World::new(profile),
            steps: Vec::new(),
            members: Vec::new(),
            joins: on(Fault::Join),
            is_race,
            dice,
            profile,
            reached,
        }
    }

    fn run(mut self, turn: usize) -> Schedule {
        // Each replica of an app repairs, and only so many rounds of that are allowed.
        let (most, listeners) = if self.profile.is_app() {
            (3, 2)
        } else {
            (4, LISTENERS)
        };
        let writers = self
            .dice
            .pick(if self.is_race { &[3, 4, 4] } else { &[2, 2, 3] });
        self.members = (0..writers.min(most)).map(Replica::at).collect();
        if self.is_race {
            self.race();
        } else {
            self.plot();
        }
        for _ in 0..listeners / 2 {
            self.listen();
        }
        self.go_on();
        let schedule = Schedule {
            reads: Reads::Involved,
            steps: self.steps,
            ..Schedule::default()
        };
        schedule.with_ids(turn, &mut self.dice)
    }

    /// Writers take turns. Before each update its writer may hear from another.
    fn plot(&mut self) {
        let mood = self.dice.pick(&[Mood::Usual, Mood::Making]);
        // The chance in percent that a writer has heard from the last one.
        let chained = self.dice.pick(&[100, 100, 75, 40]);
        // The triples of a plot grow by the cube of its length, and its cost far more slowly.
        let longest = if self.profile.waits_for_updates() {
            6
        } else {
            12
        };
        let (mut plot, mut last) = (Vec::new(), self.members[0]);
        for number in 0..self.dice.between(longest / 2, longest) {
            let candidate = |_| {
                let (writer, any) = (self.dice.pick(&self.members), self.dice.pick(&self.members));
                let teller = if self.dice.percent(chained) {
                    last
                } else {
                    any
                };
                let knows = |event| self.has_seen(writer, event) || self.has_seen(teller, event);
                let past = (self.world.events().iter())
                    .fold(0, |bits, event| bits << 1 | u32::from(knows(event)));
                let longer = [&plot[..], &[(writer.index(), past)]].concat();
                ((writer, teller, longer.clone()), vec![Shape::Plot(longer)])
            };
            let candidates = (0..CANDIDATES).map(candidate).collect();
            let teller;
            (last, teller, plot) = self.reached.choose(candidates).expect("some are drawn");
            self.tell(last, teller);
            self.write(last, if number == 0 { Mood::Making } else { mood });
        }
    }

    /// All writers update one item at once, most of them after hearing how it was made.
    fn race(&mut self) {
        let (writers, founder) = (self.members.clone(), self.dice.pick(&self.members));
        let has_founder = self.dice.percent(60);
        if has_founder {
            self.write(founder, Mood::Making);
            for &writer in &writers {
                if self.dice.percent(75) {
                    self.tell(writer, founder);
                }
            }
        }
        let mood = self.dice.pick(&[Mood::Usual, Mood::Echoing]);
        for &writer in &writers {
            self.write(writer, mood);
        }
        for _ in 0..self.dice.below(3) {
            let (writer, teller) = (self.dice.pick(&writers), self.dice.pick(&writers));
            self.tell(writer, teller);
            self.write(writer, Mood::Usual);
        }
    }

    /// The update's delta, and the state just after it, are kept under its number.
    fn write(&mut self, replica: Replica, mood: Mood) {
        self.bootstrap(replica);
        let update = self.author.next(
            Turn {
                replica,
                known: &mut self.world.known_to(replica),
                mood,
            },
            &mut self.dice,
        );
        let number = self.world.events().len() as u32 + 1;
        let delta = (self.snapshots < 100).then_some(number);
        if self.take(Step::Update {
            replica,
            update,
            delta,
        }) && self.snapshots > 0
        {
            self.rest(replica);
            let snapshot = number;
            self.take(Step::Send { replica, snapshot });
        }
    }

    fn tell(&mut self, replica: Replica, from: Replica) {
        let news =
            self.updates(|event| self.has_seen(from, event) && !self.has_seen(replica, event));
        if news.is_empty() {
            return;
        } else if self.dice.percent(self.snapshots) {
            self.take(Step::Merge { replica, from });
        } else {
            for event in news {
                self.take(message(replica, event, false));
            }
        }
        self.rest(replica);
    }

    /// A replica that others will hear from is sometimes compacted or restarted first.
    fn rest(&mut self, replica: Replica) {
        for (kind, step, chance) in [
            (Interruption::Compact, Step::Compact { replica }, 40),
            (
                Interruption::Restart,
                Step::Restart { replica, on: None },
                15,
            ),
        ] {
            if self.has(kind) && self.dice.percent(chance) {
                self.take(step);
            }
        }
    }

    /// Two new replicas hear of every update, by turns.
    fn listen(&mut self) {
        let mut pair = [(); 2].map(|()| self.newcomer());
        for _ in 0..self.world.events().len() {
            for turn in [0, 1] {
                let partner = pair[1 - turn].replica;
                self.hear(&mut pair[turn], partner);
            }
        }
        for Listener { replica, .. } in pair {
            if self.has(Interruption::Echo) {
                self.rest(replica);
                self.interrupt(replica, Interruption::Echo, replica);
            }
        }
    }

    /// Some start from the state of an older replica, which has just collected its garbage.
    fn newcomer(&mut self) -> Listener {
        let (replica, from) = (
            Replica::at(self.members.len()),
            self.dice.pick(&self.members),
        );
        self.members.push(replica);
        if self.joins && self.dice.percent(if self.is_race { 40 } else { 5 }) {
            if self.profile.has(Feature::Compact) {
                self.take(Step::Compact { replica: from });
            }
            self.bootstrap(replica);
            self.take(Step::Join { replica });
            self.take(Step::Merge { replica, from });
            self.interrupt(replica, Interruption::Echo, from);
        }
        let heard = Vec::new();
        Listener { replica, heard }
    }

    /// The listener gets one message that is news to it, and may be interrupted first.
    fn hear(&mut self, listener: &mut Listener, partner: Replica) {
        let replica = listener.replica;
        self.bootstrap(replica);
        let is_snapshot = self.dice.percent(self.snapshots);
        let mut news = self.updates(|event| !self.has_seen(replica, event));
        news.retain(|&event| {
            self.world
                .objection(&message(replica, event, is_snapshot))
                .is_none()
        });
        if news.is_empty() {
            return;
        }
        let recent = &listener.heard[listener.heard.len().saturating_sub(RECENT)..];
        let candidate = |_| {
            let kinds = self.interruptions.iter().filter(|_| !recent.is_empty());
            let kinds = kinds.filter(|&&(_, chance)| self.dice.percent(chance));
            let kinds = kinds.fold(0, |bits, &(kind, _)| bits | kind.bit());
            let next = (self.dice.pick(&news), kinds);
            (
                next,
                arrivals(self.world.events(), recent, next, is_snapshot),
            )
        };
        let candidates = (0..CANDIDATES).map(candidate).collect();
        let (event, kinds) = self.reached.choose(candidates).expect("some are drawn");
        for (kind, _) in self.interruptions.clone() {
            if kinds & kind.bit() != 0 {
                self.interrupt(replica, kind, partner);
            }
        }
        for (_, since) in &mut listener.heard {
            *since |= kinds;
        }
        listener.heard.push((event, 0));
        self.take(message(replica, event, is_snapshot));
    }

    fn interrupt(&mut self, replica: Replica, kind: Interruption, partner: Replica) {
        let step = match kind {
            Interruption::Restart => Step::Restart { replica, on: None },
            Interruption::Compact => Step::Compact { replica },
            Interruption::Echo => {
                let old = self.updates(|event| self.has_seen(replica, event));
                if old.is_empty() {
                    return;
                }
                message(
                    replica,
                    self.dice.pick(&old),
                    self.dice.percent(self.snapshots),
                )
            }
            Interruption::Merge => {
                let any = self.dice.pick(&self.members);
                let from = self.dice.pick(&[partner, partner, any]);
                if self.profile.has(Feature::LiveMerge) && self.dice.percent(25) {
                    Step::LiveMerge { replica, from }
                } else {
                    Step::Merge { replica, from }
                }
            }
        };
        self.take(step);
    }

    /// A state can read right and yet be wrong. That shows once its replica writes, or is merged.
    fn go_on(&mut self) {
        let [.., one, other] = self.members[..] else {
            return;
        };
        let writer = self.members[0];
        self.write(one, Mood::Usual);
        self.write(other, Mood::Usual);
        for (replica, from) in [(writer, one), (other, writer), (writer, other)] {
            self.take(Step::Merge { replica, from });
        }
    }

    fn has(&self, kind: Interruption) -> bool {
        self.interruptions.iter().any(|&(own, _)| own == kind)
    }

    /// Once some updates are stable, a new replica has to begin with the state of a running one.
    fn bootstrap(&mut self, replica: Replica) {
        let running = self.world.replicas().next();
        if let Some(from) = running.filter(|_| self.world.is_latecomer(replica)) {
            self.take(Step::Merge { replica, from });
        }
    }

    fn has_seen(&self, replica: Replica, event: &Event) -> bool {
        self.world.seen(replica).contains(event.id())
    }

    /// The places of some updates, in the order made.
    fn updates(&self, is_wanted: impl Fn(&Event) -> bool) -> Vec<usize> {
        let events = self.world.events();
        (0..events.len())
            .filter(|&at| is_wanted(&events[at]))
            .collect()
    }

    /// Adds the step if it can happen now.
    fn take(&mut self, step: Step) -> bool {
        let is_possible = self.world.try_apply(&step);
        self.steps.extend(is_possible.then_some(step));
        is_possible
    }
}

fn message(replica: Replica, event: usize, is_snapshot: bool) -> Step {
    let number = event as u32 + 1;
    if is_snapshot {
        Step::Deliver {
            replica,
            snapshot: number,
        }
    } else {
        Step::DeliverDelta {
            replica,
            delta: number,
        }
    }
}

/// The shapes that one more message, with these interruptions before it, would make with those heard.
fn arrivals(
    events: &[Event],
    heard: &[(usize, u8)],
    (next, now): (usize, u8),
    is_snapshot: bool,
) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (place, &(second, since_second)) in heard.iter().enumerate() {
        for &(first, since_first) in &heard[..=place] {
            let three @ [a, b, c] = [first, second, next].map(|event| &events[event]);
            shapes.push(Shape::Arrivals {
                relations: [(a, b), (a, c), (b, c)].map(|(x, y)| Relation::between(x, y)),
                are_usual: three
                    .map(|event| event.update().action() == events[0].update().action()),
                since: [since_first | now, since_second | now],
                is_snapshot,
            });
        }
    }
    shapes
}
