//! What two subjects that are compared cannot show side by side, so that each runs a schedule in turn.

use super::{Run, Second};
use crate::check::{self, Check};
use crate::history::{Clock, History, Moment, Reader};
use crate::schedule::Schedule;
use crate::spec::{Feature, Profile};
use crate::subject::{Subject, SubjectError};

impl Run {
    /// Side by side, the second subject's reads are only compared with those of the first.
    pub(super) fn or_second_alone(
        self,
        schedule: &Schedule,
        profile: &Profile,
        second: &mut dyn Subject,
    ) -> Result<Self, SubjectError> {
        let has_more = profile.has(Feature::Mirror)
            || profile.has(Feature::ReadInGap)
            || profile.is_app()
            || profile.skips(Check::Difference)
            || !self.history.idles.is_empty()
            || !self.history.locations.is_empty();
        if !has_more || self.findings.iter().next().is_some() {
            return Ok(self);
        }
        let mut alone = Self::new(schedule, profile, second)?;
        alone.history.is_second = true;
        let fails = alone.findings.iter().next().is_some();
        Ok(if fails { alone } else { self })
    }

    /// Two protocols may bring an update at different times, and so differ on what follows what.
    /// Their settled reads are compared for as long as that is certain in both.
    pub(super) fn against(mut self, mut second: Self, profile: &Profile) -> Self {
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
            let seen = known_past(&self.history, read);
            if self.history.events[..events] == second.history.events[..theirs]
                && seen.is_some_and(|it| Some(it) == known_past(&second.history, rival))
            {
                let value = second.history.value(rival).into_owned();
                self.history.reads[read].rival =
                    Some(self.history.values.keep(value, None, |_| {}));
            }
        }
        self.findings = check::judge(&self.history, profile);
        self.findings.is_inconclusive |= second.findings.is_inconclusive;
        self.second = Some(Second {
            accepted: second.accepted(profile),
            met: Vec::from_iter(second.met_by_adapter().into_iter().map(|it| it.0)),
        });
        self
    }
}

/// `None` if an update may have been lost, as one of a client that has left may in one protocol only.
fn known_past(history: &History, read: usize) -> Option<&Clock> {
    let Reader::Between { sure, may, .. } = history.reads[read].reader else {
        return None;
    };
    let sure = &history.views[sure];
    sure.covers(&history.views[may]).then_some(sure)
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
            Moment::Restart { .. } | Moment::Settled => None,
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
