//! What the schedules of a seed are like.

use std::collections::BTreeSet;
use std::hash::Hasher;

use super::*;
use crate::history::Value;
use crate::spec::{Link, Schema};

/// Every kind, bare and with each way of declaring deltas.
fn profiles() -> Vec<Profile> {
    use Feature::*;
    let features: [&[Feature]; 3] = [
        &[],
        &[Load, LiveMerge, Compact, Delta, Scalars, LargeAmounts],
        &[CausalDelta, LargeNumbers, SpecialKeys, FractionalAmounts],
    ];
    let profile = |kind, features: &[Feature]| {
        let bare = if kind == Kind::Custom {
            Profile::new("subject", kind).update(Value::object([("action", "poke")]))
        } else if kind == Kind::Document {
            let leaves = Kind::ALL
                .iter()
                .filter(|leaf| ![Kind::Custom, kind].contains(leaf));
            let names: Vec<_> = leaves.map(|&leaf| (leaf.to_string(), leaf)).collect();
            let entry = Schema::record(
                names
                    .iter()
                    .map(|(name, leaf)| (name.as_str(), (*leaf).into())),
            );
            Profile::document("subject", Schema::shared_entries(Schema::entries(entry)))
        } else {
            Profile::new("subject", kind)
        };
        features
            .iter()
            .fold(bare, |profile, &feature| profile.feature(feature))
    };
    Kind::ALL
        .iter()
        .flat_map(|&kind| features.map(|features| profile(kind, features)))
        .collect()
}

#[test]
fn a_listed_update_keeps_its_fields_whatever_they_are_named() {
    let names = "from to delta replica key element node text value timestamp index count amount";
    for name in names.split(' ') {
        let update = Value::object([("action", Value::from("move")), (name, 1.into())]);
        for features in [
            [Feature::Load, Feature::Delta],
            [Feature::App, Feature::Delta],
        ] {
            let bare = Profile::new("subject", Kind::Custom).update(update.clone());
            let profile = features.into_iter().fold(bare, Profile::feature);
            let is_large = |plan: &Plan| plan.family != Family::Small;
            for (plan, schedule) in generate(0, &profile, &Workload::default(), is_large) {
                assert_eq!(
                    schedule.validate(&profile),
                    Ok(()),
                    "{name}, {}",
                    plan.label
                );
            }
        }
    }
}

#[test]
fn generated_schedules_keep_the_guarantees_and_end_converged() {
    let workload = Workload::default();
    for profile in profiles() {
        for schedule in (0..5).flat_map(|seed| {
            let small = generate(seed, &profile, &workload, |it| it.family == Family::Small);
            (small.step_by(4).map(|(_, schedule)| schedule))
                .chain(hostile(seed, &profile, &workload))
                .chain([tidy(seed, &profile, &workload)])
        }) {
            assert_eq!(schedule.validate(&profile), Ok(()));
            assert_eq!(schedule.validate_form(profile.kind), Ok(()));
            let mut world = World::new(&profile);
            for step in schedule.parts() {
                assert_eq!(world.objection(&step), None, "{step:?}");
                world.apply(&step);
                let has_gap = step
                    .replicas()
                    .any(|replica| world.seen(replica).without_gap().is_none());
                assert!(!has_gap || profile.has(Feature::Delta));
            }
            let has_all = |replica: &_| {
                let mut events = world.events().iter();
                events.all(|event| world.seen(*replica).contains(event.id()))
            };
            let replicas = schedule.replicas();
            // Where many replicas each play a small part, only some are told everything.
            if schedule.reads == Reads::Involved {
                assert!(replicas.iter().any(has_all));
            } else {
                assert!(replicas.iter().all(has_all));
            }
        }
    }
}

#[test]
fn an_action_that_a_subject_leaves_out_is_never_drawn() {
    let (workload, mut tried) = (Workload::default(), 0);
    for &kind in Kind::ALL {
        let all = Profile::new("subject", kind).actions;
        for left_out in &all {
            let rest: Vec<_> = all
                .iter()
                .filter(|&it| it != left_out)
                .map(String::as_str)
                .collect();
            let profile = Profile::new("subject", kind).actions(&rest);
            if profile.validate().is_ok() {
                tried += 1;
                for schedule in hostile(0, &profile, &workload) {
                    assert_eq!(
                        schedule.validate(&profile),
                        Ok(()),
                        "{kind} without {left_out}"
                    );
                }
            }
        }
    }
    assert_ne!(tried, 0);
}

#[test]
fn the_tidy_trial_has_the_stated_shape() {
    let steps = tidy(1, &or_set(), &Workload::default()).steps;
    let count = |is: fn(&Step) -> bool| steps.iter().filter(|step| is(step)).count();
    assert_eq!(count(|step| matches!(step, Step::Update { .. })), 3 * 80);
    assert_eq!(count(|step| matches!(step, Step::Send { .. })), 3 * 4);
    let deliveries: Vec<_> = steps
        .iter()
        .filter(|step| matches!(step, Step::Deliver { .. }))
        .collect();
    let distinct: hashbrown::HashSet<_> = deliveries.iter().collect();
    assert_eq!(distinct.len(), 3 * 2 * 4);
    assert!(deliveries.len() > distinct.len());
}

