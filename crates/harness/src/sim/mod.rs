//! The one driver, and the shrinker.

mod driver;
mod patience;
mod rivals;
mod shrink;
#[cfg(test)]
mod tests;

pub use driver::{Change, Changed, Shown, Stage, record, transition};
pub use shrink::{Depth, Standing, shrink, shrink_on, shrink_warm};

use std::collections::BTreeSet;

use crate::check::{self, Finding, Findings, Situation, Topic, met_by_release};
use crate::history::History;
use crate::schedule::Schedule;
use crate::spec::{Profile, listed};
use crate::subject::{Subject, SubjectError};

/// One schedule, run on one subject and judged.
#[derive(Debug)]
pub struct Run {
    pub history: History,
    pub findings: Findings,
    /// Whether a cluster settled only after more rounds or time than it promises. The history ends there.
    pub is_slow: bool,
    /// Of two subjects that have run the schedule in turn.
    second: Option<Second>,
}

/// What counts of the second subject's run, once its reads are compared.
#[derive(Debug)]
struct Second {
    accepted: BTreeSet<String>,
    met: Vec<Situation>,
}

/// A schedule, and one way in which it failed.
#[derive(Clone, Debug)]
pub struct Case {
    pub schedule: Schedule,
    pub history: History,
    pub finding: Finding,
}

impl Case {
    /// A flood counts too, since it takes as long to wait for.
    pub fn is_hang(&self) -> bool {
        self.finding.check.is_slow_to_fail()
    }
}

impl Run {
    pub fn new(
        schedule: &Schedule,
        profile: &Profile,
        subject: &mut dyn Subject,
    ) -> Result<Self, SubjectError> {
        if schedule.cluster.is_some() {
            return Self::of_cluster(schedule, profile, subject);
        }
        let run = Self::judged(driver::drive(schedule, profile, subject, None)?, profile);
        match subject.halves() {
            Some([_, second]) => run.or_second_alone(schedule, profile, second),
            None => Ok(run),
        }
    }

    fn judged(history: History, profile: &Profile) -> Self {
        let findings = check::judge(&history, profile);
        Self {
            history,
            findings,
            is_slow: false,
            second: None,
        }
    }

    /// The listed updates that have done something, on both of two subjects.
    pub fn accepted(&self, profile: &Profile) -> BTreeSet<String> {
        let shown = listed::shown_in(&self.history, profile).into_iter();
        let names = shown.filter_map(|it| listed::name_of(self.history.events[it].update()));
        let by_second = |name: &String| self.second.iter().all(|it| it.accepted.contains(name));
        names.filter(by_second).collect()
    }

    /// The situations that each of two adapters must meet, with 0 for the first or 1 for the other.
    pub fn met_by_adapter(&self) -> BTreeSet<(Situation, usize)> {
        let own = self.history.traffic.iter().flat_map(met_by_release);
        let own = own.map(|(name, release)| (Situation::named(name), release.index()));
        let theirs = self.second.iter().flat_map(|it| &it.met);
        own.chain(theirs.map(|&it| (it, 1))).collect()
    }

    pub fn breakdown(&self) -> Option<&Finding> {
        self.findings
            .iter()
            .find(|finding| finding.check.topic == Topic::Breakdown)
    }

    pub fn has_hung(&self) -> bool {
        self.breakdown()
            .is_some_and(|finding| finding.check.is_slow_to_fail())
    }

    pub fn case(&self, schedule: &Schedule, finding: &Finding) -> Case {
        Case {
            schedule: schedule.clone(),
            history: self.history.clone(),
            finding: finding.clone(),
        }
    }
}
