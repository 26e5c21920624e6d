//! Which updates are stable, and what can no longer happen once a replica has been told so.

use super::World;
use crate::history::{Clock, Event, EventId, Replica};
use crate::schedule::Step;

impl World {
    /// What a compaction at `replica` is told now. An update is stable there when every replica has
    /// seen it and all that it follows, and this one has also seen every update that does not follow it.
    pub fn stable_at(&self, replica: Replica) -> Clock {
        if !self.tells_stable {
            return Clock::default();
        }
        let (events, own) = (self.events(), self.seen(replica));
        // If an author's first unseen update follows another, so do its later ones.
        let first_unseen = (0..events.authors()).filter_map(|author| {
            let count = own.count(author) + 1;
            events.find(EventId { author, count })
        });
        let first_unseen: Vec<_> = first_unseen.collect();
        let bound = |author| {
            let seen = self.replicas().map(|other| self.seen(other).count(author));
            let followed = first_unseen.iter().map(|event| event.clock.count(author));
            seen.chain(followed).fold(own.count(author), u32::min)
        };
        let bound: Clock = (0..events.authors()).map(bound).collect();
        events.prefixes(|event| bound.covers(&event.clock))
    }

    /// Whether the delta of this update is lost, since it does not follow all that was called stable.
    pub fn is_outdated(&self, event: &Event) -> bool {
        self.told_stable.contains(event.id()) || !event.clock.covers(&self.told_stable)
    }

    /// Whether this replica does not exist yet, and is too late to begin with an empty state.
    pub fn is_latecomer(&self, replica: Replica) -> bool {
        self.told_stable != Clock::default() && !self.exists(replica)
    }

    /// Deltas are left to [`Self::is_outdated`].
    pub(super) fn stability_objection(&self, step: &Step) -> Option<&'static str> {
        if self.told_stable == Clock::default() || matches!(step, Step::Cut { .. } | Step::Bulk(_))
        {
            return None;
        }
        let may_be_new = usize::from(matches!(step, Step::Merge { .. }));
        if (step.replicas().skip(may_be_new)).any(|replica| self.is_latecomer(replica)) {
            return Some(
                "some updates are stable, so a new replica must first `merge` a running one",
            );
        }
        let (Step::Deliver { snapshot, .. } | Step::StaleRestart { snapshot, .. }) = *step else {
            return None;
        };
        let (_, sent) = self.snapshot(snapshot)?;
        (!sent.covers(&self.told_stable))
            .then_some("that snapshot lacks a stable update, so it is lost")
    }
}
