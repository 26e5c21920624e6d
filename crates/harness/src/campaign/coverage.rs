//! What one run adds to its subject's counts. It is small, so it can be kept in place of the run.

use std::collections::BTreeSet;

use super::measurements::SubjectTally;
use crate::check::{Check, Situation, reach};
use crate::schedule::Schedule;
use crate::sim::Run;
use crate::spec::Profile;

pub struct Coverage {
    pub is_constant: bool,
    is_slow: bool,
    is_inconclusive: bool,
    comparisons: Vec<(Check, u64)>,
    reach: Vec<(Situation, u64)>,
    accepted: BTreeSet<String>,
}

impl Coverage {
    pub fn of(schedule: &Schedule, run: &Run, profile: &Profile) -> Self {
        Self {
            is_constant: run.history.is_constant(),
            is_slow: run.is_slow,
            is_inconclusive: run.findings.is_inconclusive,
            comparisons: run.findings.comparisons.clone(),
            reach: reach(schedule, &run.history, profile),
            accepted: run.accepted(),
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
        for &(situation, times) in &self.reach {
            tally.times_met.add(situation, times);
            (tally.seeds_that_met).add(situation, met.insert(situation).into());
        }
    }
}