#[test]
fn faults_that_are_off_never_occur() {
    let kinds = |faults: &[Fault]| {
        let workload = Workload {
            faults: faults.iter().copied().collect(),
            ..Workload::default()
        };
        let steps: Vec<_> = (0..8)
            .flat_map(|seed| hostile(seed, &or_set(), &workload).collect::<Vec<_>>())
            .flat_map(|s| s.steps)
            .flat_map(|step| step.first_round().to_vec())
            .collect();
        let name = |step| {
            serde_json::to_string(step)
                .unwrap()
                .split('"')
                .nth(1)
                .unwrap()
                .to_owned()
        };
        steps
            .iter()
            .map(name)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(kinds(&[]), "deliver-delta laws merge update");
    assert_eq!(
        kinds(&Fault::DEFAULT),
        "cut deliver deliver-delta heal join laws merge restart send update"
    );
    assert_eq!(
        kinds(&[Fault::StaleRestart]),
        "deliver deliver-delta laws merge send stale-restart update"
    );
}

#[test]
fn without_faults_time_only_rises_and_nothing_arrives_twice() {
    let profile = Profile::new("subject", Kind::LwwRegister);
    let workload = Workload {
        faults: BTreeSet::new(),
        ..Workload::default()
    };
    for (_, schedule) in generate(0, &profile, &workload, |_| true) {
        let (mut newest, mut delivered) = (0, hashbrown::HashSet::new());
        for step in &schedule.steps {
            if let Step::Update { update, .. } = step {
                assert!(update.integer("timestamp") > Some(newest), "{step:?}");
                newest = update.integer("timestamp").unwrap();
            }
            assert!(!matches!(step, Step::Deliver { .. }) || delivered.insert(step));
        }
    }
}

/// A change here changes what every published seed means, so it has to be deliberate.
#[test]
fn the_schedules_of_a_few_seeds_are_pinned() {
    let digest = |seed| {
        #[expect(deprecated, reason = "unlike its successor, its output is specified")]
        let mut hasher = std::hash::SipHasher::new();
        // A new kind leaves the digests as they are.
        let pinned = [
            Kind::GSet,
            Kind::OrSet,
            Kind::GCounter,
            Kind::PnCounter,
            Kind::LwwRegister,
            Kind::Register,
            Kind::MvRegister,
            Kind::OrMap,
            Kind::RegisterMap,
            Kind::Custom,
        ];
        for profile in profiles()
            .into_iter()
            .filter(|it| pinned.contains(&it.kind))
        {
            let workload = Workload::default();
            for schedule in
                hostile(seed, &profile, &workload).chain([tidy(seed, &profile, &workload)])
            {
                hasher.write(serde_json::to_string(&schedule.steps).unwrap().as_bytes());
            }
        }
        format!("{:016x}", hasher.finish())
    };
    assert_eq!(
        [0, 1, u64::MAX].map(digest),
        ["da35291745aa5eec", "9ed0b846a61fb439", "c6db7602d48714bc"]
    );
}

#[test]
fn only_a_sync_layer_that_needs_many_rounds_gets_fewer_schedules() {
    let count = |rounds| {
        let profile = Profile::new("layer", Kind::OrSet)
            .sync(Link::Datagram)
            .rounds(rounds);
        hostile(0, &profile, &Workload::default()).count()
    };
    assert_eq!(count(1), count(30));
    assert!(count(1000) < count(30) / 2);
}

#[test]
fn every_generated_schedule_survives_a_trace_file() {
    for profile in profiles() {
        for schedule in hostile(3, &profile, &Workload::default()) {
            let trace = TraceFile::new(
                "a \"b\"",
                Origin::Adapter,
                profile.kind,
                String::new(),
                schedule,
            );
            assert_eq!(TraceFile::from_json(&trace.to_json()), Ok(trace));
        }
    }
}

/// Long runs are what fills a bounded buffer or batch.
#[test]
fn a_few_seeds_have_a_long_join_and_a_long_gap_of_ordered_deltas() {
    let profile = Profile::new("subject", Kind::GCounter)
        .feature(Feature::OrderedDelta)
        .feature(Feature::JoinDeltas);
    let (mut longest_join, mut longest_gap) = (0, 0);
    for schedule in
        (0..8).flat_map(|seed| hostile(seed, &profile, &Workload::default()).collect::<Vec<_>>())
    {
        let mut world = World::new(&profile);
        for step in &schedule.steps {
            world.apply(step);
            if let Step::DeliverDelta { replica, delta } = *step {
                let (seen, events) = (world.seen(replica), world.events());
                let sure = seen.sure(events);
                let waiting = seen.may().beyond(&sure).filter(|&id| seen.contains(id));
                longest_gap = waiting.count().max(longest_gap);
                longest_join = world.covered(delta).len().max(longest_join);
            }
        }
    }
    assert!(
        longest_join > 128 && longest_gap > 128,
        "{longest_join} {longest_gap}"
    );
}

/// A sabotage runs only on those.
#[test]
fn every_feature_of_deltas_leaves_many_schedules_without_them() {
    let profile = or_set()
        .feature(Feature::JoinDeltas)
        .feature(Feature::ReadInGap);
    let has_none = |schedule: &Schedule| schedule.steps.iter().all(|step| step.delta().is_none());
    let workload = Workload::default();
    let short = (0..4).flat_map(|seed| hostile(seed, &profile, &workload).take(24));
    assert!(short.filter(has_none).count() > 24);
}

#[test]
fn the_largest_runs_make_traces_that_replay() {
    let profile = Profile::new("subject", Kind::OrMap)
        .feature(Feature::Load)
        .feature(Feature::Delta)
        .feature(Feature::Compact);
    let sized = |replicas, ops, rounds| Workload {
        replicas,
        ops,
        rounds,
        elements: 10_000,
        ..Workload::default()
    };
    let (busy, talkative) = (sized(12, 10_000, 11), sized(64, 38, 20));
    let hostile = hostile(0, &profile, &busy);
    for schedule in hostile.chain([&busy, &talkative].map(|it| tidy(0, &profile, it))) {
        assert_eq!(trace::size::check(&schedule, false), Ok(()));
    }
}
