//! Makes a failing schedule as small as it can be while it still fails in the same way.

use std::ops::DerefMut;

use super::simplify::{complexity, fusion, pinned, respellings, simplifications};
use super::{Case, Run};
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

/// How far a shrunk case can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    let standing = match shrinker.shrink(Depth::Whole) {
        Ok(Standing::Minimal) => shrinker.confirm(factory()),
        other => other,
    };
    (shrinker.best, standing.unwrap_or(Standing::Unfinished))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Steps are dropped, and not simplified.
    Drops,
    Whole,
}

/// For many cases in a row: it starts no fresh subject. Also returns how many steps it ran.
pub fn shrink_on(
    case: Case,
    profile: &Profile,
    subject: &mut (dyn Subject + 'static),
    depth: Depth,
    watch: Watch,
) -> (Case, Standing, usize) {
    let mut shrinker = Shrinker {
        profile,
        subject,
        best: case,
        steps_left: STEP_BUDGET,
        hangs_left: HANG_BUDGET,
        watch,
    };
    let standing = shrinker.shrink(depth).unwrap_or(Standing::Unfinished);
    (shrinker.best, standing, STEP_BUDGET - shrinker.steps_left)
}

/// A budget ran out, or the subject can no longer be run. The best case so far still stands.
struct Stop;

struct Shrinker<'a, S> {
    profile: &'a Profile,
    subject: S,
    best: Case,
    steps_left: usize,
    hangs_left: usize,
    watch: Watch,
}

impl<S: DerefMut<Target = dyn Subject>> Shrinker<'_, S> {
    fn shrink(&mut self, depth: Depth) -> Result<Standing, Stop> {
        let head = self.schedule().steps[..=self.best.finding.step].to_vec();
        if !self.attempt(self.schedule().with_steps(head))?
            && !self.attempt(self.schedule().clone())?
        {
            return Ok(Standing::Nondeterministic);
        }
        if let Some(pinned) = pinned(&self.best, self.profile) {
            self.attempt(pinned)?;
        }
        if self.profile.data_type().reads_writer() {
            self.drop_runs()?;
            self.fuse()?;
        }
        if depth == Depth::Drops {
            while self.drop_runs()? || self.drop_pairs()? {}
            return Ok(Standing::Minimal);
        }
        while self.drop_runs()? | self.simplify()? || self.drop_pairs()? {}
        for respelled in respellings(self.schedule(), self.profile) {
            if self.attempt(respelled)? {
                break;
            }
        }
        Ok(Standing::Minimal)
    }

    /// A subject that fails by chance, or only after earlier schedules, gets this far too.
    fn confirm(&mut self, fresh: S) -> Result<Standing, Stop> {
        let hangs = self.best.finding.check.name == "hang";
        let confirmations = if hangs { 0 } else { 8 };
        self.subject = fresh;
        for _ in 0..confirmations {
            if !self.attempt(self.schedule().clone())? {
                return Ok(Standing::Nondeterministic);
            }
        }
        Ok(Standing::Minimal)
    }

    fn schedule(&self) -> &Schedule {
        &self.best.schedule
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

    /// Makes one insert of a long run before anything else, as every later attempt is the cheaper.
    fn fuse(&mut self) -> Result<(), Stop> {
        let mut index = 0;
        while index < self.schedule().steps.len() {
            let fused = fusion(self.schedule(), index, self.profile);
            index += usize::from(!fused.map_or(Ok(false), |fused| self.attempt(fused))?);
        }
        Ok(())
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
        // An edit waits for a read, which takes about as long as four steps in a batch.
        let weight = if self.profile.waits_for_updates() {
            4
        } else {
            1
        };
        self.spend(weight * candidate.steps.len())?;
        let run = Run::new(&candidate, self.profile, &mut *self.subject).map_err(|_| Stop)?;
        self.hangs_left -= usize::from(run.has_hung());
        let wanted = &self.best.finding;
        let found = run.findings.of(wanted.check);
        let Some(finding) = found
            .filter(|found| found.in_value >= wanted.in_value)
            .cloned()
        else {
            return Ok(false);
        };
        self.best = Case {
            schedule: candidate,
            history: run.history,
            finding,
        };
        Ok(true)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        if self.steps_left == 0 || self.hangs_left == 0 || self.watch.is_raised() {
            return Err(Stop);
        }
        self.steps_left = self.steps_left.saturating_sub(steps);
        Ok(())
    }
}
