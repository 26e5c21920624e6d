//! States and deltas stay small, and a delta touches little of a large state.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::BTreeSet;

use crdtkit::crdt::{ORMap, ORSet, Orswot, Result};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

#[test]
fn an_orswot_follows_its_live_elements_not_its_history() -> Result<()> {
    let mut rng = Pcg64::seed_from_u64(0);
    let (mut set, mut mirror, mut live) = (Orswot::new(), Orswot::new(), BTreeSet::new());
    for _ in 0..100_000 {
        let key = rng.random_range(0..1_000_u32);
        let delta = if rng.random() {
            live.insert(key);
            set.add(rng.random_range(1..=3), key)?
        } else {
            live.remove(&key);
            set.remove(&key)
        };
        mirror.merge_from(&delta);
    }
    assert!(set.iter().eq(&live));
    assert_eq!(mirror, set);

    // The envelope and three runs, then one entry like `[3,16000,999],` for each element.
    let overhead = 120;
    assert!(set.to_json()?.len() <= overhead + 14 * live.len());
    live.iter().for_each(|key| drop(set.remove(key)));
    assert!(set.to_json()?.len() <= overhead);
    Ok(())
}

#[test]
fn gaps_close_when_the_missing_deltas_arrive() -> Result<()> {
    let (mut writer, mut reader) = (Orswot::new(), Orswot::new());
    let deltas: Vec<_> = (0..1_000).map(|_| writer.add(1, 'x').unwrap()).collect();
    for start in [3, 0, 4, 2, 1] {
        let some = deltas.iter().skip(start).step_by(5);
        some.for_each(|delta| reader.merge_from(delta));
    }
    assert!(
        reader
            .to_json()?
            .contains(r#"{"context":[[1,1,1000]],"entries":[[1,1000,"x"]]}"#)
    );
    Ok(())
}

thread_local! {
    static TOUCHES: Cell<usize> = const { Cell::new(0) };
}

/// An element that counts how often it is compared or cloned.
struct Counted(u32);

impl Counted {
    fn touch(&self) -> u32 {
        TOUCHES.set(TOUCHES.get() + 1);
        self.0
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.touch())
    }
}

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        self.touch().cmp(&other.0)
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Counted {}

fn assert_updates_and_deltas_touch_little<S: Default + Clone + Eq>(
    add: fn(&mut S, u32) -> S,
    remove: fn(&mut S, u32) -> S,
    merge_from: fn(&mut S, &S),
) {
    let mut writer = S::default();
    (0..20_000).for_each(|n| drop(add(&mut writer, n)));
    let mut reader = writer.clone();
    for (update, n) in [(add, 20_000), (add, 5_000), (remove, 10_000)] {
        TOUCHES.set(0);
        merge_from(&mut reader, &update(&mut writer, n));
        assert!(TOUCHES.get() < 300, "{} touches", TOUCHES.get());
        assert!(reader == writer);
    }
}

#[test]
fn one_update_touches_few_of_many_elements() {
    assert_updates_and_deltas_touch_little(
        |set: &mut ORSet<_>, n| set.add(1, Counted(n)).unwrap(),
        |set, n| set.remove(&Counted(n)),
        ORSet::merge_from,
    );
    assert_updates_and_deltas_touch_little(
        |set: &mut Orswot<_>, n| set.add(1, Counted(n)).unwrap(),
        |set, n| set.remove(&Counted(n)),
        Orswot::merge_from,
    );
    assert_updates_and_deltas_touch_little(
        |map: &mut ORMap<_, _>, n| map.add(1, Counted(n), ()).unwrap(),
        |map, n| map.remove_key(&Counted(n)),
        ORMap::merge_from,
    );
}
