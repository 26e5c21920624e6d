//! Which updates a replica has seen.

use smallvec::SmallVec;

use super::{Event, Events};

/// Names one update in a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId {
    /// Whose chain of updates this is in. A replica that restarts from an old state has forgotten
    /// some of its own, so it begins a new chain.
    pub(crate) author: usize,
    /// From 1.
    pub(crate) count: u32,
}

/// The first so many updates of each author. It never ends in a zero, so equal sets compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clock(SmallVec<[u32; 8]>);

impl Clock {
    pub fn count(&self, author: usize) -> u32 {
        self.0.get(author).copied().unwrap_or(0)
    }

    pub fn contains(&self, id: EventId) -> bool {
        id.count <= self.count(id.author)
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.beyond(self).next().is_none()
    }

    pub fn join(&mut self, other: &Self) {
        self.widen(other.0.len());
        for (mine, &theirs) in self.0.iter_mut().zip(&other.0) {
            *mine = theirs.max(*mine);
        }
    }

    /// The updates in this clock that `known` lacks.
    pub fn beyond<'a>(&'a self, known: &'a Self) -> impl Iterator<Item = EventId> + 'a {
        self.0.iter().enumerate().flat_map(|(author, &last)| {
            (known.count(author) + 1..=last).map(move |count| EventId { author, count })
        })
    }

    pub fn include(&mut self, id: EventId) {
        self.widen(id.author + 1);
        self.0[id.author] = id.count.max(self.0[id.author]);
    }

    fn widen(&mut self, authors: usize) {
        self.0.resize(authors.max(self.0.len()), 0);
    }
}

/// From each author's count.
impl FromIterator<u32> for Clock {
    fn from_iter<I: IntoIterator<Item = u32>>(counts: I) -> Self {
        let mut clock = Self::default();
        for (author, count) in counts
            .into_iter()
            .enumerate()
            .filter(|&(_, count)| count > 0)
        {
            clock.include(EventId { author, count });
        }
        clock
    }
}

/// The updates that one replica or message has seen. Deltas can leave gaps in them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    unbroken: Clock,
    /// Sorted; each lies past a missing update of its author.
    early: Vec<EventId>,
    /// The seen updates and all that they follow.
    implied: Clock,
}

impl Seen {
    /// The seen updates, unless one of them follows an update that has not been seen.
    pub fn without_gap(&self) -> Option<&Clock> {
        (self.unbroken == self.implied).then_some(&self.unbroken)
    }

    pub fn has_gap(&self) -> bool {
        self.without_gap().is_none()
    }

    pub fn contains(&self, id: EventId) -> bool {
        self.unbroken.contains(id) || self.early.binary_search(&id).is_ok()
    }

    /// Whether all these updates have been seen.
    pub fn covers(&self, clock: &Clock) -> bool {
        self.unbroken.covers(clock)
    }

    /// The seen updates with no unseen one behind them.
    pub fn sure(&self, events: &Events) -> Clock {
        events.prefixes(|event| self.covers(&event.clock))
    }

    /// The seen updates and all that they follow.
    pub fn may(&self) -> &Clock {
        &self.implied
    }

    /// How many of this author's first updates have been seen.
    pub fn count(&self, author: usize) -> u32 {
        self.unbroken.count(author)
    }

    /// Whether `event` could arrive now in causal order.
    pub fn is_ready_for(&self, event: &Event) -> bool {
        event
            .clock
            .beyond(&self.unbroken)
            .all(|missing| missing == event.id)
    }

    /// The updates whose absence makes the gap.
    pub fn missing(&self) -> impl Iterator<Item = EventId> + '_ {
        self.implied
            .beyond(&self.unbroken)
            .filter(|&id| !self.contains(id))
    }

    pub fn add(&mut self, event: &Event) {
        self.implied.join(&event.clock);
        self.early.push(event.id);
        self.close_gaps();
    }

    pub fn join(&mut self, other: &Self) {
        self.unbroken.join(&other.unbroken);
        self.implied.join(&other.implied);
        self.early.extend(&other.early);
        self.close_gaps();
    }

    fn close_gaps(&mut self) {
        self.early.sort();
        self.early.dedup();
        self.early.retain(|&id| {
            let is_early = id.count > self.unbroken.count(id.author) + 1;
            if !is_early {
                self.unbroken.include(id);
            }
            is_early
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::Update;

    fn event(past: &Clock, author: usize) -> Event {
        Event::after(past, author, 1, Update::Increment { amount: 1 })
    }

    #[test]
    fn in_a_gap_only_what_has_nothing_unseen_behind_it_is_sure() {
        let first = event(&Clock::default(), 0);
        let missing = event(&first.clock, 0);
        let own = event(&Clock::default(), 1);
        let mut past = missing.clock.clone();
        past.join(&own.clock);
        let reply = event(&past, 1);
        let (mut events, mut seen) = (Events::default(), Seen::default());
        for event in [&first, &missing, &own, &reply] {
            events.push(event.clone());
            if *event != missing {
                seen.add(event);
            }
        }
        assert_eq!(seen.sure(&events), Clock::from_iter([1, 1]));
        assert_eq!(*seen.may(), Clock::from_iter([2, 2]));
    }

    #[test]
    fn a_gap_opens_and_closes() {
        let first = event(&Clock::default(), 0);
        let second = event(&first.clock, 0);
        let reply = event(&second.clock, 1);
        assert!(reply.follows(first.id) && !first.follows(reply.id) && !reply.follows(reply.id));

        let mut seen = Seen::default();
        assert!(seen.is_ready_for(&first) && !seen.is_ready_for(&second));
        seen.add(&reply);
        seen.add(&second);
        assert_eq!(seen.without_gap(), None);
        assert_eq!(seen.missing().collect::<Vec<_>>(), [first.id]);

        let mut other = Seen::default();
        other.add(&first);
        other.join(&seen);
        seen.add(&first);
        assert_eq!(seen.without_gap(), Some(&reply.clock));
        assert_eq!(seen, other);
    }
}
