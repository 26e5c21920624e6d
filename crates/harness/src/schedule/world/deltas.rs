//! Where a delta may go, and which deltas may be joined.

use super::World;
use crate::history::{Event, EventId, Replica, Seen};
use crate::spec::DeltaOrder;

const OUTDATED: &str = "that delta does not follow every stable update, so it is lost";

impl World {
    /// The places of the updates that a delta stands for: none, if it has not been made.
    pub fn covered(&self, delta: u32) -> &[usize] {
        self.deltas.get(&delta).map_or(&[], |places| places)
    }

    /// Those updates, in order.
    pub fn carried(&self, delta: u32) -> impl Iterator<Item = &Event> {
        let places = self.covered(delta).iter();
        places.map(|&place| &self.events()[place])
    }

    /// A join leaves out the deltas that were never made, such as those of declined updates.
    pub fn made(&self, deltas: &[u32]) -> impl Iterator<Item = u32> {
        let deltas = deltas.iter().copied();
        deltas.filter(|delta| self.deltas.contains_key(delta))
    }

    /// A joined delta goes only where its updates could go one by one.
    pub(super) fn delivery_objection(&self, replica: Replica, delta: u32) -> Option<&'static str> {
        let Some(first) = self.carried(delta).next() else {
            return Some("that delta has not been made");
        };
        if self.is_outdated(first) {
            return Some(OUTDATED);
        }
        let seen = self.seen(replica);
        match self.order {
            Some(DeltaOrder::Any) => None,
            Some(DeltaOrder::Ordered) => (!self.has_all_before(seen, first))
                .then_some("this subject takes each maker's deltas only in order"),
            Some(DeltaOrder::Causal) | None => {
                let last = self.carried(delta).last().unwrap_or(first);
                let mut lacking = last.clock.beyond(seen.may());
                let is_carried = |id: EventId| id.author == first.id.author && id >= first.id;
                (!lacking.all(is_carried))
                    .then_some("this subject takes deltas only in causal order")
            }
        }
    }

    /// Whether all earlier updates of the event's maker are seen, those that it forgot in a stale
    /// restart included.
    fn has_all_before(&self, seen: &Seen, event: &Event) -> bool {
        let events = self.events();
        let earlier_lives = (0..event.id.author).filter_map(|author| events.last_of(author));
        let mut forgotten = earlier_lives.filter(|last| last.replica == event.replica);
        event.id.count <= seen.count(event.id.author) + 1
            && forgotten.all(|last| last.id.count <= seen.count(last.id.author))
    }

    pub fn join_objection(&self, replica: Replica, deltas: &[u32]) -> Option<&'static str> {
        let seen = self.seen(replica);
        let events: Vec<_> = (deltas.iter().flat_map(|&delta| self.carried(delta))).collect();
        let is_own = |event: &&Event| event.maker() == replica && seen.contains(event.id);
        let is_next = |pair: &[&Event]| {
            let (one, next) = (pair[0].id, pair[1].id);
            next.author == one.author && next.count == one.count + 1
        };
        if self.made(deltas).count() < 2 {
            Some("fewer than two of those deltas have been made")
        } else if !events.iter().all(is_own) || !events.windows(2).all(is_next) {
            Some("those deltas do not cover consecutive updates of that replica")
        } else if self.is_outdated(events[0]) {
            Some(OUTDATED)
        } else {
            (seen.without_gap().is_none()).then_some("a replica with a gap joins no deltas")
        }
    }
}
