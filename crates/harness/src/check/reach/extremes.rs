//! The situations of scale and of rare order.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use super::{Definition, item};
use crate::check::Need::{self, Faults, Feature as Has, Subject};
use crate::history::{Event, History, Replica, Update};
use crate::schedule::{Fault, Schedule, Step, World};
use crate::spec::{Feature, Kind, Profile};

const DOZENS: usize = 24;
const HUNDREDS: usize = 200;

#[rustfmt::skip]
pub fn situations() -> [Definition; 11] {
    const FULL: Need = Need::FullSizes;
    /// Where each update is read, only some seeds have a schedule of scale, so none can be demanded.
    const PLAIN: Need = Subject(|profile| !profile.waits_for_updates());
    const ITEMS: Need = Need::Kind(has_items);
    const UNDOES: Need = Subject(|profile| {
        let declares = |pair: [&str; 2]| pair.iter().all(|action| profile.declared(action).is_ok());
        declares(["add", "remove"]) || declares(["put", "delete"])
    });
    const THREE: Need = Need::Replicas(3);
    const REORDER: Need = Faults(&[Fault::Reorder]);
    const GAPS: Need = Has(Feature::Delta);
    let of = Definition::new;
    [
        of("octal-id", "write by r08 or r09", &[PLAIN]),
        of("large-id", "write by an id past 2^30", &[PLAIN]),
        of("many-writers", "dozens of writers", &[PLAIN, FULL]),
        of("many-updates", "over 1,000 updates by one writer", &[PLAIN, FULL]),
        of("many-items", "hundreds of keys or elements", &[PLAIN, ITEMS, FULL]),
        of("many-removes", "hundreds of removes", &[PLAIN, ITEMS, UNDOES, FULL]),
        of("many-early-deltas", "hundreds of early deltas", &[PLAIN, GAPS, REORDER, FULL]),
        of("three-concurrent", "three concurrent updates of an item", &[PLAIN, THREE, REORDER]),
        of("merge-with-gap", "merge with a gap", &[PLAIN, GAPS, THREE, REORDER]),
        of("restart-among-writers", "restart with gaps of two writers",
            &[PLAIN, GAPS, Has(Feature::Load), THREE, REORDER, Faults(&[Fault::Restart])]),
        of("join-after-compaction", "late joiner after compaction",
            &[PLAIN, Has(Feature::Compact), THREE, Faults(&[Fault::Join])]),
    ]
}

fn has_items(kind: Kind) -> bool {
    kind.has_field("key") || kind.has_field("element")
}

/// The names of the situations that the schedule met.
pub fn met(schedule: &Schedule, history: &History, profile: &Profile) -> Vec<&'static str> {
    if profile.waits_for_updates() {
        return Vec::new();
    }
    let events = &history.events;
    let writes = |is: fn(u64) -> bool| events.iter().any(|event| is(event.replica()));
    let updates = || events.iter().map(Event::update);
    let is_large = events.len() >= HUNDREDS;
    let items = || updates().map(item).collect::<HashSet<_>>().len();
    let undoes = |update: &&Update| {
        let action = profile.kind.action(update.action());
        action.is_some_and(|action| action.effect.undoes())
    };
    let all = [
        ("octal-id", writes(|id| id == 8 || id == 9)),
        ("large-id", writes(|id| id > 1 << 30)),
        ("many-writers", events.authors() >= DOZENS),
        (
            "many-updates",
            events.iter().any(|event| event.id().count > 1000),
        ),
        ("many-items", is_large && items() >= HUNDREDS),
        (
            "many-removes",
            is_large && updates().filter(undoes).count() >= HUNDREDS,
        ),
        (
            "many-early-deltas",
            is_large && most_early_deltas(schedule, profile) >= HUNDREDS,
        ),
        (
            "three-concurrent",
            !is_large && has_three_concurrent(events),
        ),
    ];
    let met = all.into_iter().filter(|&(_, is_met)| is_met);
    met.map(|(name, _)| name).collect()
}

fn has_three_concurrent(events: &[Event]) -> bool {
    let mut unfollowed = HashMap::<_, Vec<_>>::new();
    events.iter().any(|event| {
        let rivals = unfollowed.entry(item(event.update())).or_default();
        rivals.retain(|&rival| !event.follows(rival));
        rivals.push(event.id());
        rivals.len() >= 3
    })
}

/// The most deltas that one replica took in bulks before its gap closed.
fn most_early_deltas(schedule: &Schedule, profile: &Profile) -> usize {
    let is_delivery = |step: &Step| matches!(step, Step::DeliverDelta { .. });
    let bulks = schedule.steps.iter().filter_map(Step::bulk);
    if !bulks.flat_map(|bulk| &bulk.steps).any(is_delivery) {
        return 0;
    }
    let (mut world, mut early) = (World::new(profile), BTreeMap::<Replica, usize>::new());
    let mut most = 0;
    for part in schedule.parts() {
        if world.objection(&part).is_none() {
            world.apply(&part);
            if let Step::DeliverDelta { replica, .. } = *part {
                let count = early.entry(replica).or_default();
                *count = if world.seen(replica).has_gap() {
                    *count + 1
                } else {
                    0
                };
                most = most.max(*count);
            }
        }
    }
    most
}

/// Follows a schedule for the situations that are a matter of its order.
#[derive(Default)]
pub struct Orders {
    compacted: BTreeSet<Replica>,
    joined: Option<Replica>,
}

impl Orders {
    /// The situation that the step meets. `world` is as it stands before it.
    pub fn observe(&mut self, step: &Step, world: &World) -> Option<&'static str> {
        if let Step::Compact { replica } = *step {
            self.compacted.insert(replica);
        } else if let Step::Join { replica } = *step {
            self.joined = Some(replica);
        } else if let Step::Merge { replica, from } | Step::LiveMerge { replica, from } = *step {
            if self.joined.take_if(|joined| *joined == replica).is_some()
                && self.compacted.contains(&from)
            {
                return Some("join-after-compaction");
            }
            let has_gap = world.seen(replica).has_gap() || world.seen(from).has_gap();
            return has_gap.then_some("merge-with-gap");
        } else if let Step::Restart { replica, .. } = *step {
            let mut authors = world.seen(replica).missing().map(|id| id.author);
            let first = authors.next()?;
            return authors
                .any(|author| author != first)
                .then_some("restart-among-writers");
        }
        None
    }
}
