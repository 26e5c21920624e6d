//! Runs many seeds on many threads, and shrinks what they find.
//!
//! Counts add up and the lowest seed wins, so the result does not depend on which thread ran what.

mod budget;
mod coverage;
mod fail_fast;
pub mod known;
pub mod measurements;
mod results;
mod schedules;
mod setup;
pub mod shard;
pub mod suite;
mod trial;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fail_fast::{FirstPass, Passed};
use measurements::{Counterexample, Culprit, Measurements, Scope, Setup, Stop};
use results::Results;
use shard::Shard;
use suite::{Body, Suite, Variant};
use trial::Trial;

use crate::interrupt::Watch;
use crate::known::Known;
use crate::schedule::{Seeds, TraceFile, Workload};
use crate::sim::{Case, Standing, shrink_warm};
use crate::story;
use crate::subject::heartbeat::Monitor;
use crate::subject::{Factory, Sabotaged, Subject, SubjectError};

pub struct Campaign {
    pub scope: Scope,
    pub suites: Vec<Suite>,
    /// The names of the suites' variants, in the order of their rows.
    pub variant_order: Vec<String>,
    pub left_out: usize,
    pub tells_stories: bool,
    pub known: Option<Known>,
    pub seeds: Seeds,
    pub workload: Workload,
    pub shard: Option<Shard>,
    /// Draws no more seeds after this long.
    pub duration: Option<Duration>,
    pub jobs: usize,
    /// Ends at the first failure, and runs the cheapest schedules first.
    pub fails_fast: bool,
    /// Told which seed each thread works on.
    pub monitor: Option<Arc<Monitor>>,
}

/// The subjects of one job, by suite.
type Subjects = Vec<Box<dyn Subject>>;

/// What the threads share.
struct Queue {
    drawn: AtomicU64,
    finished: AtomicU64,
    closed: AtomicBool,
    started: Instant,
    watch: Watch,
}

impl Campaign {
    /// `progress` is told how many seeds are done.
    pub fn run(&self, progress: &(dyn Fn(u64) + Sync)) -> Result<Measurements, SubjectError> {
        let mut setup = self.setup();
        let (drawn, finished, closed) = Default::default();
        let queue = Queue {
            drawn,
            finished,
            closed,
            started: Instant::now(),
            watch: Watch::start(),
        };
        let start = |_| self.suites.iter().map(|suite| (suite.factory)()).collect();
        let mut jobs: Vec<Subjects> = (0..self.jobs).map(start).collect();
        let mut results = self.search(&setup, &queue, &mut jobs, progress)?;
        // An adapter may take its time to end.
        in_parallel(&mut jobs[1..], Vec::clear);

        if self.duration.is_some() {
            setup.seeds = setup.seeds.take(queue.drawn.load(Relaxed));
        }
        let mut stop = (queue.watch.is_raised().then_some(Stop::Interrupted))
            .or(results.hung.then_some(Stop::Hang));
        if self.fails_fast
            && let Some(first) = results.first_failure(&setup).cloned()
        {
            // How far the other threads had come is a matter of chance.
            results.tally = Default::default();
            results.tally.known.proposed = results.last_proposal.take().unwrap_or_default().1;
            results.cases.retain(|culprit, _| *culprit == first);
            stop = Some(Stop::FirstFailure);
        }
        let watch = Watch::start();
        let shrunk = results.cases.into_iter().map(|(culprit, (seed, case))| {
            self.shrink_and_tell(&setup, culprit, seed, case, &mut jobs[0], watch)
        });
        let counterexamples = shrunk.collect();
        Ok(Measurements {
            setup,
            // A single shard is the whole run.
            shard: self.shard.filter(|shard| shard.of > 1),
            stop,
            tally: results.tally,
            counterexamples,
            saved: Default::default(),
        })
    }

