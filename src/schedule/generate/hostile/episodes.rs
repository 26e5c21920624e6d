//! The meetings that ordered and joined deltas, reads in a gap and stable compaction need, and that
//! single moves would seldom bring about.
//!
//! Every step is offered to the world first, so an episode need not mind the guarantees.

use super::Generator;
use super::mix::Mix;
use crate::history::{Event, EventId, Replica};
use crate::schedule::{Fault, Step};
use crate::spec::{DeltaOrder, Dice, Feature, Mood, Profile};

/// An update's delta has the number of the update, so joins are numbered from far above those.
const FIRST_JOIN: u32 = 1_000_001;

#[derive(Clone, Copy, PartialEq)]
enum Episode {
    /// A replica gets the deltas of a chain of makers, the last maker's first.
    Gap,
    /// A maker works on what another has made, and sends that in batches.
    Batch,
    /// The others compact while one replica lags.
    Lag,
}

/// Which episodes one schedule has. A subject with none of their features has none, and costs no dice.
#[derive(Default)]
pub struct Episodes {
    kinds: Vec<Episode>,
    /// The chance in percent that one comes before a move.
    chance: u64,
    /// The chance that a maker's deltas travel joined.
    joining: u64,
    /// The most updates in the one long run that a schedule may have; zero once it has had it.
    longest: usize,
    joins: u32,
}

impl Episodes {
    /// It also gives the mix the compaction that its episodes are there for.
    pub fn draw(dice: &mut Dice, profile: &Profile, mix: &mut Mix, moves: usize) -> Self {
        let longest = (if profile.waits_for_updates() { 1 } else { 2 } * moves).min(400);
        let joins = profile.has(Feature::JoinDeltas);
        let minds_deltas =
            joins || profile.has(Feature::OrderedDelta) || profile.has(Feature::ReadInGap);
        // Long runs need deltas. The short schedules keep their share with none, which a sabotage needs.
        mix.deltas |= minds_deltas && dice.percent(long_run_chance(longest));
        let has_gaps =
            profile.tolerates_gaps() && (mix.has(Fault::Reorder) || mix.has(Fault::Loss));
        let kinds = [
            (Episode::Gap, minds_deltas && mix.deltas && has_gaps, 75),
            (Episode::Batch, joins && mix.deltas, 75),
            (Episode::Lag, profile.has(Feature::StableCompact), 60),
        ];
        let kinds = (kinds.into_iter()).filter(|&(_, is_on, chance)| is_on && dice.percent(chance));
        let kinds: Vec<_> = kinds.map(|(kind, ..)| kind).collect();
        if kinds.is_empty() {
            return Self::default();
        }
        if kinds.contains(&Episode::Lag) {
            mix.compact = dice.pick(&[0, 15, 70]);
        }
        Self {
            kinds,
            // About one to three in a schedule of any length.
            chance: (dice.pick(&[100, 200, 300]) / moves as u64).clamp(2, 50),
            joining: if joins { dice.pick(&[50, 80, 100]) } else { 0 },
            longest,
            joins: 0,
        }
    }

    /// Whether they need a third replica to go between two others.
    pub fn want_a_trio(&self) -> bool {
        self.kinds.contains(&Episode::Gap)
    }
}

/// A long run fills buffers and batches. The longer it may be, the likelier a schedule has one.
fn long_run_chance(longest: usize) -> u64 {
    longest as u64 / 4
}

