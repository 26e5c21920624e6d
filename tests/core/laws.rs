//! What every type promises, on states that share history.

use std::hash::{BuildHasher, RandomState};

use proptest::prelude::*;
use proptest::sample::Index;

use crate::history::{History, check, steps};
use crate::lattice::{Lattice, Update};

#[track_caller]
fn assert_same<S: Lattice>(a: &S, b: &S) {
    assert_eq!(a, b);
    assert_eq!(a.read(), b.read());
    assert_eq!(a.key(), b.key());
    assert_eq!(a.save(), b.save());
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(a), hasher.hash_one(b));
}

fn join_all<'a, S: Lattice + 'a>(states: impl IntoIterator<Item = &'a S>) -> S {
    states.into_iter().fold(S::default(), |sum, s| sum.join(s))
}

fn merge_is_a_join<S: Lattice>() {
    check((steps(), any::<[Index; 3]>()), |(steps, picks)| {
        let history = History::<S>::play(&steps);
        let all = history.all();
        for [a, b, c] in [history.replicas.each_ref(), picks.map(|p| *p.get(&all))] {
            assert_same(&a.join(a), a);
            assert_same(&a.join(&S::default()), a);
            assert_same(&a.join(b), &b.join(a));
            assert_same(&a.join(b).join(c), &a.join(&b.join(c)));
            let mut in_place = a.clone();
            in_place.join_in_place(b);
            assert_same(&in_place, &a.join(b));
        }
    });
}

fn an_update_is_the_merge_of_its_delta<S: Lattice>() {
    check((steps(), 0..5u8, 0..4u8), |(steps, kind, item)| {
        for (id, before) in (0..).zip(History::<S>::play(&steps).replicas) {
            let mut after = before.clone();
            let delta = after.update(id, steps.len() as i64, Update { kind, item });
            assert_same(&before.join(&delta), &after);
        }
    });
}

fn deltas_merge_shuffled_repeated_and_batched<S: Lattice>() {
    let swaps = prop::collection::vec(any::<Index>(), 80);
    check((steps(), swaps, 1..6usize), |(steps, swaps, batch)| {
        let history = History::<S>::play(&steps);
        let mut deltas = [history.deltas.clone(), history.deltas].concat();
        for (at, swap) in (0..deltas.len()).zip(swaps) {
            deltas.swap(at, swap.index(at + 1));
        }
        let batches: Vec<S> = deltas.chunks(batch).map(join_all).collect();
        assert_same(&join_all(&batches), &join_all(&history.replicas));
    });
}

fn keys_hashes_and_json_are_equal_exactly_when_states_are<S: Lattice>() {
    check(steps(), |steps| {
        let history = History::<S>::play(&steps);
        let all = history.all().into_iter();
        let hasher = RandomState::new();
        let all: Vec<_> = all
            .map(|state| (state, state.key(), state.save(), hasher.hash_one(state)))
            .collect();
        for (a, a_key, a_json, a_hash) in &all {
            for (b, b_key, b_json, b_hash) in &all {
                assert_eq!(a_hash == b_hash, a == b, "{a:?} and {b:?}");
                assert_eq!(a_key == b_key, a == b, "{a:?} and {b:?}");
                assert_eq!(a_json == b_json, a == b, "{a:?} and {b:?}");
            }
        }
    });
}

fn json_round_trips<S: Lattice>() {
    check(steps(), |steps| {
        for state in History::<S>::play(&steps).all() {
            let json = state.save();
            assert_same(&S::load(&json).unwrap(), state);
            assert_eq!(serde_json::to_string(state).unwrap(), json);
            assert_eq!(&serde_json::from_str::<S>(&json).unwrap(), state);
            // A `Value` may reorder the fields.
            let value = serde_json::to_value(state).unwrap();
            assert_eq!(&serde_json::from_value::<S>(value).unwrap(), state);
        }
    });
}

fn a_restarted_replica_writes_as_if_it_had_not_stopped<S: Lattice>() {
    check(steps(), |steps| {
        for (id, mut running) in (0..).zip(History::<S>::play(&steps).replicas) {
            let mut restarted = S::load(&running.save()).unwrap();
            let write = |s: &mut S| s.update(id, steps.len() as i64, Update { kind: 0, item: 1 });
            assert_same(&write(&mut restarted), &write(&mut running));
            assert_same(&restarted, &running);
        }
    });
}

fn damaged_json_is_refused_or_loads_as_a_sound_state<S: Lattice>() {
    let pieces = &[
        "",
        "0",
        "1",
        "2",
        "-",
        ",",
        "[",
        "]",
        "\"",
        "18446744073709551615",
    ];
    let edits = prop::collection::vec((any::<Index>(), prop::sample::select(pieces)), 30);
    check((steps(), edits), |(steps, edits)| {
        let [state, ..] = History::<S>::play(&steps).replicas;
        for (place, piece) in edits {
            let mut json = state.save();
            let at = place.index(json.len());
            json.replace_range(at..=at, piece);
            let loaded = S::load(&json).ok();
            assert_eq!(loaded, serde_json::from_str(&json).ok());
            if let Some(loaded) = loaded {
                assert_same(&S::load(&loaded.save()).unwrap(), &loaded);
                assert_same(&S::default().join(&loaded), &loaded);
            }
        }
    });
}

macro_rules! laws {
    ($($module:ident: $type:ty),+) => {$(
        mod $module {
            laws!(@tests $type:
                merge_is_a_join,
                an_update_is_the_merge_of_its_delta,
                deltas_merge_shuffled_repeated_and_batched,
                keys_hashes_and_json_are_equal_exactly_when_states_are,
                json_round_trips,
                a_restarted_replica_writes_as_if_it_had_not_stopped,
                damaged_json_is_refused_or_loads_as_a_sound_state
            );
        }
    )+};
    (@tests $type:ty: $($law:ident),+) => {$(
        #[test]
        fn $law() {
            super::$law::<$type>();
        }
    )+};
}

laws! {
    or_set: crdtkit::crdt::ORSet<u8>,
    orswot: crdtkit::crdt::Orswot<u8>,
    or_map: crdtkit::crdt::ORMap<u8, u8>,
    pn_counter: crdtkit::crdt::PNCounter,
    lww_register: crdtkit::crdt::LWWRegister<u8>,
    mv_register: crdtkit::crdt::MVRegister<u8>
}
