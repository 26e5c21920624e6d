//! Sets that misuse ordered or joined deltas, a gap, or stability.

use crate::reference::stable_set::StableSet;
use crdtkit_harness::history::Value;
use crdtkit_harness::subject::{Behaviour, Crdt};

pub const DROPS_EARLY_REMOVES: Behaviour<StableSet> = Behaviour {
    merge: |ours, theirs| {
        ours.merge(theirs)?;
        let mut tombstones = std::mem::take(&mut ours.tombstones);
        tombstones.retain(|&(_, add)| ours.has_seen(add));
        ours.tombstones = tombstones;
        Ok(())
    },
    ..Behaviour::REAL
};

pub const JOIN_LOSES_FOREIGN_REMOVES: Behaviour<StableSet> = Behaviour {
    join_deltas: |set, deltas| {
        let mut joined = set.join_deltas(deltas)?;
        (joined.tombstones).retain(|&((remover, _), (adder, _))| remover == adder);
        Ok(joined)
    },
    ..Behaviour::REAL
};

pub const BLANK_IN_GAP: Behaviour<StableSet> = Behaviour {
    read: |set| {
        let is_waiting = set.tombstones.iter().any(|&(_, add)| !set.has_seen(add));
        if is_waiting {
            StableSet::default().read()
        } else {
            set.read()
        }
    },
    ..Behaviour::REAL
};

pub const COLLECTS_BY_GREATEST_MARK: Behaviour<StableSet> = Behaviour {
    compact_stable: |set, stable| {
        set.collect(|_| stable.values().filter_map(Value::as_integer).max());
        Ok(())
    },
    ..Behaviour::REAL
};