impl Generator<'_> {
    /// Plays one of the episodes, by its chance.
    pub(super) fn play_episode(&mut self) {
        let Episodes { kinds, chance, .. } = &self.episodes;
        if kinds.is_empty() || self.members.len() < 2 || !self.dice.percent(*chance) {
            return;
        }
        let kind = self.dice.pick(kinds);
        self.lift_cuts();
        let cast = self.cast();
        let longest = self.episodes.longest;
        let length = if self.dice.percent(long_run_chance(longest)) {
            self.episodes.longest = 0;
            longest - self.dice.below(longest) * 3 / 4
        } else {
            1 + self.dice.below(3)
        };
        match kind {
            Episode::Gap => self.gap(cast[0], &cast[1..], length),
            Episode::Batch => self.batch(&cast, length),
            Episode::Lag => self.lag(&cast, length),
        }
    }

    fn gap(&mut self, observer: Replica, makers: &[Replica], length: usize) {
        // What the observer has whole must stay as it is while the rest is missing.
        if self.dice.percent(60) {
            self.work(makers[0], Mood::Making);
            self.inform(observer, makers[0]);
        }
        let chain = &makers[..makers.len().min(3)];
        let mut turns = chain.repeat(self.dice.between(1, 2) as usize);
        let last = turns.pop().unwrap_or(chain[0]);
        let (mut before, mut mood) = (last, self.dice.pick(&[Mood::Making, Mood::Usual]));
        for maker in turns {
            self.inform(maker, before);
            self.work(maker, mood);
            (before, mood) = (maker, Mood::Usual);
        }
        self.inform(last, before);
        self.run_of(length + usize::from(chain.len() == 1), last, Mood::Usual);
        let mut order: Vec<_> = chain.iter().rev().copied().collect();
        if self.dice.percent(25) {
            self.dice.shuffle(&mut order);
        }
        for (place, &maker) in order.iter().enumerate() {
            // A state may close the gap in place of a delta, or carry the gap to another replica.
            match self.dice.below(if place == 0 { 1 } else { 6 }) {
                1 => self.sync(observer, maker),
                2 => {
                    self.sync(maker, observer);
                    self.forward(observer, maker);
                }
                _ => self.forward(observer, maker),
            }
            self.maintain(observer);
        }
    }

    fn batch(&mut self, cast: &[Replica], length: usize) {
        let (maker, other) = (cast[0], cast[1]);
        for round in 0..self.dice.between(1, 2) {
            if round > 0 || self.dice.percent(75) {
                self.work(other, Mood::Making);
                self.inform(maker, other);
            }
            self.work(maker, Mood::Usual);
            self.run_of(if round == 0 { length } else { 1 }, maker, Mood::Usual);
            if self.dice.percent(30) {
                self.work(other, Mood::Usual);
            }
        }
        for &to in &cast[1..cast.len().min(3)] {
            self.forward(to, maker);
            self.forward(to, other);
            self.maintain(to);
        }
    }

    fn lag(&mut self, cast: &[Replica], length: usize) {
        let (laggard, keeper) = (cast[0], cast[1]);
        let (shared, mut missed) = self.dice.pick(&[(length, 1), (0, length)]);
        let busy = self.dice.pick(cast);
        self.run_of(shared, busy, Mood::Usual);
        self.inform(keeper, busy);
        // Makers that have made unequal numbers of updates have unequal marks.
        for &maker in cast {
            if self.dice.percent(60) {
                let mood = self.dice.pick(&[Mood::Making, Mood::Usual]);
                self.work(maker, mood);
                self.inform(keeper, maker);
            }
        }
        cast.iter().for_each(|&to| self.inform(to, keeper));
        let old_mail = self.mix.has(Fault::Delay).then(|| self.send(laggard));
        for _ in 0..self.dice.between(1, 3) {
            let maker = self.dice.pick(cast);
            self.run_of(missed, maker, Mood::Usual);
            missed = 1 + self.dice.below(3);
            for &to in cast {
                let chance = if to == laggard { 20 } else { 80 };
                if self.dice.percent(chance) {
                    self.inform(to, maker);
                }
            }
        }
        for &replica in cast.iter().rev() {
            if replica == keeper || self.dice.percent(50) {
                self.take(Step::Compact { replica });
                self.maintain(replica);
            }
        }
        if self.mix.has(Fault::Join) && self.has_room() && self.dice.percent(30) {
            self.join();
        }
        // Each may build on what the other has dropped.
        for maker in [laggard, keeper] {
            if self.dice.percent(40) {
                self.work(maker, Mood::Usual);
            }
        }
        if let Some(snapshot) = old_mail.filter(|_| self.dice.percent(50)) {
            self.take(Step::Deliver {
                replica: keeper,
                snapshot,
            });
        }
        let (one, other) = self.dice.pick(&[(laggard, keeper), (keeper, laggard)]);
        for (to, from) in [(one, other), (other, one)] {
            if self.dice.percent(65) {
                self.sync(to, from);
            } else {
                self.inform(to, from);
            }
        }
    }

    /// A few updates.
    fn work(&mut self, maker: Replica, mood: Mood) {
        let length = 1 + self.dice.below(3);
        self.run_of(length, maker, mood);
    }

    fn run_of(&mut self, length: usize, maker: Replica, mood: Mood) {
        (self.actor, self.mood) = (maker, mood);
        for _ in 0..length {
            self.update();
        }
        self.mood = Mood::Usual;
    }

    /// `to` comes to see all that `from` has.
    fn inform(&mut self, to: Replica, from: Replica) {
        if self.mix.deltas && self.dice.percent(60) {
            let news = self.unseen(to, |event| self.world.seen(from).contains(event.id()));
            self.convey(to, &news);
        }
        let (known, told) = (self.world.seen(to), self.world.seen(from));
        if !known.covers(told.may()) {
            self.sync(to, from);
        }
    }

    /// `to` gets the deltas of one maker, whatever else they follow.
    fn forward(&mut self, to: Replica, maker: Replica) {
        let mut news = self.unseen(to, |event| event.maker() == maker);
        if !self.world.tolerates_gaps {
            let last = news.last().and_then(|&last| self.world.delta(last));
            let is_behind = |event: &Event| last.is_some_and(|last| last.follows(event.id()));
            // A batch over what has just come one by one is an overlap, and as good as any.
            let others = self.unseen(to, |event| is_behind(event) && event.maker() != maker);
            let needed = others.last().map_or(0, |&needed| needed);
            let causes = self
                .unseen(to, is_behind)
                .into_iter()
                .filter(|&delta| delta <= needed);
            let causes: Vec<_> = causes.collect();
            self.convey(to, &causes);
        } else if self.world.order == Some(DeltaOrder::Any)
            && news.len() > 1
            && self.dice.percent(40)
        {
            let late = news
                .drain(..=self.dice.below(news.len() - 1))
                .collect::<Vec<_>>();
            self.convey(to, &news);
            self.maintain(to);
            news = late;
        }
        self.convey(to, &news);
    }

    /// The deltas of the wanted updates that the replica has not seen, in the order made.
    fn unseen(&self, replica: Replica, is_wanted: impl Fn(&Event) -> bool) -> Vec<u32> {
        let (seen, events) = (self.world.seen(replica), self.world.events().iter());
        let news = events
            .zip(1..)
            .filter(|(event, _)| !seen.contains(event.id()) && is_wanted(event));
        news.map(|(_, delta)| delta).collect()
    }

    /// Delivers these in order, singly or in batches, and some of them again.
    fn convey(&mut self, replica: Replica, deltas: &[u32]) {
        let makers: Vec<_> = deltas
            .iter()
            .map(|&delta| (self.maker(delta), delta))
            .collect();
        let mut sent = Vec::new();
        for run in makers.chunk_by(|one, next| one.0 == next.0) {
            let mut run: Vec<_> = run.iter().map(|&(_, delta)| delta).collect();
            while !run.is_empty() {
                let length = if self.dice.percent(70) {
                    run.len()
                } else {
                    1 + self.dice.below(run.len())
                };
                let batch: Vec<_> = run.drain(..length).collect();
                for delta in self.packed(batch) {
                    self.take(Step::DeliverDelta { replica, delta });
                    sent.push(delta);
                }
            }
        }
        if self.mix.has(Fault::Duplicate) && !sent.is_empty() && self.dice.percent(30) {
            let delta = self.dice.pick(&sent);
            self.take(Step::DeliverDelta { replica, delta });
        }
        // They have arrived, so they are no longer on their way.
        self.in_flight.retain(|step| {
            !matches!(*step, Step::DeliverDelta { replica: to, delta }
                if to == replica && deltas.binary_search(&delta).is_ok())
        });
        for delta in sent.into_iter().filter(|&delta| delta >= FIRST_JOIN) {
            self.delivered.push(Step::DeliverDelta { replica, delta });
            if self.mix.has(Fault::Delay) && self.mix.has(Fault::Duplicate) {
                let replica = self.dice.pick(&self.members);
                self.in_flight.push(Step::DeliverDelta { replica, delta });
            }
        }
    }

    /// What carries these deltas of one maker: themselves, or a join that may reach further back.
    fn packed(&mut self, batch: Vec<u32>) -> Vec<u32> {
        if !self.dice.percent(self.episodes.joining) {
            return batch;
        }
        let (maker, mut wider) = (self.maker(batch[0]), batch.clone());
        if self.dice.percent(40) {
            let reach = 1 + self.dice.below(3);
            let earlier = (1..batch[0])
                .rev()
                .filter(|&delta| self.maker(delta) == maker);
            for delta in earlier.take(reach) {
                wider.insert(0, delta);
            }
        }
        let joined = self.joined(wider).or_else(|| self.joined(batch.clone()));
        joined.map_or(batch, |delta| vec![delta])
    }

    /// The number of their join, if they can be joined. Some of them may be joined first.
    fn joined(&mut self, mut deltas: Vec<u32>) -> Option<u32> {
        let replica = self.maker(deltas[0])?;
        if self.world.join_objection(replica, &deltas).is_some() {
            return None;
        }
        while deltas.len() > 2 && self.dice.percent(40) {
            let length = 2 + self.dice.below(deltas.len() - 2);
            let start = self.dice.below(deltas.len() - length + 1);
            let inner = self.join_deltas(replica, deltas[start..start + length].into())?;
            deltas.splice(start..start + length, [inner]);
        }
        self.join_deltas(replica, deltas)
    }

    fn join_deltas(&mut self, replica: Replica, deltas: Vec<u32>) -> Option<u32> {
        let delta = FIRST_JOIN + self.episodes.joins;
        self.episodes.joins += 1;
        self.take(Step::JoinDeltas {
            replica,
            deltas,
            delta,
        })
        .then_some(delta)
    }

    fn maker(&self, delta: u32) -> Option<Replica> {
        self.world.delta(delta).map(Event::maker)
    }

    /// Once updates are stable, a replica that this step names may first need a running one's state.
    pub(super) fn bootstrap(&mut self, step: &Step) {
        let may_be_new = usize::from(matches!(step, Step::Merge { .. }));
        for replica in step.replicas().skip(may_be_new) {
            if self.world.is_latecomer(replica) {
                let running: Vec<_> = self.world.replicas().collect();
                let from = self.dice.pick(&running);
                self.take(Step::Merge { replica, from });
            }
        }
    }

    /// Brings the replica a missing update, or one that must come before it.
    pub(super) fn fetch(&mut self, replica: Replica, mut wanted: EventId) {
        if self.world.order == Some(DeltaOrder::Ordered) {
            wanted.count = self.world.seen(replica).count(wanted.author) + 1;
        }
        let place = self.world.events().position(wanted);
        let (event, delta) = (&self.world.events()[place], place as u32 + 1);
        if self.world.is_outdated(event) {
            self.sync(replica, event.maker());
        } else {
            self.take(Step::DeliverDelta { replica, delta });
        }
    }

    /// Puts deltas in another order in which they can still all arrive.
    pub(super) fn disorder(&mut self, deltas: &mut [u32]) {
        if self.world.order == Some(DeltaOrder::Any) {
            self.dice.shuffle(deltas);
        } else if self.world.order == Some(DeltaOrder::Ordered) {
            let makers = self.cast();
            deltas
                .sort_by_key(|&delta| makers.iter().position(|&it| Some(it) == self.maker(delta)));
        }
    }
}
