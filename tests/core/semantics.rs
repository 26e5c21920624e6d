//! What each type reads, and what it refuses.

use crdtkit::crdt::{Error, LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Result};

use crate::history::{History, Step, check, steps};
use crate::lattice::Lattice;
use crate::malformed::envelope;

macro_rules! set_semantics {
    ($module:ident, $set:ident) => {
        mod $module {
            use super::*;

            #[test]
            fn an_add_wins_over_a_concurrent_remove() -> Result<()> {
                let mut a = $set::new();
                a.add(1, 'x')?;
                let mut b = a.clone();
                a.add(1, 'x')?;
                b.remove(&'x');
                assert!(b.merge(&a).contains(&'x'));
                Ok(())
            }

            #[test]
            fn a_remove_undoes_every_add_that_it_saw() -> Result<()> {
                let (mut a, mut b) = ($set::new(), $set::new());
                a.add(1, 'x')?;
                b.add(2, 'x')?;
                let mut both = a.merge(&b);
                let delta = both.remove(&'x');
                assert!(!a.merge(&b).merge(&delta).contains(&'x'));
                Ok(())
            }

            #[test]
            fn removing_what_is_absent_changes_nothing() -> Result<()> {
                let mut set = $set::new();
                set.add(1, 'x')?;
                set.remove(&'x');
                let before = set.clone();
                assert_eq!(
                    [set.remove(&'x'), set.remove(&'y')],
                    [$set::new(), $set::new()]
                );
                assert_eq!(set, before);
                Ok(())
            }

            #[test]
            fn a_counter_known_only_from_a_remove_is_not_used_again() -> Result<()> {
                let mut set = $set::new();
                set.add(1, 'x')?;
                let mut only_the_remove = set.remove(&'x');
                only_the_remove.add(1, 'y')?;
                assert_eq!(String::from_iter(set.merge(&only_the_remove).iter()), "y");
                Ok(())
            }
        }
    };
}
set_semantics!(or_set, ORSet);
set_semantics!(orswot, Orswot);

/// Without gaps, that is: a re-add's delta retires the old dot in one set and not in the other.
#[test]
fn the_two_sets_read_the_same() {
    check(steps(), |mut steps| {
        steps.retain(|(_, step)| !matches!(step, Step::MergeDelta(_)));
        let with_tombstones = History::<ORSet<u8>>::play(&steps).states;
        let without = History::<Orswot<u8>>::play(&steps).states;
        for (a, b) in with_tombstones.iter().zip(&without) {
            assert_eq!(a.read(), b.read());
        }
    });
}

