//! The situations of joined deltas, reads in a gap and stable compaction. They exist only for a
//! subject with the feature.

use super::{Definition, item};
use crate::check::Need::{self, Action, Faults, Kind, Subject};
use crate::history::{Clock, Event, Replica};
use crate::schedule::{Fault, Step, World};
use crate::spec::Feature;

#[rustfmt::skip]
pub fn situations() -> [Definition; 8] {
    const PEERS: Need = Need::PEERS;
    const JOINS: Need = Subject(|profile| profile.has(Feature::JoinDeltas));
    const STABLE: Need = Subject(|profile| profile.has(Feature::StableCompact));
    const READS: Need = Subject(|profile| profile.has(Feature::ReadInGap));
    const SETS: Need = Kind(|kind| kind.action("remove").is_some());
    let of = Definition::new;
    [
        of("joined-delta", "joined delta", &[JOINS, PEERS]),
        of("joined-overlap", "joined delta that is partly seen", &[JOINS, PEERS]),
        of("joined-foreign-remove", "join over a foreign remove", &[JOINS, SETS, Action("add"), Action("remove"), PEERS]),
        of("gap-read", "read in a gap", &[READS, Need::Feature(Feature::Delta), PEERS, Need::DISORDER]),
        of("stable-compaction", "compaction of stable updates", &[STABLE]),
        of("lagging-compaction", "compaction while a replica lags", &[STABLE, PEERS]),
        of("unequal-lag", "makers that lag unequally", &[STABLE, Need::Replicas(3)]),
        of("stable-joiner", "late joiner after a compaction", &[STABLE, Need::Replicas(3), Faults(&[Fault::Join])]),
    ]
}

/// Tells `note` which of them the step meets. `world` is as it stands before the step.
pub fn observe(step: &Step, world: &World, mut note: impl FnMut(&'static str, bool)) {
    if let Step::DeliverDelta { replica, delta } = *step
        && world.covered(delta).len() > 1
    {
        let is_seen = |event: &Event| world.seen(replica).contains(event.id());
        let has = |is: &dyn Fn(&Event) -> bool| world.carried(delta).any(is);
        note("joined-delta", true);
        note(
            "joined-overlap",
            has(&is_seen) && has(&|event| !is_seen(event)),
        );
        note(
            "joined-foreign-remove",
            has(&|event| !is_seen(event) && is_foreign_remove(event, world)),
        );
    } else if let Step::Compact { replica } = *step {
        let stable = world.stable_at(replica);
        if stable != Clock::default() {
            let lags = lags(replica, world);
            note("stable-compaction", true);
            note("lagging-compaction", lags.iter().any(|&lag| lag > 0));
            note("unequal-lag", lags.iter().any(|&lag| lag != lags[0]));
        }
    } else if let Step::Merge { replica, .. } = *step {
        note("stable-joiner", world.is_latecomer(replica));
    }
}

/// For each maker, how many of its updates `replica` has seen and some other replica has not.
fn lags(replica: Replica, world: &World) -> Vec<u32> {
    let lag = |author| {
        let own = world.seen(replica).count(author);
        let counts = world
            .replicas()
            .map(|other| world.seen(other).count(author));
        own - counts.fold(own, u32::min)
    };
    (0..world.events().authors()).map(lag).collect()
}

/// Whether it is a remove, and the last update of its element that it follows is another's add.
fn is_foreign_remove(remove: &Event, world: &World) -> bool {
    let mut past = world.events().iter().rev();
    remove.update().action() == "remove"
        && past
            .find(|event| {
                remove.follows(event.id()) && item(event.update()) == item(remove.update())
            })
            .is_some_and(|last| {
                last.update().action() == "add" && last.replica() != remove.replica()
            })
}
