//! Schedules on which published CRDTs have read the wrong value, with the right one.

use crdtkit::crdt::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Result};

const A: u64 = 1;
const B: u64 = 2;
const C: u64 = 3;

macro_rules! set_faults {
    ($module:ident, $set:ident) => {
        mod $module {
            use super::*;

            #[test]
            fn a_remove_arrives_though_one_clock_covers_the_other() -> Result<()> {
                let (mut a, mut b) = ($set::new(), $set::new());
                a.add(A, 'x')?;
                b.add(B, 'y')?;
                b.merge_from(&a);
                a.remove(&'x');
                b.merge_from(&a);
                assert_eq!(String::from_iter(b.iter()), "y");
                Ok(())
            }

            #[test]
            fn an_early_delta_survives_a_restart() -> Result<()> {
                let (mut a, mut b) = ($set::new(), $set::new());
                let (first, second) = (a.add(A, 'x')?, a.add(A, 'y')?);
                b.merge_from(&second);
                b = $set::from_json(&b.to_json()?)?;
                b.merge_from(&first);
                assert_eq!(String::from_iter(b.iter()), "xy");
                Ok(())
            }

            // Neither set has a step that collects; saving is the only chance to lose something.
            #[test]
            fn a_remove_is_remembered_while_a_stale_copy_exists() -> Result<()> {
                let (mut a, mut b) = ($set::new(), $set::new());
                a.add(A, 'x')?;
                b.merge_from(&a);
                a.remove(&'x');
                a = $set::from_json(&a.to_json()?)?;
                a.merge_from(&b);
                assert_eq!(String::from_iter(a.iter()), "");
                Ok(())
            }
        }
    };
}
set_faults!(or_set, ORSet);
set_faults!(orswot, Orswot);

#[test]
fn the_remove_of_an_inner_value_outlives_its_key() -> Result<()> {
    let (mut a, mut b) = (ORMap::new(), ORMap::new());
    a.add(A, 'k', 'x')?;
    b.merge_from(&a);
    b.add(B, 'k', 'y')?;
    a.remove_key(&'k');
    a.merge_from(&b);
    assert_eq!(String::from_iter(a.get(&'k')), "y");
    Ok(())
}

#[test]
fn equal_increments_both_count() -> Result<()> {
    let (mut a, mut b) = (PNCounter::new(), PNCounter::new());
    a.increment(A, 1)?;
    b.increment(B, 1)?;
    a.merge_from(&b);
    b.merge_from(&a);
    assert_eq!((a.value(), b.value()), (2, 2));
    Ok(())
}

#[test]
fn a_tie_goes_to_the_greater_id_on_both_sides() -> Result<()> {
    let (mut a, mut b) = (LWWRegister::new(), LWWRegister::new());
    a.write(A, 5, 'a')?;
    b.write(B, 5, 'b')?;
    a.merge_from(&b)?;
    b.merge_from(&a)?;
    assert_eq!((a.value(), b.value()), (Some(&'b'), Some(&'b')));
    Ok(())
}

#[test]
fn a_sum_past_64_bits_is_exact() -> Result<()> {
    let mut all = PNCounter::new();
    for replica in [A, B, C] {
        let mut one = PNCounter::new();
        one.increment(replica, (1 << 63) - 1)?;
        all.merge_from(&one);
    }
    assert_eq!(all.value(), 27_670_116_110_564_327_421);
    Ok(())
}

#[test]
fn deltas_and_the_whole_state_agree_on_a_removed_key() -> Result<()> {
    let (mut a, mut b) = (ORMap::new(), ORMap::new());
    a.add(A, 'k', 'x')?;
    let deltas = [b.add(B, 'k', 'y')?, b.remove_key(&'k')];
    let by_state = a.merge(&b);
    deltas.iter().for_each(|delta| a.merge_from(delta));
    assert_eq!(String::from_iter(a.get(&'k')), "x");
    assert_eq!(a, by_state);
    Ok(())
}

#[test]
fn a_late_joiner_keeps_a_newer_delta_over_a_stale_state() -> Result<()> {
    let (mut a, mut b, mut c) = (MVRegister::new(), MVRegister::new(), MVRegister::new());
    a.write(A, 1)?;
    b.merge_from(&a);
    c.merge_from(&a.write(A, 2)?);
    c.merge_from(&b);
    assert_eq!(Vec::from_iter(c.iter()), [&2]);

    let (mut a, mut b, mut c) = (LWWRegister::new(), LWWRegister::new(), LWWRegister::new());
    a.write(A, 1, 1)?;
    b.merge_from(&a)?;
    c.merge_from(&a.write(A, 2, 2)?)?;
    c.merge_from(&b)?;
    assert_eq!(c.value(), Some(&2));
    Ok(())
}

#[test]
fn a_key_added_again_does_not_bring_back_its_old_elements() -> Result<()> {
    let (mut a, mut b) = (ORMap::new(), ORMap::new());
    a.add(A, 'k', 'x')?;
    b.merge_from(&a);
    b.remove_key(&'k');
    a.add(A, 'k', 'y')?;
    b.merge_from(&a);
    assert_eq!(String::from_iter(b.get(&'k')), "y");
    Ok(())
}
