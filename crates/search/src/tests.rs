use super::knowledge::Knowledge;
use super::*;
use crdtkit_harness::history::{Replica, Update};
use crdtkit_harness::schedule::World;
use crdtkit_harness::spec::{DeltaOrder, Dice, Kind};
use crdtkit_specimens::catalogue;

#[test]
fn the_reductions_change_no_verdict() {
    let (mut faults, mut savings) = (0, 0);
    for entry in catalogue::all()
        .into_iter()
        .filter(|it| !it.profile.is_sync())
    {
        for (replicas, updates, merges, stale, deltas, restarts) in [
            (2, 2, 2, true, 0, 0),
            (3, 2, 2, false, 0, 0),
            (2, 3, 1, false, 0, 0),
            (2, 2, 2, false, 2, 0),
            (3, 2, 1, false, 1, 0),
            (2, 2, 1, false, 1, 1),
        ] {
            if deltas > 0 && !entry.profile.has_deltas() {
                continue;
            }
            let bounds = Bounds {
                replicas,
                updates,
                elements: 2,
                picks: 2,
                merges,
                stale,
                deltas,
                restarts,
            };
            let states = |pruning: bool| {
                let search = Search {
                    profile: &entry.profile,
                    factory: &entry.factory,
                    bounds,
                    running: None,
                    reductions: Reductions {
                        pruning,
                        symmetry: pruning
                            && entry.variant.is_none()
                            && entry.profile.schema.is_none(),
                    },
                    jobs: 1,
                    max_states: u64::MAX,
                    max_memory: u64::MAX,
                    progress: &|_| {},
                };
                let conclusion = search.pass(bounds, None, Watch::start()).unwrap();
                let (Conclusion::Holds { states } | Conclusion::Untested { states, .. }) =
                    conclusion
                else {
                    assert!(conclusion.story_length().is_some(), "{}", entry.name);
                    return None;
                };
                Some(states)
            };
            let (reduced, whole) = (states(true), states(false));
            assert_eq!(reduced.is_some(), whole.is_some(), "{}", entry.name);
            assert!(entry.is_mutant() || whole.is_some(), "{}", entry.name);
            faults += usize::from(whole.is_none());
            savings += usize::from(reduced < whole);
        }
    }
    assert!(faults > 20 && savings > 20, "{faults}, {savings}");
}

/// The search keeps its own, smaller account of what a replica has seen.
#[test]
fn deltas_go_just_where_the_world_lets_them() {
    for (order, seed) in DeltaOrder::ALL
        .into_iter()
        .flat_map(|order| (0..20).map(move |seed| (order, seed)))
    {
        let profile = Profile::new("counter", Kind::GCounter).feature(order.feature());
        let (mut world, mut dice) = (World::new(&profile), Dice::new(seed, 0));
        let (mut known, mut made) = ([Knowledge::default(); 3], Vec::new());
        for _ in 0..60 {
            let (actor, other) = (dice.below(3), dice.below(3));
            let (replica, own) = (Replica::at(actor), known[actor]);
            let (step, is_allowed, news) = if made.is_empty()
                || (made.len() < 20 && dice.percent(40))
            {
                let (update, delta) = (Update::Increment { amount: 1 }, Some(made.len() as u32));
                made.extend((!own.has_gap()).then_some((actor, own.implied)));
                let news = Knowledge::of_delta(actor, own.implied);
                (
                    Step::Update {
                        replica,
                        update,
                        delta,
                    },
                    !own.has_gap(),
                    news,
                )
            } else if dice.percent(20) {
                (
                    Step::Merge {
                        replica,
                        from: Replica::at(other),
                    },
                    true,
                    known[other],
                )
            } else {
                let delta = dice.below(made.len()) as u32;
                let (maker, past) = made[delta as usize];
                let news = Knowledge::of_delta(maker, past);
                (
                    Step::DeliverDelta { replica, delta },
                    own.takes(maker, past, order),
                    news,
                )
            };
            assert_eq!(
                is_allowed,
                world.objection(&step).is_none(),
                "{order:?} {seed}"
            );
            if is_allowed {
                world.apply(&step);
                known[actor] = own.join(news);
            }
            assert_eq!(
                known[actor].has_gap(),
                world.seen(replica).without_gap().is_none()
            );
        }
    }
}
