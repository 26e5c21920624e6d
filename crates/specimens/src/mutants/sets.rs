//! Broken sets.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crdtkit_core::dot::{DotSet, Run};
use crdtkit_core::{ORSet, Orswot, Scalar};
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::subject::builtin::scalar;
use crdtkit_harness::subject::{Behaviour, Crdt, Refusal};

type Tagged = ORSet<Scalar>;
type Dotted = Orswot<Scalar>;

pub const DROPS_FOREIGN_TOMBSTONES: Behaviour<Tagged> = Behaviour {
    merge: |ours, theirs| {
        ours.merge_tags(theirs);
        Ok(())
    },
    ..Behaviour::REAL
};

pub const NO_OP_MERGE: Behaviour<Tagged> = Behaviour {
    merge: |_, _| Ok(()),
    ..Behaviour::REAL
};

pub const COLLECTS_TOO_EARLY: Behaviour<Tagged> = Behaviour {
    compact: forget_removes,
    ..Behaviour::REAL
};

pub const REMOVE_LEAVES_NO_TRACE: Behaviour<Tagged> = Behaviour {
    update: |set, replica, update| {
        let delta = set.update(replica, update);
        forget_removes(set);
        delta
    },
    ..Behaviour::REAL
};

pub const SAVES_ONLY_LIVE_TAGS: Behaviour<Tagged> = Behaviour {
    encode: |set| {
        let mut live = set.clone();
        forget_removes(&mut live);
        live.encode()
    },
    ..Behaviour::REAL
};

fn forget_removes(set: &mut Tagged) {
    let tombstones = std::mem::take(&mut set.tombstones);
    set.tags.retain(|_, tags| {
        let live: Vec<_> = tags.outside(&tombstones).collect();
        *tags = Default::default();
        live.iter().for_each(|&tag| tags.insert(tag));
        !live.is_empty()
    });
}

pub const SKIPS_REPEATED_ADD: Behaviour<Tagged> = Behaviour {
    update: |set, replica, update| match update {
        Update::Add { element } if set.contains(&scalar(element)?) => Ok(Some(Tagged::default())),
        _ => set.update(replica, update),
    },
    ..Behaviour::REAL
};

pub const CONFUSES_SCALARS: Behaviour<Tagged> = Behaviour {
    update: |set, replica, update| {
        let spelling = |value: &Value| value.to_string().replace('"', "");
        let element = update.field("element").as_ref().map(spelling);
        let twin = set
            .tags
            .keys()
            .map(Value::from)
            .find(|held| Some(spelling(held)) == element);
        let confused = twin.and_then(|twin| update.with("element", &twin));
        set.update(replica, confused.as_ref().unwrap_or(update))
    },
    ..Behaviour::REAL
};

/// Moves the tombstones out of its argument, where it should copy them.
#[derive(Default, Serialize, Deserialize)]
pub struct Draining(RefCell<Tagged>);

impl Crdt for Draining {
    super::like!(Tagged, |this| &*this.0.borrow());

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        Ok(self
            .0
            .get_mut()
            .update(replica, update)?
            .map(|delta| Self(delta.into())))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.0.get_mut().merge_from(&other.0.borrow());
        other.0.borrow_mut().tombstones = DotSet::default();
        Ok(())
    }
}

pub const SKIPS_COVERED_MERGE: Behaviour<Dotted> = Behaviour {
    merge: |ours, theirs| {
        let before = ours.kernel.context.clone();
        let merged = Dotted::merge(ours, theirs);
        if merged.kernel.context != before {
            *ours = merged;
        }
        Ok(())
    },
    ..Behaviour::REAL
};

pub const RESTART_DROPS_EARLY_DOTS: Behaviour<Dotted> = Behaviour {
    restart: |set, _| {
        rewrite_context(set, |run| (run.first == 1).then_some(run));
        let kernel = &mut set.kernel;
        let early = kernel
            .entries
            .keys()
            .filter(|&&dot| !kernel.context.contains(dot));
        kernel.remove(&early.copied().collect::<Vec<_>>());
    },
    ..Behaviour::REAL
};

pub const RESTART_REUSES_DOTS: Behaviour<Dotted> = Behaviour {
    restart: |set, replica| {
        let own = set
            .kernel
            .entries
            .keys()
            .filter(|dot| dot.replica == replica);
        let last = own.map(|dot| dot.counter).max();
        rewrite_context(set, |run| match last {
            _ if run.replica != replica => Some(run),
            last => last.map(|last| Run {
                first: 1,
                last,
                ..run
            }),
        });
    },
    ..Behaviour::REAL
};

pub const CLOCK_IGNORES_GAPS: Behaviour<Dotted> = Behaviour {
    merge: |ours, theirs| {
        ours.merge_from(theirs);
        rewrite_context(ours, |run| Some(Run { first: 1, ..run }));
        Ok(())
    },
    ..Behaviour::REAL
};

pub const PRUNES_IDLE_CLOCKS: Behaviour<Dotted> = Behaviour {
    merge: |ours, theirs| {
        ours.merge_from(theirs);
        let busy: Vec<_> = ours.kernel.entries.keys().map(|dot| dot.replica).collect();
        rewrite_context(ours, |run| busy.contains(&run.replica).then_some(run));
        Ok(())
    },
    ..Behaviour::REAL
};

fn rewrite_context(set: &mut Dotted, change: impl Fn(Run) -> Option<Run>) {
    let old = std::mem::take(&mut set.kernel.context);
    old.runs()
        .filter_map(change)
        .for_each(|run| set.kernel.context.insert_run(run));
}
