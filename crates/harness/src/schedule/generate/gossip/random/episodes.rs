//! Episodes: scripted runs of steps that test ordered and joined deltas, reads in a gap and stable
//! compaction. Single random moves would seldom set these up.
//!
//! A step that would break a guarantee is dropped when it is pushed, so an episode need not check.

use super::RandomBuilder;
use super::mix::Mix;
use crate::history::Replica;
use crate::schedule::{Fault, Step};
use crate::spec::{Bias, Dice, Feature, Profile};

#[derive(Clone, Copy, PartialEq)]
enum Episode {
    /// A replica gets the deltas of a chain of makers, the last maker's first.
    Gap,
    /// A maker works on what another has made, and sends that in batches.
    Batch,
    /// The others compact while one replica lags.
    Lag,
}

/// Which episodes one schedule has. A subject with none of their features has none.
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
    /// It also switches on the deltas and the compaction that the episodes need in `mix`.
    pub fn draw(dice: &mut Dice, profile: &Profile, mix: &mut Mix, moves: usize) -> Self {
        let longest = (if profile.waits_for_updates() { 1 } else { 2 } * moves).min(400);
        let joins = profile.has(Feature::JoinDeltas);
        let has_delta_features =
            joins || profile.has(Feature::OrderedDelta) || profile.has(Feature::ReadInGap);
        // Long runs need deltas. Many short schedules stay without, since a sabotage needs those.
        mix.deltas |= has_delta_features && dice.percent(long_run_chance(longest));
        let has_gaps =
            profile.tolerates_gaps() && (mix.has(Fault::Reorder) || mix.has(Fault::Loss));
        let kinds = [
            (
                Episode::Gap,
                has_delta_features && mix.deltas && has_gaps,
                75,
            ),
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
    pub fn need_three_replicas(&self) -> bool {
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
        self.heal();
        let replicas = self.shuffled_members();
        let longest = self.state.episodes.longest;
        let length = if self.dice.percent(long_run_chance(longest)) {
            self.state.episodes.longest = 0;
            longest - self.dice.below(longest) * 3 / 4
        } else {
            1 + self.dice.below(3)
        };
        match kind {
            Episode::Gap => self.gap(replicas[0], &replicas[1..], length),
            Episode::Batch => self.batch(&replicas, length),
            Episode::Lag => self.lag(&replicas, length),
        }
    }

    fn gap(&mut self, observer: Replica, makers: &[Replica], length: usize) {
        // What the observer has whole must stay as it is while the rest is missing.
        if self.dice.percent(60) {
            self.make_a_few_updates(makers[0], Bias::Creating);
            self.catch_up(observer, makers[0]);
        }
        let chain = &makers[..makers.len().min(3)];
        let mut turns = chain.repeat(self.dice.between(1, 2) as usize);
        let last = turns.pop().unwrap_or(chain[0]);
        let (mut before, mut bias) = (last, self.dice.pick(&[Bias::Creating, Bias::None]));
        for maker in turns {
            self.catch_up(maker, before);
            self.make_a_few_updates(maker, bias);
            (before, bias) = (maker, Bias::None);
        }
        self.catch_up(last, before);
        self.make_updates(length + usize::from(chain.len() == 1), last, Bias::None);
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
            self.maybe_compact_or_restart(observer);
        }
    }

    fn batch(&mut self, replicas: &[Replica], length: usize) {
        let (maker, other) = (replicas[0], replicas[1]);
        for round in 0..self.dice.between(1, 2) {
            if round > 0 || self.dice.percent(75) {
                self.make_a_few_updates(other, Bias::Creating);
                self.catch_up(maker, other);
            }
            self.make_a_few_updates(maker, Bias::None);
            self.make_updates(if round == 0 { length } else { 1 }, maker, Bias::None);
            if self.dice.percent(30) {
                self.make_a_few_updates(other, Bias::None);
            }
        }
        for &to in &replicas[1..replicas.len().min(3)] {
            self.forward(to, maker);
            self.forward(to, other);
            self.maybe_compact_or_restart(to);
        }
    }

    fn lag(&mut self, replicas: &[Replica], length: usize) {
        let (lagging, leading) = (replicas[0], replicas[1]);
        let (shared, mut missed) = self.dice.pick(&[(length, 1), (0, length)]);
        let busy = self.dice.pick(replicas);
        self.make_updates(shared, busy, Bias::None);
        self.catch_up(leading, busy);
        // Makers that have made unequal numbers of updates have unequal marks.
        for &maker in replicas {
            if self.dice.percent(60) {
                let bias = self.dice.pick(&[Bias::Creating, Bias::None]);
                self.make_a_few_updates(maker, bias);
                self.catch_up(leading, maker);
            }
        }
        replicas.iter().for_each(|&to| self.catch_up(to, leading));
        let old_snapshot = self.state.mix.has(Fault::Delay).then(|| self.send(lagging));
        for _ in 0..self.dice.between(1, 3) {
            let maker = self.dice.pick(replicas);
            self.make_updates(missed, maker, Bias::None);
            missed = 1 + self.dice.below(3);
            for &to in replicas {
                let chance = if to == lagging { 20 } else { 80 };
                if self.dice.percent(chance) {
                    self.catch_up(to, maker);
                }
            }
        }
        for &replica in replicas.iter().rev() {
            if replica == leading || self.dice.percent(50) {
                self.push(Step::Compact { replica });
                self.maybe_compact_or_restart(replica);
            }
        }
        if self.state.mix.has(Fault::Join) && self.has_room() && self.dice.percent(30) {
            self.join();
        }
        // Each may build on what the other has dropped.
        for maker in [lagging, leading] {
            if self.dice.percent(40) {
                self.make_a_few_updates(maker, Bias::None);
            }
        }
        if let Some(snapshot) = old_snapshot.filter(|_| self.dice.percent(50)) {
            self.push(Step::Deliver {
                replica: leading,
                snapshot,
            });
        }
        let (one, other) = self.dice.pick(&[(lagging, leading), (leading, lagging)]);
        for (to, from) in [(one, other), (other, one)] {
            if self.dice.percent(65) {
                self.sync(to, from);
            } else {
                self.catch_up(to, from);
            }
        }
    }

    /// A few updates.
    fn make_a_few_updates(&mut self, maker: Replica, bias: Bias) {
        let length = 1 + self.dice.below(3);
        self.make_updates(length, maker, bias);
    }

    fn make_updates(&mut self, length: usize, maker: Replica, bias: Bias) {
        (self.actor, self.state.bias) = (maker, bias);
        for _ in 0..length {
            self.update();
        }
        self.state.bias = Bias::None;
    }
}
