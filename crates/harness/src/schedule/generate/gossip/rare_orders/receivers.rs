//! The second half of a schedule of rare orders: new replicas hear of the updates, each in its own order.

use super::{CANDIDATES, Interruption, OrderBuilder, message};
use crate::history::{Event, Replica};
use crate::schedule::Step;
use crate::schedule::generate::novelty::{Relation, Shape};
use crate::spec::Feature;

/// A shape is made of a message and up to two of this many messages before it.
const RECENT: usize = 3;

struct Receiver {
    replica: Replica,
    /// The update behind each message so far, and the kinds of interruption since, as bits.
    heard: Vec<(usize, u8)>,
}

impl OrderBuilder<'_> {
    /// Two new replicas hear of every update, by turns.
    pub(super) fn deliver_to_a_pair(&mut self) {
        let mut pair = [(); 2].map(|()| self.newcomer());
        for _ in 0..self.world.events().len() {
            for turn in [0, 1] {
                let partner = pair[1 - turn].replica;
                self.deliver_one(&mut pair[turn], partner);
            }
        }
        for Receiver { replica, .. } in pair {
            if self.has(Interruption::Duplicate) {
                self.maybe_compact_or_restart(replica);
                self.interrupt(replica, Interruption::Duplicate, replica);
            }
        }
    }

    /// Some start from the state of an older replica, which has just collected its garbage.
    fn newcomer(&mut self) -> Receiver {
        let from = self.any_member();
        let replica = self.add_member();
        if self.state.joins && self.dice.percent(if self.state.is_race { 40 } else { 5 }) {
            if self.profile.has(Feature::Compact) {
                self.try_push(Step::Compact { replica: from });
            }
            self.bootstrap(replica);
            self.try_push(Step::Join { replica });
            self.try_push(Step::Merge { replica, from });
            self.interrupt(replica, Interruption::Duplicate, from);
        }
        let heard = Vec::new();
        Receiver { replica, heard }
    }

    /// The receiver gets one message that is news to it, and may be interrupted first.
    fn deliver_one(&mut self, receiver: &mut Receiver, partner: Replica) {
        let replica = receiver.replica;
        self.bootstrap(replica);
        let is_snapshot = self.dice.percent(self.state.snapshots);
        let mut news = self.updates(|event| !self.has_seen(replica, event));
        news.retain(|&event| {
            self.world
                .objection(&message(replica, event, is_snapshot))
                .is_none()
        });
        if news.is_empty() {
            return;
        }
        let recent = &receiver.heard[receiver.heard.len().saturating_sub(RECENT)..];
        let candidate = |_| {
            let kinds = self
                .state
                .interruptions
                .iter()
                .filter(|_| !recent.is_empty());
            let kinds = kinds.filter(|&&(_, chance)| self.dice.percent(chance));
            let kinds = kinds.fold(0, |bits, &(kind, _)| bits | kind.bit());
            let next = (self.dice.pick(&news), kinds);
            (
                next,
                arrivals(self.world.events(), recent, next, is_snapshot),
            )
        };
        let candidates = (0..CANDIDATES).map(candidate).collect();
        let (event, kinds) = self.shapes.choose(candidates).expect("some are drawn");
        for (kind, _) in self.state.interruptions.clone() {
            if kinds & kind.bit() != 0 {
                self.interrupt(replica, kind, partner);
            }
        }
        for (_, since) in &mut receiver.heard {
            *since |= kinds;
        }
        receiver.heard.push((event, 0));
        self.try_push(message(replica, event, is_snapshot));
    }

    fn interrupt(&mut self, replica: Replica, kind: Interruption, partner: Replica) {
        let step = match kind {
            Interruption::Restart => Step::Restart { replica, on: None },
            Interruption::Compact => Step::Compact { replica },
            Interruption::Duplicate => {
                let old = self.updates(|event| self.has_seen(replica, event));
                if old.is_empty() {
                    return;
                }
                message(
                    replica,
                    self.dice.pick(&old),
                    self.dice.percent(self.state.snapshots),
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
        self.try_push(step);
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
