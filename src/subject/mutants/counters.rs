//! Broken counters.

use crate::crdt::PNCounter;
use crate::subject::{Behaviour, Crdt};

pub const DROPS_DECREMENTS: Behaviour<PNCounter> = Behaviour {
    merge: |ours, theirs| {
        ours.increments.merge_from(&theirs.increments);
        Ok(())
    },
    ..Behaviour::REAL
};

pub const SUM_MERGE: Behaviour<PNCounter> = Behaviour {
    merge: |ours, theirs| {
        let sides = [
            (&mut ours.increments, &theirs.increments),
            (&mut ours.decrements, &theirs.decrements),
        ];
        for (sums, totals) in sides {
            for (&replica, total) in &totals.0 {
                let sum = sums.0.entry(replica).or_default();
                *sum = (*sum + total).min(PNCounter::MAX_TOTAL);
            }
        }
        Ok(())
    },
    ..Behaviour::REAL
};

pub const SHARES_ONE_TOTAL: Behaviour<PNCounter> = Behaviour {
    update: |counter, _, update| counter.update(0, update),
    ..Behaviour::REAL
};

pub const WRAPS: Behaviour<PNCounter> = Behaviour {
    read: |counter| (counter.value() as i64).into(),
    ..Behaviour::REAL
};

pub const PANICS_ON_OVERFLOW: Behaviour<PNCounter> = Behaviour {
    update: |counter, replica, update| {
        let delta = counter.update(replica, update);
        let own = counter.increments.0.get(&replica).copied().unwrap_or(0);
        assert!(u64::try_from(own).is_ok(), "the total overflowed");
        delta
    },
    ..WRAPS
};

pub const ROUNDS_TO_FLOAT: Behaviour<PNCounter> = Behaviour {
    read: |counter| (counter.value() as f64).into(),
    ..Behaviour::REAL
};
