//! A row stands in for an oracle, so the two must judge alike when the bounds meet.

use std::collections::BTreeSet;

use super::first_fault;
use crate::history::{Clock, Event, History, Read, Reader, Replica, Value, View};
use crate::schedule::{Schedule, Workload, World, hostile};
use crate::spec::{Expected, Feature, Kind, Profile, allows};

/// So few that two views often differ in one item.
const MOST_UPDATES: usize = 10;

/// The first updates of a generated schedule, with what each replica had seen at each step.
fn history(schedule: &Schedule, profile: &Profile) -> History {
    let (mut history, mut world) = (History::default(), World::new(profile));
    for step in schedule.parts() {
        if world.events().len() == MOST_UPDATES && step.update().is_some() {
            break;
        }
        world.apply(&step);
        for replica in step.replicas() {
            history.view_of(world.seen(replica).may());
        }
    }
    history.events = world.into_events();
    let mut all = Clock::default();
    history
        .events
        .iter()
        .for_each(|event| all.include(event.id()));
    history.view_of(&all);
    history
}

/// Some reads that the oracle allows to one who has seen these events.
fn right_reads<'a>(events: impl Iterator<Item = &'a Event>, profile: &Profile) -> Vec<Value> {
    let mut oracle = profile.oracle().expect("a spec with a row has one");
    events.for_each(|event| oracle.observe(event));
    match oracle.expected() {
        Expected::Exactly(value) | Expected::Near { value, .. } => vec![value],
        Expected::AnyOf(values) => values,
        Expected::PerMember { required, optional } => (0..=optional.len())
            .map(|count| required.iter().chain(&optional[..count]).collect())
            .collect(),
        Expected::PerKey(keys) => {
            Vec::from_iter((0..3).map(|turn| {
                Value::object(keys.iter().filter_map(|(key, choices)| {
                    Some((key, choices[turn % choices.len()].as_ref()?))
                }))
            }))
        }
    }
}

fn row_allows(history: &mut History, profile: &Profile, view: View, value: &Value) -> bool {
    let reader = Reader::Between {
        replica: Replica(1),
        sure: view,
        may: view,
    };
    let value = history.values.keep(value.clone(), None, |_| {});
    history.reads = vec![Read::new(0, reader, value)];
    first_fault(history, profile).is_none()
}

#[test]
fn a_row_and_its_oracle_agree_when_the_bounds_meet() {
    let kinds = Kind::ALL
        .iter()
        .filter(|kind| kind.data_type().row().is_some());
    let profiles = kinds.map(|&kind| Profile::new("subject", kind));
    let any_tie = Profile::new("subject", Kind::LwwRegister).feature(Feature::AnyTie);
    let workload = Workload::default();
    for profile in profiles.chain([any_tie]) {
        let mut verdicts = BTreeSet::new();
        for schedule in (0..2).flat_map(|seed| hostile(seed, &profile, &workload).take(20)) {
            let mut history = history(&schedule, &profile);
            // What is right at one view is a near miss at the others.
            let mut values = BTreeSet::new();
            for view in 0..history.views.len() {
                let seen = history
                    .events
                    .iter()
                    .filter(|it| history.views[view].contains(it.id()));
                for mut value in right_reads(seen, &profile) {
                    profile.normalize(&mut value);
                    values.insert(value);
                }
            }
            for view in 0..history.views.len() {
                for value in &values {
                    let verdict = allows(&history, &profile, view, value);
                    assert_eq!(
                        row_allows(&mut history, &profile, view, value),
                        verdict,
                        "{}: {value} at {:?} after {:#?}",
                        profile.kind,
                        history.views[view],
                        history.events,
                    );
                    verdicts.insert(verdict);
                }
            }
        }
        assert_eq!(verdicts.len(), 2, "{}", profile.kind);
    }
}
