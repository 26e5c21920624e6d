//! How the messages of a hostile schedule set out, arrive, or are cut off.

use super::RandomBuilder;
use crate::history::Replica;
use crate::schedule::{Fault, Step};

impl RandomBuilder<'_> {
    pub(super) fn sync(&mut self, replica: Replica, from: Replica) {
        let live = self.dice.percent(self.state.mix.live);
        self.push(if live {
            Step::LiveMerge { replica, from }
        } else {
            Step::Merge { replica, from }
        });
    }

    /// Returns the number of the snapshot.
    pub(super) fn send(&mut self, replica: Replica) -> u32 {
        self.state.snapshots += 1;
        let snapshot = self.state.snapshots;
        self.push(Step::Send { replica, snapshot });
        snapshot
    }

    /// Puts a message from the actor on its way to each replica, unless it is lost.
    pub(super) fn broadcast(&mut self, delivery: impl Fn(Replica) -> Step) {
        for &replica in &self.members {
            // A message that comes back to its sender is one more kind of duplicate.
            let is_echo = replica == self.actor;
            let sent = !is_echo || (self.state.mix.has(Fault::Duplicate) && self.dice.percent(15));
            let lost = self.state.mix.has(Fault::Loss) && self.dice.percent(25);
            if sent && !lost {
                self.state.in_flight.push(delivery(replica));
            }
        }
    }

    /// Delivers one message, if any can be.
    pub(super) fn arrive(&mut self) -> bool {
        let count = self.state.in_flight.len();
        let start = match count {
            1.. if !self.state.mix.has(Fault::Reorder) => 0,
            1.. if self.dice.percent(self.state.mix.overtake) => count - 1,
            1.. => self.dice.below(count),
            _ => 0,
        };
        let mut indices = (start..count).chain(0..start);
        let Some(index) =
            indices.find(|&i| self.world.objection(&self.state.in_flight[i]).is_none())
        else {
            return false;
        };
        let delivery = self.state.in_flight.remove(index);
        self.actor = delivery.replicas().next().unwrap_or(self.actor);
        self.state.delivered.push(delivery.clone());
        self.push(delivery)
    }

    /// Heals the network, or cuts the actor off: its inbound links, its outbound ones, or both.
    pub(super) fn partition(&mut self) {
        if !self.world.cuts().is_empty() {
            self.push(Step::Heal {});
            return;
        }
        let (inbound, outbound) = self
            .dice
            .pick(&[(true, false), (false, true), (true, true)]);
        let actor = self.actor;
        for other in self.others(actor) {
            for (from, to, cut) in [(other, actor, inbound), (actor, other, outbound)] {
                if cut {
                    self.push(Step::Cut { from, to });
                }
            }
        }
    }

    pub(super) fn heal(&mut self) {
        if !self.world.cuts().is_empty() {
            self.push(Step::Heal {});
        }
    }

    /// The bound on convergence: twice round a ring tells every replica everything.
    pub(super) fn converge(&mut self) {
        const LATE_ARRIVALS: usize = 6;
        self.heal();
        for _ in 0..LATE_ARRIVALS {
            if self.arrive() {
                self.maybe_compact_or_restart(self.actor);
            }
        }
        // A whole state would also repair what a replica got wrong while it had a gap.
        for replica in self.members.clone() {
            for _ in 0..LATE_ARRIVALS {
                self.fetch_missing(replica);
            }
        }
        let ring = self.shuffled_members();
        for hop in 0..2 * (ring.len() - 1) {
            self.sync(ring[(hop + 1) % ring.len()], ring[hop % ring.len()]);
        }
    }
}
