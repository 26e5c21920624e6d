//! The first half of a schedule of rare orders: the updates, and which of them follow which.

use super::{CANDIDATES, OrderBuilder, message};
use crate::history::Replica;
use crate::schedule::Step;
use crate::schedule::generate::novelty::Shape;
use crate::spec::Bias;

impl OrderBuilder<'_> {
    /// Writers take turns. Before each update its writer may hear from another.
    pub(super) fn take_turns(&mut self) {
        let bias = self.dice.pick(&[Bias::None, Bias::Creating]);
        // The chance in percent that a writer has heard from the last one.
        let chained = self.dice.pick(&[100, 100, 75, 40]);
        // More updates give cubically more triples to order, at little more cost.
        let longest = if self.profile.waits_for_updates() {
            6
        } else {
            12
        };
        let (mut turns, mut last) = (Vec::new(), self.members[0]);
        for number in 0..self.dice.between(longest / 2, longest) {
            let candidate = |_| {
                let (writer, any) = (self.dice.pick(&self.members), self.dice.pick(&self.members));
                let sender = if self.dice.percent(chained) {
                    last
                } else {
                    any
                };
                let knows = |event| self.has_seen(writer, event) || self.has_seen(sender, event);
                let past = (self.world.events().iter())
                    .fold(0, |bits, event| bits << 1 | u32::from(knows(event)));
                let longer = [&turns[..], &[(writer.index(), past)]].concat();
                (
                    (writer, sender, longer.clone()),
                    vec![Shape::Causality(longer)],
                )
            };
            let candidates = (0..CANDIDATES).map(candidate).collect();
            let sender;
            (last, sender, turns) = self.shapes.choose(candidates).expect("some are drawn");
            self.tell(last, sender);
            self.write(last, if number == 0 { Bias::Creating } else { bias });
        }
    }

    /// All writers update one item at once, most of them after hearing how it was made.
    pub(super) fn race(&mut self) {
        let (writers, creator) = (self.members.clone(), self.dice.pick(&self.members));
        let has_creator = self.dice.percent(60);
        if has_creator {
            self.write(creator, Bias::Creating);
            for &writer in &writers {
                if self.dice.percent(75) {
                    self.tell(writer, creator);
                }
            }
        }
        let bias = self.dice.pick(&[Bias::None, Bias::Repeating]);
        for &writer in &writers {
            self.write(writer, bias);
        }
        for _ in 0..self.dice.below(3) {
            let (writer, sender) = (self.dice.pick(&writers), self.dice.pick(&writers));
            self.tell(writer, sender);
            self.write(writer, Bias::None);
        }
    }

    /// The update's delta, and the state just after it, are kept under its number.
    pub(super) fn write(&mut self, replica: Replica, bias: Bias) {
        self.bootstrap(replica);
        let update = self.draw_update(replica, bias);
        let number = self.world.events().len() as u32 + 1;
        let delta = (self.state.snapshots < 100).then_some(number);
        if self.try_push(Step::Update {
            replica,
            update,
            delta,
        }) && self.state.snapshots > 0
        {
            self.maybe_compact_or_restart(replica);
            let snapshot = number;
            self.try_push(Step::Send { replica, snapshot });
        }
    }

    fn tell(&mut self, replica: Replica, from: Replica) {
        let news =
            self.updates(|event| self.has_seen(from, event) && !self.has_seen(replica, event));
        if news.is_empty() {
            return;
        } else if self.dice.percent(self.state.snapshots) {
            self.try_push(Step::Merge { replica, from });
        } else {
            for event in news {
                self.try_push(message(replica, event, false));
            }
        }
        self.maybe_compact_or_restart(replica);
    }
}
