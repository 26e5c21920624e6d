//! What one run adds to its subject's counts. It is small, so it can be kept in place of the run.

use std::collections::BTreeSet;

use super::measurements::SubjectTally;
use crate::check::{Check, Situation, reach};
use crate::history::{Happening, Side};
use crate::schedule::{Schedule, Step};
use crate::sim::Run;
use crate::spec::{Profile, listed};

pub struct Coverage {
    pub is_constant: bool,
    is_slow: bool,
    is_inconclusive: bool,
    comparisons: Vec<(Check, u64)>,
    reach: Vec<(Situation, u64)>,
    met_by_adapter: BTreeSet<(Situation, usize)>,
    accepted: BTreeSet<String>,
    missed_leaves: BTreeSet<String>,
}

impl Coverage {
    pub fn of(schedule: &Schedule, run: &Run, profile: &Profile) -> Self {
        Self {
            is_constant: run.history.is_constant(),
            is_slow: run.is_slow,
            is_inconclusive: run.findings.is_inconclusive,
            comparisons: run.findings.comparisons.clone(),
            reach: reach(schedule, &run.history, profile),
            met_by_adapter: if profile.is_mixed || profile.is_pair {
                run.met_by_adapter()
            } else {
                BTreeSet::new()
            },
            accepted: if profile.is_mixed {
                accepted_on_sides(schedule, run, profile)
            } else {
                run.accepted(profile)
            },
            missed_leaves: profile
                .leaves_missed_by(run.history.notes.iter().flat_map(|it| &it.effects)),
        }
    }

    /// `met` holds the situations that this seed has met so far.
    pub fn add_to(&self, tally: &mut SubjectTally, seed: u64, met: &mut BTreeSet<Situation>) {
        for &(check, count) in &self.comparisons {
            tally.comparisons.add(check, count);
        }
        tally.slow_schedules += u64::from(self.is_slow);
        tally.inconclusive_schedules += u64::from(self.is_inconclusive);
        tally.note_inconclusive(self.is_inconclusive.then_some(seed));
        tally.accepted.extend(self.accepted.iter().cloned());
        tally.met_by_adapter.extend(&self.met_by_adapter);
        tally.note_missed(&self.missed_leaves);
        for &(situation, times) in &self.reach {
            tally.times_met.add(situation, times);
            (tally.seeds_that_met).add(situation, met.insert(situation).into());
        }
    }
}

/// The listed updates that must do something at least once. One release cannot answer for the other.
pub fn operations(profile: &Profile) -> Vec<String> {
    let names = listed::due(profile);
    if !profile.is_mixed {
        return names;
    }
    let on_both = |name| Side::RELEASES.map(|side| on_side(name, side));
    names.iter().map(String::as_str).flat_map(on_both).collect()
}

fn accepted_on_sides(schedule: &Schedule, run: &Run, profile: &Profile) -> BTreeSet<String> {
    let shown = listed::shown_in(&run.history, profile);
    let (mut sides, mut accepted) = (schedule.first_sides(), BTreeSet::new());
    for (step, happening) in schedule.steps.iter().zip(&run.history.happenings) {
        match (step, happening) {
            (_, Happening::Skipped(_)) => {}
            (&Step::Update { replica, .. }, &Happening::Updated(event))
                if shown.contains(&event) =>
            {
                let name = listed::name_of(run.history.events[event].update());
                accepted.extend(name.map(|it| on_side(&it, sides.of(replica))));
            }
            _ => step.parts().for_each(|part| _ = sides.follow(&part)),
        }
    }
    accepted
}

fn on_side(operation: &str, side: Side) -> String {
    format!("{operation} on the {side} side")
}
