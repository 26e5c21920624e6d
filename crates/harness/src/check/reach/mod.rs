//! Counts the situations in which faults hide. A green run that never met one says little.

mod authority;
mod cuts;
mod deltas;
mod editing;
mod extremes;
mod gossip;
mod situation;
mod stacks;
mod subject;
mod sync;

pub use situation::Situation;
pub use stacks::met_by_release;

use self::gossip::Reach;
use super::Need;
use crate::history::{Happening, History, Update, Value};
use crate::schedule::{Reads, Schedule, Step, World};
use crate::spec::{Kind, Profile};

#[derive(Clone)]
pub struct Definition {
    pub name: &'static str,
    /// The name of its row.
    pub title: &'static str,
    pub needs: &'static [Need],
    /// Why a subject may never meet it, through no fault of the schedules.
    pub excuse: Option<&'static str>,
    /// Whether it takes such luck that a small run need not meet it.
    pub is_rare: bool,
    /// Whether it shows that the subject does what it declares. `diff` then demands it too.
    pub is_declared: bool,
    /// Only a subject that has met that one must meet this.
    pub follows: Option<&'static str>,
}

impl Definition {
    fn new(name: &'static str, title: &'static str, needs: &'static [Need]) -> Self {
        Self {
            name,
            title,
            needs,
            excuse: None,
            is_rare: false,
            is_declared: false,
            follows: None,
        }
    }
}

fn definitions() -> Vec<Definition> {
    [
        &gossip::situations()[..],
        &deltas::situations(),
        &shapes(),
        &extremes::situations(),
        &sync::situations(),
        &subject::situations(),
        &editing::situations(),
        &stacks::situations(),
        &authority::situations(),
        &cuts::situations(),
    ]
    .concat()
}

impl Situation {
    /// A cluster has none of the situations of gossip.
    pub fn exists_for(self, profile: &Profile) -> bool {
        let is_of_cluster =
            (self.needs.iter()).any(|need| matches!(need, Need::Sync | Need::Link(_)));
        (is_of_cluster == profile.is_sync() || subject::has(self.name) || editing::has(self.name))
            && Need::exists(self.needs, profile)
    }
}

/// The situations that only some specifications have.
fn shapes() -> Vec<Definition> {
    let mut all = Vec::<Definition>::new();
    for shape in Kind::ALL
        .iter()
        .flat_map(|kind| kind.data_type().judging().shapes())
    {
        if all.iter().all(|known| known.name != shape.name) {
            let needs = vec![Need::Shape(shape)].leak();
            all.push(Definition::new(shape.name, shape.title, needs));
        }
    }
    all
}

/// How often the schedule met each situation. If it is read only at its end, its single
/// steps are not counted.
pub fn reach(schedule: &Schedule, history: &History, profile: &Profile) -> Vec<(Situation, u64)> {
    if let Some(traffic) = &history.traffic {
        let met = sync::met(schedule, history, traffic)
            .into_iter()
            .chain(subject::met(schedule, history, profile))
            .chain(editing::met(history, profile));
        let met = met.chain(stacks::met(schedule, history, traffic));
        let met = met.chain(cuts::met(schedule, history, traffic));
        let met = met.chain(authority::met(schedule, history, profile));
        return met.map(|name| (Situation::named(name), 1)).collect();
    }
    let (mut reach, mut world) = (Reach::default(), World::following(schedule, profile));
    let steps = schedule.steps.iter().zip(&history.happenings);
    let mut orders = extremes::Orders::default();
    // The steps of a bulk are counted only for the situations of scale, below.
    let is_counted = |step: &Step| schedule.reads != Reads::AtEnd && step.bulk().is_none();
    for (step, happening) in steps.take_while(|(step, _)| is_counted(step)) {
        if !matches!(happening, Happening::Skipped(_) | Happening::Declined) {
            let order = orders.observe(step, &world);
            order.into_iter().for_each(|name| reach.note(name, true));
            reach.observe(step, &world);
            deltas::observe(step, &world, |name, is_met| reach.note(name, is_met));
            world.apply(step);
            let has_gap = |replica| world.seen(replica).has_gap();
            reach.note(
                "gap-read",
                world.reads_in_gap && step.replicas().take(1).any(has_gap),
            );
        }
    }
    // What an undo touches is not judged, so it would count for nothing.
    if history.events.reversals().is_empty() {
        for shape in profile.data_type().judging().shapes_met(history) {
            reach.note(shape.name, true);
        }
    }
    for name in extremes::met(schedule, history, profile)
        .into_iter()
        .chain(subject::met(schedule, history, profile))
        .chain(editing::met(history, profile))
    {
        reach.note(name, true);
    }
    let counts = reach.counts.into_iter();
    counts
        .map(|(name, times)| (Situation::named(name), times))
        .collect()
}

/// What an update is about. A register or a counter is one item.
fn item(update: &Update) -> [Option<Value>; 2] {
    ["key", "element"].map(|field| update.field(field))
}
