//! The situations that a subject meets whether it gossips or makes its own messages.

use super::Definition;
use crate::check::Need;
use crate::history::History;
use crate::schedule::Schedule;
use crate::spec::{Kind, Profile};

const TWO_PROCESSES: &str = "two-processes";
const EFFECT: &str = "effect";

pub fn situations() -> [Definition; 2] {
    const STARTED: Need = Need::Subject(|it| it.can_start_processes && !it.is_mixed);
    const DOCUMENT_APP: Need = Need::Subject(|it| it.is_app() && it.kind == Kind::Document);
    [
        Definition::new(
            TWO_PROCESSES,
            "replicas in two processes",
            &[STARTED, Need::TwoProcesses, Need::PEERS],
        ),
        // Reads are judged by effects, so an app that states none has nothing judged.
        Definition {
            is_declared: true,
            ..Definition::new(EFFECT, "update whose `effects` are judged", &[DOCUMENT_APP])
        },
    ]
}

pub fn has(name: &str) -> bool {
    [TWO_PROCESSES, EFFECT].contains(&name)
}

pub fn met(schedule: &Schedule, history: &History, profile: &Profile) -> Vec<&'static str> {
    let effects = history.notes.iter().flat_map(|note| &note.effects);
    let judged = effects.filter(|effect| profile.is_judged_effect(effect));
    let split = schedule.sides.are_processes().then_some(TWO_PROCESSES);
    judged.map(|_| EFFECT).chain(split).collect()
}
