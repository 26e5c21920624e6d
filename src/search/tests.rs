use super::*;
use crate::campaign::catalogue;

#[test]
fn the_reductions_change_no_verdict() {
    let (mut faults, mut savings) = (0, 0);
    for entry in catalogue::all()
        .into_iter()
        .filter(|it| !it.profile.is_sync())
    {
        for (replicas, updates, merges, stale) in
            [(2, 2, 2, true), (3, 2, 2, false), (2, 3, 1, false)]
        {
            let bounds = Bounds {
                replicas,
                updates,
                elements: 2,
                picks: 2,
                merges,
                stale,
            };
            let states = |pruning: bool| {
                let search = Search {
                    profile: &entry.profile,
                    factory: &entry.factory,
                    bounds,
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
                let (Conclusion::Holds { states } | Conclusion::Declined { states, .. }) =
                    conclusion
                else {
                    assert!(conclusion.story_length().is_some(), "{}", entry.name);
                    return None;
                };
                Some(states)
            };
            let (reduced, whole) = (states(true), states(false));
            assert_eq!(reduced.is_some(), whole.is_some(), "{}", entry.name);
            faults += usize::from(whole.is_none());
            savings += usize::from(reduced < whole);
        }
    }
    assert!(faults > 20 && savings > 20, "{faults}, {savings}");
}
