//! What it takes to judge a cluster: a second run, to tell a slow subject from a faulty one, or to
//! compare two subjects that each make their own messages.

use super::Run;
use super::driver::drive;
use crate::check::{self, Topic};
use crate::history::{History, Moment};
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
        let run = Self::judged(drive(schedule, profile, subject, None)?, profile);
        let Some(step) = run.first_failed_settling() else {
            return Ok(run);
        };
        let head = schedule.with_steps(schedule.steps[..=step].into());
        let patient = Self::judged(drive(&head, profile, subject, Some(step))?, profile);
        let is_slow = patient.findings.iter().next().is_none();
        Ok(if is_slow {
            Self { is_slow, ..patient }
        } else {
            run
        })
    }

    /// The step of the first fault, if that shows only in the reads that end a settling.
    fn first_failed_settling(&self) -> Option<usize> {
        let traffic = self.history.traffic.as_ref()?;
        let findings = self
            .findings
            .iter()
            .filter(|it| it.check.topic != Topic::Breakdown);
        let (read, step) = findings
            .filter_map(|it| Some((it.evidence.read()?, it.step)))
            .min()?;
        traffic.is_settled(read).then_some(step)
    }

    /// Two protocols may bring an update at different times, and so differ on what follows what.
    /// Their settled reads are compared for as long as that is certain in both.
    fn against(mut self, mut second: Self, profile: &Profile) -> Self {
        if self.is_slow || self.findings.iter().next().is_some() {
            return self;
        } else if second.is_slow || second.findings.iter().next().is_some() {
            second.history.is_second = true;
            return second;
        }
        let rivals = certain_reads(&second.history);
        for ((read, events), (rival, theirs)) in
            certain_reads(&self.history).into_iter().zip(rivals)
        {
            if self.history.events[..events] == second.history.events[..theirs] {
                let value = second.history.value(rival).into_owned();
                self.history.reads[read].rival =
                    Some(self.history.values.keep(value, None, |_| {}));
            }
        }
        self.findings = check::judge(&self.history, profile);
        self
    }
}

/// The settled reads before the first update whose past is in doubt, each with the number of
/// updates before it.
fn certain_reads(history: &History) -> Vec<(usize, usize)> {
    let Some(traffic) = &history.traffic else {
        return Vec::new();
    };
    let updates = traffic
        .moments
        .iter()
        .filter_map(|&(read, moment)| match moment {
            Moment::Update { event, may } => Some((
                read,
                history.events[event].clock.covers(&history.views[may]),
            )),
            Moment::Restart(_) => None,
        });
    let doubt = updates.clone().find(|(_, is_certain)| !is_certain);
    let reads = traffic.settled.iter().cloned().flatten();
    let reads = reads.take_while(|&read| doubt.is_none_or(|(first, _)| read < first));
    reads
        .map(|read| {
            (
                read,
                updates.clone().filter(|(after, _)| *after <= read).count(),
            )
        })
        .collect()
}
