//! Each read is one that the specification allows.

use std::collections::BTreeMap;

use super::{Definition, Evidence, Findings, Need, Topic};
use crate::history::{Clock, History, Reader, ValueId, View};
use crate::spec::{Expected, Profile, Spec};

pub const CHECK: Definition = Definition {
    name: "oracle",
    promise: "a replica reads what its specification says",
    topic: Topic::Reference,
    needs: &[Need::Oracle],
    probes: &[],
    judge,
};

fn judge(history: &History, profile: &Profile, findings: &mut Findings) {
    let Some(promise) = profile.oracle().map(|oracle| oracle.promise()) else {
        return;
    };
    let mut oracles = BTreeMap::new();
    // By view, a value that was found right. Most reads repeat one.
    let mut right: Vec<Option<ValueId>> = vec![None; history.views.len()];
    for (read, replica, view) in history.replica_reads() {
        findings.count_comparison();
        let value = history.reads[read].value;
        if right[view].is_some_and(|right| history.values.are_equal(right, value)) {
            continue;
        }
        let oracle = oracles.entry(replica).or_insert_with(Oracle::default);
        let Some(expected) = oracle.expected(history, profile, view) else {
            return;
        };
        if !expected.allows(&history.value(read)) {
            let expected = expected.to_string();
            return findings.report(history.reads[read].step, true, || Evidence::Unexpected {
                read,
                expected,
                promise,
                culprits: Vec::new(),
            });
        }
        right[view] = Some(value);
    }
}

/// Whether the specification is known to allow this read.
pub fn vouches(history: &History, profile: &Profile, read: usize) -> bool {
    let (Reader::Replica(_, view) | Reader::Join(view)) = history.reads[read].reader else {
        return false;
    };
    let expected = Oracle::default().expected(history, profile, view);
    expected.is_some_and(|expected| expected.allows(&history.value(read)))
}

/// One replica's specification, and the updates that it has been shown.
#[derive(Default)]
struct Oracle(Option<Box<dyn Spec>>, Clock);

impl Oracle {
    /// Shows it only what is new, so that no history is read twice.
    fn expected(&mut self, history: &History, profile: &Profile, view: View) -> Option<Expected> {
        let seen = &history.views[view];
        // A replica that restarts from an old state goes back.
        if self.0.is_none() || !seen.covers(&self.1) {
            *self = Self(profile.oracle(), Clock::default());
        }
        let spec = self.0.as_mut()?;
        for event in history.events.news(seen, &self.1) {
            spec.observe(&history.events[event]);
        }
        self.1.clone_from(seen);
        Some(spec.expected().normalized(profile.kind))
    }
}
