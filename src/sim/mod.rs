//! The one driver, and the shrinker.

mod driver;
mod exchange;
mod leaps;
#[cfg(all(test, feature = "cli"))]
mod monitor;
mod placement;
mod probes;
mod settle;
mod shrink;
mod simplify;
#[cfg(test)]
mod tests;
mod transition;
mod unjoin;
mod unmix;

pub use shrink::{Depth, Standing, shrink, shrink_on, shrink_warm};
pub use transition::{Change, Changed, Shown, transition};

use crate::check::{self, Finding, Findings, Topic};
use crate::history::History;
use crate::schedule::Schedule;
use crate::spec::Profile;
use crate::subject::{Subject, SubjectError};

/// One schedule, run on one subject and judged.
#[derive(Debug)]
pub struct Run {
    pub history: History,
    pub findings: Findings,
}

/// A schedule, and one way in which it failed.
#[derive(Clone, Debug)]
pub struct Case {
    pub schedule: Schedule,
    pub history: History,
    pub finding: Finding,
}

impl Run {
    pub fn new(
        schedule: &Schedule,
        profile: &Profile,
        subject: &mut dyn Subject,
    ) -> Result<Self, SubjectError> {
        let history = driver::drive(schedule, profile, subject)?;
        let findings = check::judge(&history, profile);
        Ok(Self { history, findings })
    }

    pub fn breakdown(&self) -> Option<&Finding> {
        self.findings
            .iter()
            .find(|finding| finding.check.topic == Topic::Breakdown)
    }

    pub fn has_hung(&self) -> bool {
        self.history
            .breakdown
            .as_ref()
            .is_some_and(|breakdown| breakdown.hung)
    }

    pub fn case(&self, schedule: &Schedule, finding: &Finding) -> Case {
        Case {
            schedule: schedule.clone(),
            history: self.history.clone(),
            finding: finding.clone(),
        }
    }
}
