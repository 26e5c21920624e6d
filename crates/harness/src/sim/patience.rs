//! Runs a cluster, and if it fails runs it again with more rounds, to tell a slow subject from a
//! faulty one.

use super::Run;
use super::driver::{Rounds, drive};
use crate::schedule::Schedule;
use crate::spec::Profile;
use crate::subject::{Subject, SubjectError};

impl Run {
    pub(super) fn of_cluster(
        schedule: &Schedule,
        profile: &Profile,
        subject: &mut dyn Subject,
    ) -> Result<Self, SubjectError> {
        if let Some([first, second]) = subject.halves() {
            let [first, second] = [first, second].map(|it| Self::of_cluster(schedule, profile, it));
            return Ok(first?.against(second?, profile));
        }
        let run = Self::judged(
            drive(schedule, profile, subject, Rounds::Promised)?,
            profile,
        );
        let Some(step) = run.first_fault_after_settling() else {
            return Ok(run);
        };
        let head = schedule.with_steps(schedule.steps[..=step].into());
        let patient = Self::judged(drive(&head, profile, subject, Rounds::Fourfold)?, profile);
        let is_slow = patient.findings.iter().next().is_none();
        Ok(if is_slow {
            Self { is_slow, ..patient }
        } else {
            run
        })
    }

    /// The step of the first wrong read, unless it comes before any settling has ended. A settling
    /// that was too short may leave all reads right, and still make a later one look wrong.
    fn first_fault_after_settling(&self) -> Option<usize> {
        let first = self.history.traffic.as_ref()?.settled.first()?;
        let wrong = self
            .findings
            .iter()
            .filter_map(|it| Some((it.evidence.read()?, it.step)));
        wrong
            .min()
            .filter(|&(read, _)| read >= first.start)
            .map(|(_, step)| step)
    }
}
