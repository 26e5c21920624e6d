//! Brings chosen deltas to a replica: singly or joined, in order or not.

use super::RandomBuilder;
use crate::history::{Event, EventId, Replica};
use crate::schedule::{Fault, Step};
use crate::spec::DeltaOrder;

/// An update's delta has the number of the update, so joins are numbered from far above those.
const FIRST_JOIN: u32 = 1_000_001;

impl RandomBuilder<'_> {
    /// `to` comes to see all that `from` has.
    pub(super) fn catch_up(&mut self, to: Replica, from: Replica) {
        if self.state.mix.deltas && self.dice.percent(60) {
            let news = self.unseen(to, |event| self.world.seen(from).contains(event.id()));
            self.deliver_deltas(to, &news);
        }
        let (known, told) = (self.world.seen(to), self.world.seen(from));
        if !known.covers(told.may()) {
            self.sync(to, from);
        }
    }

    /// `to` gets the deltas of one maker, whatever else they follow.
    pub(super) fn forward(&mut self, to: Replica, maker: Replica) {
        let mut news = self.unseen(to, |event| event.maker() == maker);
        if !self.world.tolerates_gaps {
            let last = news.last().and_then(|&last| self.world.delta(last));
            let is_behind = |event: &Event| last.is_some_and(|last| last.follows(event.id()));
            // The causes go first. A batch below may repeat some of them, which tests overlaps.
            let others = self.unseen(to, |event| is_behind(event) && event.maker() != maker);
            let needed = others.last().map_or(0, |&needed| needed);
            let causes = self
                .unseen(to, is_behind)
                .into_iter()
                .filter(|&delta| delta <= needed);
            let causes: Vec<_> = causes.collect();
            self.deliver_deltas(to, &causes);
        } else if self.world.order == Some(DeltaOrder::Any)
            && news.len() > 1
            && self.dice.percent(40)
        {
            let late = news
                .drain(..=self.dice.below(news.len() - 1))
                .collect::<Vec<_>>();
            self.deliver_deltas(to, &news);
            self.maybe_compact_or_restart(to);
            news = late;
        }
        self.deliver_deltas(to, &news);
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
    fn deliver_deltas(&mut self, replica: Replica, deltas: &[u32]) {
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
                for delta in self.maybe_joined(batch) {
                    self.push(Step::DeliverDelta { replica, delta });
                    sent.push(delta);
                }
            }
        }
        if self.state.mix.has(Fault::Duplicate) && !sent.is_empty() && self.dice.percent(30) {
            let delta = self.dice.pick(&sent);
            self.push(Step::DeliverDelta { replica, delta });
        }
        // They have arrived, so they are no longer on their way.
        self.state.in_flight.retain(|step| {
            !matches!(*step, Step::DeliverDelta { replica: to, delta }
                if to == replica && deltas.binary_search(&delta).is_ok())
        });
        for delta in sent.into_iter().filter(|&delta| delta >= FIRST_JOIN) {
            self.state
                .delivered
                .push(Step::DeliverDelta { replica, delta });
            if self.state.mix.has(Fault::Delay) && self.state.mix.has(Fault::Duplicate) {
                let replica = self.any_member();
                self.state
                    .in_flight
                    .push(Step::DeliverDelta { replica, delta });
            }
        }
    }

    /// What carries these deltas of one maker: themselves, or a join that may reach further back.
    fn maybe_joined(&mut self, batch: Vec<u32>) -> Vec<u32> {
        if !self.dice.percent(self.state.episodes.joining) {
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
        let delta = FIRST_JOIN + self.state.joins;
        self.state.joins += 1;
        self.push(Step::JoinDeltas {
            replica,
            deltas,
            delta,
        })
        .then_some(delta)
    }

    fn maker(&self, delta: u32) -> Option<Replica> {
        self.world.delta(delta).map(Event::maker)
    }

    /// Asks for one of the deltas that the replica's gap lacks. Returns whether it has a gap.
    pub(super) fn fetch_missing(&mut self, replica: Replica) -> bool {
        let missing: Vec<_> = self.world.seen(replica).missing().collect();
        if !missing.is_empty() {
            let wanted = self.dice.pick(&missing);
            self.fetch(replica, wanted);
        }
        !missing.is_empty()
    }

    /// Brings the replica a missing update, or one that must come before it.
    fn fetch(&mut self, replica: Replica, mut wanted: EventId) {
        if self.world.order == Some(DeltaOrder::Ordered) {
            wanted.count = self.world.seen(replica).count(wanted.author) + 1;
        }
        let place = self.world.events().position(wanted);
        let (event, delta) = (&self.world.events()[place], place as u32 + 1);
        if self.world.is_outdated(event) {
            self.sync(replica, event.maker());
        } else {
            self.push(Step::DeliverDelta { replica, delta });
        }
    }

    /// Puts deltas in another order in which they can still all arrive.
    pub(super) fn reorder_deltas(&mut self, deltas: &mut [u32]) {
        if self.world.order == Some(DeltaOrder::Any) {
            self.dice.shuffle(deltas);
        } else if self.world.order == Some(DeltaOrder::Ordered) {
            let makers = self.shuffled_members();
            deltas
                .sort_by_key(|&delta| makers.iter().position(|&it| Some(it) == self.maker(delta)));
        }
    }
}