#[test]
fn the_last_counter_can_be_used_but_not_passed() -> Result<()> {
    let runs = format!("[[7,1,{}]]", u64::MAX - 1);
    let exhausted = Err(Error::CountersExhausted { replica: 7 });

    let state = format!(r#"{{"elements":[],"tombstones":{runs}}}"#);
    let mut set = ORSet::from_json(&envelope("or-set", &state))?;
    set.add(7, 'x')?;
    assert_eq!(set.add(7, 'y').map(drop), exhausted);
    assert_eq!(String::from_iter(set.iter()), "x");

    let state = format!(r#"{{"context":{runs},"entries":[]}}"#);
    let mut register = MVRegister::from_json(&envelope("mv-register", &state))?;
    register.write(7, 'x')?;
    assert_eq!(register.write(7, 'y').map(drop), exhausted);
    assert_eq!(String::from_iter(register.merge(&register).iter()), "x");
    Ok(())
}

#[test]
fn entries_that_share_a_dot_cancel_out_on_both_sides() -> Result<()> {
    let (mut a, mut twin) = (Orswot::new(), Orswot::new());
    a.add(1, 'x')?;
    twin.add(1, 'y')?;
    assert_eq!(a.merge(&twin), twin.merge(&a));
    assert_eq!(a.merge(&twin).iter().len(), 0);
    Ok(())
}

#[test]
fn a_map_key_lasts_as_long_as_its_elements() -> Result<()> {
    let mut map = ORMap::new();
    for (key, element) in [('k', 'y'), ('k', 'x'), ('j', 'x')] {
        map.add(1, key, element)?;
    }
    assert_eq!(String::from_iter(map.get(&'k')), "xy");
    map.remove(&'k', &'x');
    assert!(!map.contains(&'k', &'x') && map.contains(&'j', &'x'));
    map.remove(&'k', &'y');
    assert_eq!(String::from_iter(map.iter().map(|(key, _)| key)), "j");
    assert_eq!(map.get(&'k').len(), 0);
    Ok(())
}

#[test]
fn removing_a_key_spares_the_others() -> Result<()> {
    let mut map = ORMap::new();
    for key in ['j', 'k', 'l'] {
        map.add(1, key, 'x')?;
        map.add(2, key, 'y')?;
    }
    map.remove_key(&'k');
    let read = map.iter().map(|(&key, set)| (key, String::from_iter(set)));
    assert_eq!(
        Vec::from_iter(read),
        [('j', "xy".into()), ('l', "xy".into())]
    );
    Ok(())
}

#[test]
fn concurrent_writes_stand_until_one_write_has_seen_them() -> Result<()> {
    let mut register = MVRegister::new();
    for (replica, value) in [(1, 'b'), (2, 'a'), (3, 'b')] {
        register.merge_from(&MVRegister::new().write(replica, value)?);
    }
    assert_eq!(String::from_iter(register.iter()), "ab");
    let delta = register.clone().write(1, 'c')?;
    assert_eq!(String::from_iter(register.merge(&delta).iter()), "c");
    Ok(())
}

#[test]
fn a_lower_stamp_loses_without_an_error() -> Result<()> {
    let mut register = LWWRegister::new();
    assert_eq!((register.value(), register.stamp()), (None, None));
    register.write(1, -5, 'a')?;
    let delta = register.write(9, -6, 'b')?;
    assert_eq!(
        (register.value(), register.stamp()),
        (Some(&'a'), Some((-5, 1)))
    );
    assert_eq!(delta.value(), Some(&'b'));
    Ok(())
}

#[test]
fn two_values_under_one_stamp_are_refused_and_change_nothing() -> Result<()> {
    let (mut a, mut twin) = (LWWRegister::new(), LWWRegister::new());
    a.write(1, 5, 'a')?;
    twin.write(1, 5, 'b')?;
    let before = a.clone();
    let conflict = Error::StampConflict {
        timestamp: 5,
        replica: 1,
    };
    assert_eq!(twin.merge(&a), Err(conflict.clone()));
    assert_eq!(a.merge_from(&twin), Err(conflict.clone()));
    assert_eq!(a.write(1, 5, 'c'), Err(conflict));
    a.write(1, 5, 'a')?;
    assert_eq!(a, before);
    Ok(())
}

#[test]
fn a_counter_stays_exact_through_many_huge_amounts() -> Result<()> {
    let mut counter = PNCounter::new();
    for _ in 0..1_000 {
        counter.decrement(1, u64::MAX)?;
    }
    counter.increment(1, 1)?;
    let loaded = PNCounter::from_json(&counter.to_json()?)?;
    assert_eq!(loaded.value(), 1 - 1_000 * i128::from(u64::MAX));
    Ok(())
}

#[test]
fn an_amount_of_zero_leaves_no_trace() -> Result<()> {
    let mut counter = PNCounter::new();
    assert_eq!(counter.increment(1, 0)?, PNCounter::new());
    assert_eq!(counter, PNCounter::new());
    Ok(())
}

#[test]
fn totals_stop_at_the_limit_and_still_merge() -> Result<()> {
    let mut all = PNCounter::new();
    for replica in 0..100 {
        let nearly = format!(r#"[[{replica},"{}"]]"#, PNCounter::MAX_TOTAL - 1);
        let state = format!(r#"{{"increments":{nearly},"decrements":[]}}"#);
        let mut one = PNCounter::from_json(&envelope("pn-counter", &state))?;
        one.increment(replica, 1)?;
        assert_eq!(one.increment(replica, 1), Err(Error::Overflow { replica }));
        all.merge_from(&PNCounter::from_json(&one.to_json()?)?);
    }
    assert_eq!(all.value(), 100 * ((1 << 92) - 1));
    Ok(())
}

#[test]
fn state_keys_tell_totals_apart_past_64_bits() -> Result<()> {
    let mut small = PNCounter::new();
    small.increment(1, 1)?;
    let mut large = small.clone();
    large.increment(1, u64::MAX)?;
    large.increment(1, 1)?;
    assert_ne!(small.state_key(), large.state_key());
    Ok(())
}

#[test]
fn debug_output_shows_entries_and_context() -> Result<()> {
    let mut set = Orswot::new();
    set.add(1, "milk")?;
    let shown = format!("{set:?}");
    assert!(
        shown.contains("milk") && shown.contains("context"),
        "{shown}"
    );
    Ok(())
}
