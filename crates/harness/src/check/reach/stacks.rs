//! The situations in which the faults of timers, disks and servers hide.

use std::collections::BTreeSet;

use super::Definition;
use crate::check::Need::{self, Faults, Feature as Has};
use crate::history::{Crash, Happening, History, Side, Traffic};
use crate::schedule::{Fault, Schedule, Step};
use crate::spec::{Feature, Hub};

#[rustfmt::skip]
pub fn situations() -> [Definition; 9] {
    const SERVER: Need = Need::Subject(|profile| profile.hub_kind() != Hub::Peer);
    const ARMS: Need = Need::Subject(|it| it.has(Feature::CrashPoints) && it.clients_have_a_disk());
    const ARMS_STORE: Need = Need::Subject(|it| it.has(Feature::CrashPoints) && it.hub_kind().keeps());
    const JOINS: Need = Faults(&[Fault::Join]);
    const RESTARTS: Need = Faults(&[Fault::Restart]);
    const CLIENTS: Need = Need::Replicas(3);
    let of = Definition::new;
    let excused = |excuse, definition| Definition { excuse: Some(excuse), ..definition };
    let declared = |is_rare, definition| Definition { is_rare, is_declared: true, ..definition };
    [
        excused("the subject had none", of("lasting-timer", "timer that outlasts a settling", &[Need::Sync, Need::TIMERS])),
        Definition { follows: Some("lasting-timer"),
            ..declared(false, of("timer", "timer that comes due", &[Need::Sync, Need::TIMERS])) },
        of("slow-clock", "write under a slow clock", &[Need::Sync, Need::TIMERS, Faults(&[Fault::Skew])]),
        excused("the subject had no message in flight at such a time",
            of("late-message", "message held for a second or more", &[Need::Sync, Need::TIMERS])),
        declared(true, of("crash-at-write", "crash at a durable write", &[Need::Sync, ARMS, RESTARTS])),
        declared(true, of("store-crash-at-write", "crash at the server's write", &[Need::Sync, ARMS_STORE, RESTARTS])),
        of("fresh-client", "fresh client", &[Need::Sync, SERVER, CLIENTS, JOINS]),
        of("all-left", "fresh client after all have left", &[Need::Sync, Need::STORE, CLIENTS, JOINS]),
        of("all-left-and-restart", "the same, and the server has restarted",
            &[Need::Sync, Need::STORE, CLIENTS, JOINS, Has(Feature::Load), RESTARTS]),
    ]
}

/// Those in which one release cannot answer for the other, each with the release that met it.
pub fn met_by_release(traffic: &Traffic) -> impl Iterator<Item = (&'static str, Side)> {
    // Nor can one role, as each has code of its own.
    let of_role = |crash: &Crash| {
        if Some(crash.replica) == traffic.store {
            ("store-crash-at-write", crash.release)
        } else {
            ("crash-at-write", crash.release)
        }
    };
    let releases = || Side::RELEASES.into_iter();
    let ticked = releases().filter(|it| traffic.ticks[it.index()] > 0);
    let set = releases().filter(|it| traffic.has_timers[it.index()]);
    let timers = (ticked.map(|it| ("timer", it))).chain(set.map(|it| ("lasting-timer", it)));
    traffic.crashes.iter().map(of_role).chain(timers)
}

/// Each as often as it was met.
pub fn met(schedule: &Schedule, history: &History, traffic: &Traffic) -> Vec<&'static str> {
    let mut met: Vec<_> = met_by_release(traffic).map(|(name, _)| name).collect();
    let mut note = |name, is_met: bool| met.extend(is_met.then_some(name));
    let hub = schedule.cluster.and_then(|cluster| cluster.hub());
    let mut clients = schedule.replicas();
    clients.retain(|&replica| {
        Some(replica) != hub && !schedule.steps.contains(&Step::Join { replica })
    });
    let (mut slow, mut is_restarted) = (BTreeSet::new(), false);
    for (index, (step, happening)) in schedule.steps.iter().zip(&history.happenings).enumerate() {
        if matches!(happening, Happening::Skipped(_)) {
        } else if let Step::Skew { replica, .. } = *step {
            slow.insert(replica);
        } else if let Step::Update { replica, .. } = *step {
            note("slow-clock", slow.contains(&replica));
        } else if let Step::Wait { ms, deliver: false } = *step {
            let mut later = traffic.passages.iter().filter(|it| it.step > index);
            note(
                "late-message",
                ms >= 1000 && later.any(|it| traffic.letters[it.letter].step < index),
            );
        } else if let Step::Leave { replica } = *step {
            clients.remove(&replica);
            is_restarted = false;
        } else if let Step::Restart { replica, .. } = *step {
            is_restarted |= Some(replica) == hub;
        } else if let Step::Join { replica } = *step {
            note("fresh-client", true);
            note("all-left", clients.is_empty());
            note("all-left-and-restart", clients.is_empty() && is_restarted);
            clients.insert(replica);
        }
    }
    met
}
