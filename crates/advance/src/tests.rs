//! The shortcuts of the search must change no result.

use proptest::prelude::*;

use super::catalogue;
use super::expected::{self, Expect};
use super::instance::{Condition, Instance, Push, Store};
use super::layout::{Layout, Packed, Plain};
use super::model::{Goal, Protocol};
use super::properties::Requirement;
use super::rules::Step;
use super::variant::{VARIANTS, Variant};
use crdtkit_checker::{Checker, Coverage, Model, Trace};

/// The count of states, and the steps of each property's trace. A lasso's are left out: a loop can
/// close sooner once stale fields are forgotten.
fn search<L: Layout>(
    instance: &Instance,
    goal: &Goal,
    reduce: bool,
) -> (u64, Vec<Option<Vec<Step>>>) {
    let outcome = Checker::new(&Protocol::<L>::new(instance, goal, reduce))
        .jobs(1)
        .search();
    assert_eq!(outcome.coverage, Coverage::Exhaustive);
    let steps = |trace: Trace<_, Step>| match trace.cycle_start {
        None => trace.steps.iter().map(|(step, _)| *step).collect(),
        Some(_) => Vec::new(),
    };
    let traces = outcome
        .findings
        .into_iter()
        .map(|found| found.trace.map(steps));
    (outcome.states, traces.collect())
}

fn assert_reduction_is_invisible(instance: &Instance, goal: &Goal) {
    let (all, full) = search::<Packed>(instance, goal, false);
    let (fewer, reduced) = search::<Packed>(instance, goal, true);
    assert_eq!(full, reduced, "{instance:?}");
    assert!(fewer <= all);
}

#[test]
fn the_reduction_changes_no_counterexample_under_any_variant() {
    let goal = Goal::Claims(Requirement::all());
    for (_, instance) in catalogue::all().iter().filter(|(_, i)| i.pushes.len() <= 2) {
        assert_reduction_is_invisible(instance, &goal);
        for (variant, ..) in VARIANTS {
            assert_reduction_is_invisible(&instance.clone().with([variant]), &goal);
        }
    }
}

#[test]
fn the_reduction_changes_no_counterexample_with_three_pushers() {
    let cases = [
        ("ordered3", Variant::OldConflict),
        ("atomic3", Variant::TrustConflict),
        ("gapTwoAny3", Variant::Unguarded),
        ("gapAbaAny3", Variant::NoHeadGuard),
    ];
    for (name, variant) in cases {
        let mut instance = catalogue::named(name).with([variant]);
        (instance.attempts, instance.ladder) = (2, u8::from(name == "ordered3"));
        assert_reduction_is_invisible(&instance, &Goal::Claims(Requirement::all()));
    }
}

#[test]
fn the_reduction_changes_no_way_to_a_canary() {
    for case in expected::CANARIES {
        let Expect::Reaches(canary) = case.expect else {
            panic!("{} is not a canary", case.name);
        };
        for name in ["ordered2", "atomic2", "ledger2", "forceFF2"] {
            assert_reduction_is_invisible(&catalogue::named(name), &Goal::Canary(canary));
        }
    }
}

/// Were it otherwise the results would stand, but every check would pay for a cycle search.
#[test]
fn every_step_raises_the_rank() {
    for (name, instance) in catalogue::all() {
        let model = Protocol::<Packed>::new(&instance, &Goal::All, true);
        let mut states = vec![model.initial()];
        for _ in 0..20_000 {
            let Some(state) = states.pop() else { break };
            model.steps(&state, |step, next| {
                assert!(model.rank(&next) > model.rank(&state), "{name}: {step:?}");
                states.push(next);
            });
        }
    }
}

fn any_instance() -> impl Strategy<Value = Instance> {
    let condition = prop_oneof![Just(Condition::Any), (0..7u8).prop_map(Condition::Match)];
    let push = (0..7u8, condition).prop_map(|(tip, condition)| Push::new(tip, condition));
    let variants = prop::sample::subsequence(VARIANTS.map(|entry| entry.0).to_vec(), 0..4);
    let store = prop::sample::select(&Store::ALL[..]);
    let bounds = (1..3u8, 0..3u8, 0..4u8);
    (store, 0..7u8, [push.clone(), push], variants, bounds)
        .prop_map(
            |(store, head, pushes, variants, (attempts, ladder, threshold))| Instance {
                attempts,
                ladder,
                threshold,
                ..Instance::new(store, head, &pushes).with(variants)
            },
        )
        .prop_filter("the parts fit together", |instance| {
            instance.validate().is_ok()
        })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn no_shortcut_changes_a_result(instance in any_instance()) {
        let each = Goal::Claims(Requirement::all());
        assert_reduction_is_invisible(&instance, &each);

        let plain = search::<Plain>(&instance, &each, false);
        prop_assert_eq!(&plain, &search::<Packed>(&instance, &each, false));

        let (_, merged) = search::<Packed>(&instance, &Goal::All, false);
        let shortest = plain.1[..Requirement::INVARIANTS.len()].iter().flatten().map(Vec::len).min();
        prop_assert_eq!(merged[0].as_ref().map(Vec::len), shortest);
    }
}
