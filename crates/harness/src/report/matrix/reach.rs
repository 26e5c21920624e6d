//! Block [E].

use super::{Matrix, Section};
use crate::campaign::measurements::{Measurements, Scope, SubjectSetup, SubjectTally};
use crate::check::{Need, Situation};
use crate::report::{Row, Status};

impl Matrix<'_> {
    pub(super) fn reach(&mut self) -> Vec<Row> {
        let subjects: Vec<_> = self.subjects().collect();
        let mut rows = Vec::new();
        for situation in Situation::all() {
            let name = situation.title;
            let having = subjects.iter().filter_map(|(subject, tally)| {
                let excuse = if tally.seeds_that_met.get(situation) > 0 {
                    None
                } else if let Some(first) =
                    unmet_first(situation, |it| tally.seeds_that_met.get(it) > 0)
                {
                    first.excuse
                } else if subject.is_sampled || self.is_too_small_for(situation, 1) {
                    Some("not met in this sample of the schedules")
                } else {
                    // The harness cannot steer an app's operations, so it cannot demand that they conflict.
                    let is_shape = matches!(situation.needs, [Need::Shape(_)]);
                    (is_shape && !subject.operations.is_empty())
                        .then_some("the app's updates never met so")
                        .or(situation.excuse)
                };
                let reason = subject.situations.get(&situation)?.as_deref();
                Some((reason.or(excuse), tally))
            });
            let (skipped, counted): (Vec<_>, Vec<_>) =
                having.partition(|(reason, _)| reason.is_some());
            // Each type must meet it, so the row gives the type that met it least.
            let Some(least) = counted
                .iter()
                .map(|(_, tally)| tally.seeds_that_met.get(situation))
                .min()
            else {
                rows.extend(
                    skipped
                        .first()
                        .and_then(|(reason, _)| Some(Row::skipped(name, (*reason)?))),
                );
                continue;
            };
            let times = counted
                .iter()
                .map(|(_, tally)| tally.times_met.get(situation))
                .fold(0, u64::saturating_add);
            let text = format!(
                "met at {least}/{} seeds, {times} times",
                self.measurements.tally.seeds
            );
            rows.push(match least {
                0 => self.miss(
                    Section::Reach,
                    name,
                    "met at some seed, by each type that has it",
                    text,
                ),
                seeds => Row {
                    seeds,
                    ..Row::new(name, Status::Pass, text)
                },
            });
        }
        rows
    }

    /// The doubt about something that the subject declares, and never did. A row of block [E] cannot
    /// say it under `diff`, nor of one of two adapters.
    pub(super) fn undone(&self, subject: &SubjectSetup, tally: &SubjectTally) -> Option<String> {
        let is_due = |it: &Situation| it.is_declared && subject.situations.get(it) == Some(&None);
        let mut due = Situation::all().filter(|it| is_due(it) && !subject.is_sampled);
        due.find_map(|situation| {
            let lacks = |has_met: &dyn Fn(Situation) -> bool| {
                !has_met(situation) && unmet_first(situation, has_met).is_none()
            };
            let who = if lacks(&|it| tally.seeds_that_met.get(it) > 0) {
                let has_no_row = self.measurements.setup.scope == Scope::Diff;
                (has_no_row && !self.is_too_small_for(situation, 1)).then_some(&*subject.label)
            } else {
                let is_idle = |&place: &usize| {
                    tally.met_by_adapter.contains(&(situation, 1 - place))
                        && lacks(&|it| tally.met_by_adapter.contains(&(it, place)))
                };
                let idle = (0..2)
                    .find(is_idle)
                    .filter(|_| !self.is_too_small_for(situation, 2));
                idle.map(|place| ["the first adapter", "the second adapter"][place])
            };
            Some(format!(
                "{} had no {}, so that was not tested",
                who?, situation.title
            ))
        })
    }

    /// Most seeds meet a rare situation, but fewer do so on each of two sides.
    fn is_too_small_for(&self, situation: Situation, sides: u32) -> bool {
        let Measurements { setup, tally, .. } = self.measurements;
        situation.is_rare && (tally.seeds < 4u64.pow(sides) || !setup.workload.has_full_sizes())
    }
}

/// The situation that this one follows, unless that was met.
fn unmet_first(situation: Situation, has_met: impl Fn(Situation) -> bool) -> Option<Situation> {
    (situation.follows.map(Situation::named)).filter(|&first| !has_met(first))
}
