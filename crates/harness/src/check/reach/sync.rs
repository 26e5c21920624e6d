//! The situations in which the faults of a sync layer hide.

use std::collections::BTreeSet;

use super::Definition;
use crate::check::Need::{self, Faults, Feature as Has};
use crate::history::{Delivery, Happening, History, Moment, Replica, Traffic};
use crate::schedule::{Fault, Schedule, Step};
use crate::spec::{Feature, Link};

const LONG_ABSENCE: usize = 20;

#[rustfmt::skip]
pub fn situations() -> [Definition; 12] {
    const CONNECTION: Need = Need::Link(Link::Connection);
    const DATAGRAM: Need = Need::Link(Link::Datagram);
    const BREAKS: Need = Faults(&[Fault::Partition]);
    const RESTARTS: Need = Faults(&[Fault::Restart]);
    let of = Definition::new;
    // When a subject sends is its own affair, so these cannot be demanded.
    let by_chance = |name, title, needs| Definition { excuse: Some("the subject had no message in flight at such a time"), ..of(name, title, needs) };
    [
        of("unheard-updates", "updates made unaware of others", &[Need::Sync]),
        of("running-cluster", "update after settling", &[Need::Sync]),
        of("long-absence", "20 updates behind a broken link", &[Need::Sync, BREAKS]),
        of("restart-and-write", "write after a restart in a cluster", &[Need::Sync, Has(Feature::Load), RESTARTS]),
        of("late-disconnect", "write before a break is noticed", &[CONNECTION, BREAKS]),
        by_chance("handshake-write", "write in mid-handshake", &[CONNECTION]),
        by_chance("handshake-break", "break in mid-handshake", &[CONNECTION, BREAKS]),
        by_chance("lost-in-break", "message lost in a break", &[Need::Sync, BREAKS]),
        by_chance("restart-on-delivery", "restart just after a delivery", &[Need::Sync, Has(Feature::Load), RESTARTS]),
        by_chance("lost-datagram", "lost datagram", &[DATAGRAM, Faults(&[Fault::Loss])]),
        by_chance("overtaken-datagram", "overtaken datagram", &[DATAGRAM, Faults(&[Fault::Reorder])]),
        by_chance("repeated-datagram", "repeated datagram", &[DATAGRAM, Faults(&[Fault::Duplicate])]),
    ]
}

/// Each as often as it was met.
pub fn met(schedule: &Schedule, history: &History, traffic: &Traffic) -> Vec<&'static str> {
    let mut met = Vec::new();
    let mut note = |name, is_met: bool| met.extend(is_met.then_some(name));
    for &(_, moment) in &traffic.moments {
        if let Moment::Update {
            event: event @ 1..,
            may,
        } = moment
        {
            note(
                "unheard-updates",
                !history.views[may].contains(history.events[event - 1].id()),
            );
        }
    }
    let (mut letters, mut switches) = (
        traffic.letters.iter().peekable(),
        traffic.switches.iter().peekable(),
    );
    let links = schedule
        .cluster
        .map_or(0, |cluster| cluster.links().count());
    let (mut up, mut in_flight, mut missed, mut has_settled) = (0, 0_isize, 0, false);
    // The ends of links that came up since the last drain, and so on.
    let [mut greeting, mut unaware, mut restarted, mut receivers]: [BTreeSet<Replica>; 4] =
        Default::default();
    for (index, (step, happening)) in schedule.steps.iter().zip(&history.happenings).enumerate() {
        let is_greeting = |replica| in_flight > 0 && greeting.contains(&replica);
        let passages = traffic.passages_at(index);
        let has = |delivery| passages.iter().any(|passage| passage.delivery == delivery);
        // An app may decline most of them, and that is not the schedule's fault.
        if step.update().is_some() {
            missed = if up < links { missed + 1 } else { 0 };
            note("long-absence", missed == LONG_ABSENCE);
        }
        if matches!(happening, Happening::Skipped(_) | Happening::Declined) {
        } else if let Step::Update { replica, .. } = *step {
            note("running-cluster", has_settled);
            note("restart-and-write", restarted.remove(&replica));
            note("late-disconnect", unaware.contains(&replica));
            note("handshake-write", is_greeting(replica));
        } else if let Step::LinkDown {
            replica,
            peer,
            unnoticed,
        } = *step
        {
            note(
                "handshake-break",
                is_greeting(replica) && has(Delivery::Lost),
            );
            note("lost-in-break", has(Delivery::Lost));
            unaware.extend([replica, peer].into_iter().filter(|_| unnoticed));
        } else if let Step::Restart { replica, on } = *step {
            (on.and_then(|side| side.arrival()).into_iter()).for_each(|name| note(name, true));
            note("restart-on-delivery", receivers.contains(&replica));
            restarted.insert(replica);
            unaware.remove(&replica);
        } else if let Step::Notice { replica, .. } = *step {
            unaware.remove(&replica);
        } else if let Step::Lose(_) = step {
            note("lost-datagram", true);
        } else if matches!(step, Step::Settle {}) {
            has_settled = true;
        }
        note("overtaken-datagram", has(Delivery::Overtaken));
        note("repeated-datagram", has(Delivery::Repeated));

        while let Some(switch) = switches.next_if(|switch| switch.step == index) {
            up = if switch.is_up { up + 1 } else { up - 1 };
            unaware.retain(|end| !switch.is_up || !switch.ends.contains(end));
            greeting.extend(switch.ends.into_iter().filter(|_| switch.is_up));
        }
        if matches!(step, Step::Drain {} | Step::Settle {}) {
            greeting.clear();
        }
        in_flight += std::iter::from_fn(|| letters.next_if(|it| it.step == index)).count() as isize;
        in_flight -= passages.len() as isize * isize::from(!matches!(step, Step::Repeat(_)));
        let arrivals = passages
            .iter()
            .filter(|it| !matches!(it.delivery, Delivery::Lost | Delivery::Unsent));
        receivers = arrivals.map(|it| traffic.letters[it.letter].to).collect();
    }
    met
}
