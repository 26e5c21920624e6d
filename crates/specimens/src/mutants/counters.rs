//! Broken counters.

use serde::{Deserialize, Serialize};

use crdtkit_core::PNCounter;
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::Profile;
use crdtkit_harness::subject::{Behaviour, Crdt, Refusal};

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

/// The replica, action and amount of each update, as often as it has arrived.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Appending(Vec<(u64, String, u64)>);

impl Crdt for Appending {
    fn profile() -> Profile {
        PNCounter::profile()
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let amount = update.integer("amount").ok_or("no amount")?.try_into()?;
        let delta = Self(vec![(replica, update.action().into(), amount)]);
        self.merge(&delta)?;
        Ok(Some(delta))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        // It must not fill the memory where the growth check is switched off.
        const LONGEST: usize = 1 << 15;
        self.0.extend_from_slice(&other.0);
        (self.0.len() < LONGEST)
            .then_some(())
            .ok_or("the log is full".into())
    }

    fn read(&self) -> Value {
        let sign = |action| if action == "decrement" { -1 } else { 1 };
        let signed = self
            .0
            .iter()
            .map(|(_, action, amount)| sign(action) * i128::from(*amount));
        signed.sum::<i128>().into()
    }
}
