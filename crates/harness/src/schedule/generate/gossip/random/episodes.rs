//! The meetings that ordered and joined deltas, reads in a gap and stable compaction need, and that
//! single moves would seldom bring about.
//!
//! Every step is offered to the world first, so an episode need not mind the guarantees.

use super::RandomBuilder;
use super::mix::Mix;
use crate::history::Replica;
use crate::schedule::{Fault, Step};
use crate::spec::{Dice, Feature, Mood, Profile};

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
    pub joining: u64,
    /// The most updates in the one long run that a schedule may have; zero once it has had it.
    longest: usize,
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

impl RandomBuilder<'_> {
    /// Plays one of the episodes, by its chance.
    pub(super) fn play_episode(&mut self) {
        let Episodes { kinds, chance, .. } = &self.state.episodes;
        if kinds.is_empty() || self.members.len() < 2 || !self.dice.percent(*chance) {
            return;
        }
        let kind = self.dice.pick(kinds);
        self.lift_cuts();
        let cast = self.shuffled_members();
        let longest = self.state.episodes.longest;
        let length = if self.dice.percent(long_run_chance(longest)) {
            self.state.episodes.longest = 0;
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
        let old_mail = self.state.mix.has(Fault::Delay).then(|| self.send(laggard));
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
        if self.state.mix.has(Fault::Join) && self.has_room() && self.dice.percent(30) {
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
        (self.actor, self.state.mood) = (maker, mood);
        for _ in 0..length {
            self.update();
        }
        self.state.mood = Mood::Usual;
    }
}
