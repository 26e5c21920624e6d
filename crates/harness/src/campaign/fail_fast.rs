//! Looks for a first failure where it costs least: in the cheap schedules of all seeds, before the
//! expensive ones and before any mutant.
//!
//! The order depends on the schedules alone, and the earliest failure in it wins, so the result does
//! not depend on which thread ran what.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::coverage::Coverage;
use super::measurements::{Culprit, Setup};
use super::schedules::{Entry, schedules};
use super::shard::Shard;
use super::{Campaign, Subjects, in_parallel};
use crate::check::{Finding, Findings, judge};
use crate::interrupt::Watch;
use crate::schedule::Schedule;
use crate::sim::{Case, Run};
use crate::spec::Profile;
use crate::subject::SubjectError;

/// Later seeds run in their usual order, so that memory does not grow with their number.
const MOST_SEEDS: u64 = 64;
/// One job runs this many steps before the others start, as most faults are found sooner than a
/// second adapter could be ready.
const STEPS_ALONE: usize = 4_000;

/// A schedule's rank is its cost times the weight of its seed, and the lowest rank runs next. Few
/// schedules cost less than this, so a seed is not generated until such a one would be next.
const FEWEST_STEPS: usize = 12;

/// A seed's schedules are generated in batches of this many steps, and each batch runs shortest first.
const STEPS_AHEAD: usize = 500;

/// One schedule of a campaign.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScheduleId {
    pub suite: usize,
    pub seed: u64,
    /// Among the schedules of that suite and seed.
    pub position: usize,
}

/// The schedules that a subject has passed, which need not run again.
pub type Passed = BTreeMap<ScheduleId, Coverage>;

/// A failure, with its seed.
pub type Found = (Culprit, (u64, Case));

pub enum FirstPass {
    Clear(Passed),
    Failed(Box<Found>),
}

pub fn first_pass(
    campaign: &Campaign,
    setup: &Setup,
    jobs: &mut [Subjects],
    watch: Watch,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<FirstPass, SubjectError> {
    let search = Search {
        campaign,
        setup,
        watch,
        progress,
        work_list: Mutex::new(WorkList::new(campaign, setup)),
    };
    search.work(&mut jobs[0], STEPS_ALONE);
    in_parallel(jobs, |subjects| search.work(subjects, usize::MAX));
    let mut work_list = search.work_list();
    match work_list.failures.pop_first() {
        Some((_, Ok(found))) => Ok(FirstPass::Failed(found.into())),
        Some((_, Err(error @ SubjectError::Unusable(_)))) => Err(error),
        Some((_, Err(SubjectError::Interrupted))) | None => {
            Ok(FirstPass::Clear(std::mem::take(&mut work_list.passed)))
        }
    }
}

fn most_direct<'a>(findings: &'a Findings, setup: &Setup) -> Option<&'a Finding> {
    (findings.iter())
        .filter(|finding| setup.scope.judges(finding.check))
        .min_by_key(|finding| finding.plainest_first())
}

/// A shrunk schedule is read after every step, so another check may now fail sooner than the one
/// that it was shrunk for.
pub fn more_direct(case: &Case, profile: &Profile, setup: &Setup) -> Option<Case> {
    let findings = judge(&case.history, profile);
    // One more try of a hang would take a whole timeout.
    let finding = most_direct(&findings, setup).filter(|it| !it.check.is_slow_to_fail())?;
    (finding.check != case.finding.check).then(|| Case {
        finding: finding.clone(),
        ..case.clone()
    })
}

struct Search<'a> {
    campaign: &'a Campaign,
    setup: &'a Setup,
    watch: Watch,
    progress: &'a (dyn Fn(u64) + Sync),
    work_list: Mutex<WorkList<'a>>,
}

