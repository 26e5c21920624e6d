//! The named instances.

use super::instance::Condition::{Any, Match};
use super::instance::Store::{Atomic, Http, Ledger, Ordered};
use super::instance::{Instance, Push};

#[rustfmt::skip]
pub fn all() -> Vec<(&'static str, Instance)> {
    let lease = |tip, head| Push::new(tip, Match(head));
    let force = |tip| Push::new(tip, Any);
    let restore = Push { begins_when: Match(6), ..lease(3, 6) };
    let new = Instance::new;
    let patient = |instance| Instance { attempts: 4, ..instance };
    vec![
        ("ordered2", new(Ordered, 0, &[lease(1, 0), lease(2, 0)])),
        ("atomic2", new(Atomic, 0, &[lease(1, 0), lease(2, 0)])),
        ("ledger2", new(Ledger, 0, &[lease(1, 0), lease(2, 0)])),
        ("ordered3", new(Ordered, 0, &[lease(1, 0), lease(2, 0), force(3)])),
        ("atomic3", new(Atomic, 0, &[lease(1, 0), lease(2, 0), lease(3, 1)])),
        ("ledger3", new(Ledger, 0, &[lease(1, 0), lease(2, 0), lease(3, 1)])),
        ("atomicAny3", new(Atomic, 0, &[lease(1, 0), lease(2, 0), force(3)])),
        ("http1", new(Http, 1, &[force(2)])),
        ("forceFF2", new(Atomic, 3, &[lease(5, 3), force(1)])),
        ("noop2", new(Ordered, 5, &[lease(1, 5), lease(3, 5)])),
        ("gapHttpAny2", new(Http, 0, &[lease(1, 0), force(2)])),
        ("gapNoopAny2", new(Atomic, 3, &[lease(2, 3), force(1)])),
        ("gapAppendAny2", new(Atomic, 3, &[lease(2, 3), force(5)])),
        ("gapTwoAny3", new(Atomic, 3, &[lease(6, 4), force(1), force(4)])),
        ("gapAppendTwoAny3", new(Atomic, 3, &[lease(6, 4), force(5), force(4)])),
        ("gapAbaAny3", patient(new(Atomic, 3, &[lease(6, 3), force(4), restore]))),
        ("futureLease2", new(Atomic, 3, &[lease(6, 3), lease(3, 6)])),
        ("futureLease3", patient(new(Atomic, 3, &[lease(6, 3), force(4), lease(3, 6)]))),
    ]
}

/// For names written in the source; panics on any other.
pub fn named(name: &str) -> Instance {
    let found = all().into_iter().find(|entry| entry.0 == name);
    found.expect("the name is in the catalogue").1
}