    fn search(
        &self,
        setup: &Setup,
        queue: &Queue,
        jobs: &mut [Subjects],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Results, SubjectError> {
        let (mut results, mut passed) = (Results::default(), Passed::new());
        // Known failures are sorted a seed at a time, and a duration counts whole seeds.
        if self.fails_fast && self.known.is_none() && self.duration.is_none() {
            match fail_fast::first_pass(self, setup, jobs, queue.watch, progress)? {
                FirstPass::Clear(all) => passed = all,
                FirstPass::Failed(found) => {
                    results.cases.extend([*found]);
                    return Ok(results);
                }
            }
        }
        for theirs in in_parallel(jobs, |subjects| {
            self.work(setup, queue, subjects, &passed, progress)
        }) {
            results.absorb(theirs?);
        }
        if queue.watch.is_raised() && !passed.is_empty() {
            results.tally.early_schedules = Some(passed.len() as u64);
        }
        Ok(results)
    }

    fn work(
        &self,
        setup: &Setup,
        queue: &Queue,
        subjects: &mut Subjects,
        passed: &Passed,
        progress: &dyn Fn(u64),
    ) -> Result<Results, SubjectError> {
        let mut all = Results::default();
        while let Some(seed) = self.draw(queue) {
            self.monitor.iter().for_each(|monitor| monitor.enter(seed));
            let mut results = Results::default();
            let outcome = self
                .suites
                .iter()
                .zip(subjects.iter_mut())
                .enumerate()
                .try_for_each(|(index, (suite, subject))| {
                    let (subject, results) = (&mut **subject, &mut results);
                    Trial {
                        setup,
                        suite,
                        index,
                        seed,
                        subject,
                        results,
                        watch: queue.watch,
                        passed,
                        fails_fast: self.fails_fast,
                    }
                    .run()
                });
            let is_over = self.fails_fast && results.first_failure(setup).is_some();
            results.last_proposal = is_over.then(|| (seed, results.tally.known.proposed.clone()));
            // A hang would be waited out again on every later seed.
            queue
                .closed
                .fetch_or(is_over || results.hung || outcome.is_err(), Relaxed);
            match outcome {
                Ok(()) => results.tally.seeds = 1,
                // The seed does not count, but what it has found stands.
                Err(SubjectError::Interrupted) => results.tally = Default::default(),
                Err(error) => return Err(error),
            }
            all.absorb(results);
            progress(queue.finished.fetch_add(1, Relaxed) + 1);
        }
        Ok(all)
    }

    fn draw(&self, queue: &Queue) -> Option<u64> {
        let is_late = self
            .duration
            .is_some_and(|duration| queue.started.elapsed() > duration);
        if queue.closed.load(Relaxed) || (is_late && queue.drawn.load(Relaxed) > 0) {
            return None;
        }
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        shard.seed(&self.seeds, queue.drawn.fetch_add(1, Relaxed))
    }

    fn shrink_and_tell(
        &self,
        setup: &Setup,
        mut culprit: Culprit,
        seed: u64,
        case: Case,
        subjects: &mut Subjects,
        watch: Watch,
    ) -> Counterexample {
        self.monitor.iter().for_each(|monitor| monitor.enter(seed));
        let mut own;
        let (suite, name, (case, standing), subject) = match culprit {
            Culprit::Subject(index, _) => {
                let (suite, subject) = (&self.suites[index], &mut subjects[index]);
                let mut shrink =
                    |it| shrink_warm(it, &suite.profile, subject, &suite.factory, watch);
                let mut shrunk = shrink(case);
                // With known failures, another check may show one of those.
                if self.fails_fast
                    && self.known.is_none()
                    && shrunk.1 == Standing::Minimal
                    && let Some(other) = fail_fast::more_direct(&shrunk.0, &suite.profile, setup)
                    && let sound @ (_, Standing::Minimal) = shrink(other)
                {
                    shrunk = sound;
                }
                culprit = Culprit::Subject(index, shrunk.0.finding.check);
                (suite, &suite.name, shrunk, subject)
            }
            Culprit::Variant(index) => {
                let (suite, variant) = self.variants().nth(index).expect("the setup lists these");
                let factory = variant_factory(suite, variant);
                own = factory();
                let shrunk = shrink_warm(case, &suite.profile, &mut own, &factory, watch);
                (suite, &variant.name, shrunk, &mut own)
            }
        };
        let check = case.finding.check;
        let mut story = story::retell(name, &suite.profile, &case, standing, &mut **subject);
        if let (Some(known), Culprit::Subject(..)) = (&self.known, &culprit) {
            story
                .ending
                .extend(known.near_miss(name, &case, &story.ending));
        }
        let note = format!("found by the {check} check, from seed {seed}");
        let trace = TraceFile::new(name, suite.origin, suite.profile.kind, note, case.schedule);
        Counterexample {
            culprit,
            check,
            seed,
            story,
            trace,
        }
    }

    fn variants(&self) -> impl Iterator<Item = (&Suite, &Variant)> {
        self.variant_order.iter().filter_map(|name| {
            self.suites
                .iter()
                .find_map(|suite| Some((suite, suite.variants.iter().find(|v| v.name == *name)?)))
        })
    }
}

/// Gives each job a thread.
fn in_parallel<T: Send>(jobs: &mut [Subjects], work: impl Fn(&mut Subjects) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (jobs.iter_mut())
            .map(|subjects| scope.spawn(|| work(subjects)))
            .collect();
        let outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes
            .map(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn variant_factory(suite: &Suite, variant: &Variant) -> Factory {
    match variant.body {
        Body::Own(ref factory) => factory.clone(),
        Body::Sabotaged(sabotage) => {
            let honest = suite.factory.clone();
            Arc::new(move || Box::new(Sabotaged(sabotage, honest())))
        }
    }
}