impl<'a> Search<'a> {
    fn work(&self, subjects: &mut Subjects, mut steps_left: usize) {
        while steps_left > 0
            && !self.watch.is_raised()
            && let Some((turn, place, schedule)) = self.draw()
        {
            steps_left = steps_left.saturating_sub(schedule.cost());
            (self.campaign.monitor.iter()).for_each(|monitor| monitor.enter(place.seed));
            let profile = &self.campaign.suites[place.suite].profile;
            let failure = match Run::new(&schedule, profile, &mut *subjects[place.suite]) {
                Err(error) => Err(error),
                Ok(run) => match self.failure(place, &schedule, &run) {
                    Some(found) => Ok(found),
                    None => {
                        let coverage = Coverage::of(&schedule, &run, profile);
                        self.work_list().passed.insert(place, coverage);
                        continue;
                    }
                },
            };
            self.work_list().failures.insert(turn, failure);
        }
    }

    fn failure(&self, place: ScheduleId, schedule: &Schedule, run: &Run) -> Option<Found> {
        let finding = most_direct(&run.findings, self.setup)?;
        let culprit = Culprit::Subject(place.suite, finding.check);
        Some((culprit, (place.seed, run.case(schedule, finding))))
    }

    fn draw(&self) -> Option<(usize, ScheduleId, Schedule)> {
        let mut work_list = self.work_list();
        let drawn = work_list.draw();
        (self.progress)((work_list.streams_ended / self.campaign.suites.len()) as u64);
        drawn
    }

    fn work_list(&self) -> MutexGuard<'_, WorkList<'a>> {
        self.work_list
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// The schedules of one suite at one seed, each made only when it is asked for.
type Stream<'a> = Box<dyn Iterator<Item = (ScheduleId, Schedule)> + Send + 'a>;

/// What the threads share.
#[derive(Default)]
struct WorkList<'a> {
    /// By seed, and then by suite. Each has the weight of its seed.
    streams: Vec<(usize, Stream<'a>)>,
    streams_begun: usize,
    streams_ended: usize,
    /// The schedules that have been made and not drawn, each with its stream, by rank.
    waiting: BTreeMap<(usize, ScheduleId), (usize, Schedule)>,
    turns: usize,
    passed: Passed,
    /// By the order in which their schedules were drawn.
    failures: BTreeMap<usize, Result<Found, SubjectError>>,
}

impl<'a> WorkList<'a> {
    fn new(campaign: &'a Campaign, setup: &'a Setup) -> Self {
        let shard = campaign.shard.unwrap_or(Shard::WHOLE);
        let seeds = (0..MOST_SEEDS).map_while(|index| shard.seed(&setup.seeds, index));
        let mut work_list = Self::default();
        for (seed, number) in seeds.zip(1..) {
            for (index, suite) in campaign.suites.iter().enumerate() {
                let place = move |(position, (_, schedule)): (usize, Entry)| {
                    let suite = index;
                    let place = ScheduleId {
                        suite,
                        seed,
                        position,
                    };
                    (place, schedule)
                };
                let due = schedules(setup, suite, seed).enumerate();
                work_list
                    .streams
                    .push((weight(number), Box::new(due.map(place))));
            }
        }
        work_list
    }

    fn draw(&mut self) -> Option<(usize, ScheduleId, Schedule)> {
        if !self.failures.is_empty() {
            return None;
        }
        while let Some(&(weight, _)) = self.streams.get(self.streams_begun)
            && (self.waiting.keys().next()).is_none_or(|&(rank, _)| rank > weight * FEWEST_STEPS)
        {
            self.refill(self.streams_begun);
            self.streams_begun += 1;
        }
        let ((_, place), (stream, schedule)) = self.waiting.pop_first()?;
        if self.waiting.values().all(|&(other, _)| other != stream) {
            self.refill(stream);
        }
        self.turns += 1;
        Some((self.turns, place, schedule))
    }

    fn refill(&mut self, stream: usize) {
        let (weight, schedules) = &mut self.streams[stream];
        let mut steps = 0;
        while steps < STEPS_AHEAD
            && let Some((place, schedule)) = schedules.next()
        {
            steps += schedule.cost().max(1);
            self.waiting
                .insert((schedule.cost() * *weight, place), (stream, schedule));
        }
        self.streams_ended += usize::from(steps == 0);
    }
}

/// Later seeds weigh more. If schedules ran by length alone, a fault that only a long schedule shows would
/// wait for the short ones of every seed.
fn weight(number: usize) -> usize {
    number.pow(2)
}
