//! Makes a failing schedule as small as it can be while it still fails in the same way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::simplify::{complexity, simplifications};
use super::{Check, Plan, Run, Violation};
use crate::interrupt::Watch;
use crate::schedule::Schedule;
use crate::spec::Profile;
use crate::subject::{Factory, Subject};

/// The steps that all attempts together may run. Counted and not timed, to be repeatable.
const STEP_BUDGET: usize = 400_000;
/// Each attempt that hangs costs a whole timeout.
const HANG_BUDGET: usize = 4;
/// Above this length there are too many pairs of steps to try dropping each.
const LONGEST_FOR_PAIRS: usize = 16;

/// A schedule, and how it failed.
#[derive(Clone, Debug)]
pub struct Case {
    pub plan: Arc<Plan>,
    pub run: Run,
    pub violation: Violation,
}

/// How far a shrunk case can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// No step can be dropped or simplified.
    Minimal,
    /// A budget or Ctrl-C ended the shrinking.
    Unfinished,
    /// The same schedule on a fresh subject did not fail in the same way.
    Nondeterministic,
}

pub fn shrink(case: Case, profile: &Profile, factory: &Factory, watch: Watch) -> (Case, Standing) {
    let mut shrinker = Shrinker {
        profile,
        subject: factory(),
        best: case,
        steps_left: STEP_BUDGET,
        hangs_left: HANG_BUDGET,
        watch,
    };
    let standing = shrinker.shrink(factory).unwrap_or(Standing::Unfinished);
    (shrinker.best, standing)
}

/// A budget ran out, or the subject can no longer be run. The best case so far still stands.
struct Stop;

struct Shrinker<'a> {
    profile: &'a Profile,
    subject: Box<dyn Subject>,
    best: Case,
    steps_left: usize,
    hangs_left: usize,
    watch: Watch,
}

impl Shrinker<'_> {
    fn shrink(&mut self, factory: &Factory) -> Result<Standing, Stop> {
        let head = self.schedule().steps[..=self.best.violation.step].to_vec();
        if !self.attempt(self.schedule().with_steps(head))?
            && !self.attempt(self.schedule().clone())?
        {
            return Ok(Standing::Nondeterministic);
        }
        while self.drop_runs()? | self.simplify()? || self.drop_pairs()? {}

        // A subject that fails by chance, or only after earlier schedules, gets this far too.
        let confirmations = if self.best.violation.check == Check::Hang {
            0
        } else {
            8
        };
        self.subject = factory();
        for _ in 0..confirmations {
            if !self.attempt(self.schedule().clone())? {
                return Ok(Standing::Nondeterministic);
            }
        }
        Ok(Standing::Minimal)
    }

    fn schedule(&self) -> &Schedule {
        &self.best.plan.schedule
    }

    /// Drops runs of neighbouring steps, the long ones first. Returns whether any went.
    fn drop_runs(&mut self) -> Result<bool, Stop> {
        let before = self.schedule().steps.len();
        let mut length = before.div_ceil(2);
        while length > 0 {
            let mut start = 0;
            while start < self.schedule().steps.len() {
                if !self.attempt_without(|index| (start..start + length).contains(&index))? {
                    start += length;
                }
            }
            length /= 2;
        }
        Ok(self.schedule().steps.len() < before)
    }

    /// Some steps can only go together, such as an add and the remove that undoes it.
    fn drop_pairs(&mut self) -> Result<bool, Stop> {
        let length = self.schedule().steps.len();
        for second in (1..length).filter(|_| length <= LONGEST_FOR_PAIRS) {
            for first in 0..second {
                if self.attempt_without(|index| index == first || index == second)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn simplify(&mut self) -> Result<bool, Stop> {
        let (mut changed, mut tried) = (false, 0);
        // After a success the list is made anew, and taken up where it was left.
        'anew: loop {
            let schedule = self.schedule().clone();
            let bar = complexity(&schedule);
            for candidate in simplifications(&schedule, self.profile).skip(tried) {
                self.spend(1)?;
                if complexity(&candidate) < bar && self.attempt(candidate)? {
                    changed = true;
                    continue 'anew;
                }
                tried += 1;
            }
            return Ok(changed);
        }
    }

    fn attempt_without(&mut self, is_dropped: impl Fn(usize) -> bool) -> Result<bool, Stop> {
        let steps = self.schedule().steps.iter().enumerate();
        let kept = steps
            .filter(|&(index, _)| !is_dropped(index))
            .map(|(_, step)| step.clone());
        self.attempt(self.schedule().with_steps(kept.collect()))
    }

    /// Makes `candidate` the best so far if it is valid and fails in the same way.
    fn attempt(&mut self, candidate: Schedule) -> Result<bool, Stop> {
        if candidate.validate(self.profile).is_err() {
            return Ok(false);
        }
        self.spend(candidate.steps.len())?;
        let plan = Plan::new(candidate, self.profile);
        let run = Run::new(&plan, &mut *self.subject).map_err(|_| Stop)?;
        self.hangs_left -= usize::from(run.violation(Check::Hang).is_some());
        let wanted = self.best.violation;
        let violation = run
            .violation(wanted.check)
            .filter(|found| found.in_value >= wanted.in_value);
        if let Some(violation) = violation {
            self.best = Case {
                plan: Arc::new(plan),
                run,
                violation,
            };
        }
        Ok(violation.is_some())
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        if self.steps_left == 0 || self.hangs_left == 0 || self.watch.is_raised() {
            return Err(Stop);
        }
        self.steps_left = self.steps_left.saturating_sub(steps);
        Ok(())
    }
}
