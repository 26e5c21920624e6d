//! Every small schedule of one subject, on the model checker.
//!
//! A subject's state here is its saved text, so it must be able to load. What the search finds
//! is confirmed and shrunk like any other failure, and so is an ordinary trace.
//!
//! Timestamps range from 1 to the number of updates, which gives every order and every tie. Half of
//! the budget of memory is for the search, and half for the subject's states and reads. Three
//! reductions keep it small:
//!
//! - **Only replicas that have seen every update are judged**, and schedules that can no longer
//!   bring every update to one replica are dropped. A read depends only on the steps that lead into
//!   it, and those steps alone are a schedule within the bounds.
//! - **A step that changes nothing is judged, but not followed**: a merge with no news and no
//!   effect, or (without deltas) a remove that leaves the saved text of a set as it was.
//! - **Unused names stand for each other**: replicas, elements and keys. This holds only for the
//!   built-in types, which treat names alike (except that `LWWRegister` breaks ties by replica).
//!   Mutants and adapters get no symmetry.

mod alphabet;
mod gossip;
mod knowledge;
mod memo;
mod pasts;
pub mod report;
#[cfg(test)]
mod tests;

use alphabet::Alphabet;
use gossip::Gossip;
use memo::Memo;

use crdtkit_checker::{Checker, Coverage};
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::{always_declined, missed_leaves, no_judged_effect};
use crdtkit_harness::schedule::{Schedule, Step};
use crdtkit_harness::sim::{Case, Run, Standing, shrink};
use crdtkit_harness::spec::{Kind, Profile, listed};
use crdtkit_harness::subject::{Factory, SubjectError};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub replicas: usize,
    pub updates: u8,
    /// Distinct elements and keys, or amounts of a counter.
    pub elements: usize,
    /// Values of each pick of a custom type's or an app's update.
    pub picks: usize,
    pub merges: u8,
    /// How many of the merges may be of a delta.
    pub deltas: u8,
    /// At 0, a replica is loaded for each step. Otherwise replicas keep running but for so many restarts.
    pub restarts: u8,
    /// Whether one old snapshot at a time may be held back and delivered later.
    pub stale: bool,
}

impl Bounds {
    pub const MOST_REPLICAS: usize = 8;

    pub fn give_same_updates(self, other: Self, profile: &Profile) -> bool {
        Alphabet::new(profile, self).updates == Alphabet::new(profile, other).updates
    }
}

/// Ways to visit fewer states for the same verdict.
#[derive(Clone, Copy)]
pub struct Reductions {
    /// Sound for any subject, and off only to test that.
    pub pruning: bool,
    /// Sound only for a subject that is known to treat all names alike.
    pub symmetry: bool,
}

pub struct Search<'a> {
    pub profile: &'a Profile,
    pub factory: &'a Factory,
    pub bounds: Bounds,
    /// The bounds of a second search, with restarts, which runs if the first finds nothing.
    pub running: Option<Bounds>,
    pub reductions: Reductions,
    pub jobs: usize,
    pub max_states: u64,
    pub max_memory: u64,
    pub progress: &'a (dyn Fn(u64) + Sync),
}

pub enum Conclusion {
    Holds {
        states: u64,
    },
    /// Nothing failed, but some of an app was never reached.
    Untested {
        states: u64,
        doubt: String,
    },
    /// Nothing failed, but every state has one read.
    Constant,
    /// Nothing failed, but no update could reach another replica.
    Isolated,
    Fails(Box<Case>, Standing),
    /// The search saw a wrong read that the same steps do not give again.
    Unrepeatable(Schedule),
    CutShort {
        states: u64,
        why: Coverage,
    },
}

impl Conclusion {
    /// Whether the search came to its end, and nothing failed.
    fn holds(&self) -> bool {
        matches!(
            self,
            Self::Holds { .. } | Self::Constant | Self::Isolated | Self::Untested { .. }
        )
    }

    fn story_length(&self) -> Option<usize> {
        let Self::Fails(case, Standing::Minimal) = self else {
            return None;
        };
        Some(case.schedule.steps.len())
    }
}

impl Search<'_> {
    pub fn run(&self) -> Result<Conclusion, SubjectError> {
        let watch = Watch::start();
        let first = self.widening(self.bounds, watch)?;
        let (&Conclusion::Holds { states: earlier }, Some(running)) = (&first, self.running) else {
            return Ok(first);
        };
        let mut second = self.widening(running, watch)?;
        // The first search has made every update, though the second may be too small for that.
        if let Conclusion::Holds { states } | Conclusion::Untested { states, .. } = second {
            second = Conclusion::Holds {
                states: earlier + states,
            };
        }
        Ok(second)
    }

    /// Searches with one element first, since most faults need no more.
    fn widening(&self, bounds: Bounds, watch: Watch) -> Result<Conclusion, SubjectError> {
        let narrow = Bounds {
            elements: 1,
            picks: 1,
            ..bounds
        };
        let size = |bounds| Alphabet::new(self.profile, bounds).updates.len();
        let mut conclusion = self.pass(narrow, None, watch)?;
        if conclusion.holds() && size(narrow) < size(bounds) {
            conclusion = self.pass(bounds, None, watch)?;
        }
        // More elements may give a shorter story. So may doing without a stale snapshot, whose
        // sending is a step in a story but not in the search.
        for stale in [false, true]
            .into_iter()
            .filter(|&stale| stale <= bounds.stale)
        {
            let Some(length) = conclusion.story_length() else {
                break;
            };
            let depth = length.saturating_sub(1 + usize::from(stale)) as u32;
            let other = self.pass(Bounds { stale, ..bounds }, Some(depth), watch)?;
            if other.story_length().is_some_and(|shorter| shorter < length) {
                conclusion = other;
            }
        }
        Ok(conclusion)
    }

    fn pass(
        &self,
        bounds: Bounds,
        depth: Option<u32>,
        watch: Watch,
    ) -> Result<Conclusion, SubjectError> {
        // The subject's states and transitions get half of the memory, and the search the rest.
        let memory = self.max_memory / 2;
        let memo = Memo::new(self.profile, (self.factory)(), bounds, memory);
        let model = Gossip::new(self.profile, memo, bounds, self.reductions);
        let is_full = || model.memo.is_full();
        let mut checker = Checker::new(&model)
            .jobs(self.jobs)
            .max_states(self.max_states)
            .max_memory(memory)
            .stop_at_first_violation()
            .on_progress(|progress| (self.progress)(progress.states))
            .cancel_when(|| watch.is_raised() || is_full() || model.memo.error().is_some());
        if let Some(depth) = depth {
            checker = checker.max_depth(depth);
        }
        let outcome = checker.search();
        if let Some(error @ SubjectError::Unusable(_)) = model.memo.error() {
            return Err(error.clone());
        }
        let cut_short = |why| Conclusion::CutShort {
            states: outcome.states,
            why,
        };
        let untested = |doubt| Conclusion::Untested {
            states: outcome.states,
            doubt,
        };
        let name = &self.profile.name;
        Ok(if watch.is_raised() {
            cut_short(Coverage::Cancelled)
        } else if let Some((_, trace)) = outcome.violations().next() {
            self.confirm(
                model.schedule(trace.steps.iter().map(|(step, _)| step)),
                watch,
            )?
        } else if is_full() {
            cut_short(Coverage::OutOfMemory)
        } else if !matches!(outcome.coverage, Coverage::Exhaustive | Coverage::Bounded) {
            cut_short(outcome.coverage)
        } else if bounds.replicas < 2 || bounds.merges == 0 {
            Conclusion::Isolated
        } else if model.memo.is_constant() {
            Conclusion::Constant
        } else if let updates = self.always_declined(&model)
            && !updates.is_empty()
        {
            untested(format!(
                "{}, or else raise the bounds",
                always_declined(name, &updates)
            ))
        } else if self.profile.is_app()
            && self.profile.kind == Kind::Document
            && !model.memo.has_judged_effect()
        {
            untested(no_judged_effect(name))
        } else if let leaves = model.memo.missed_leaves()
            && !leaves.is_empty()
        {
            untested(format!(
                "{}, or raise the bounds",
                missed_leaves(name, &leaves)
            ))
        } else {
            Conclusion::Holds {
                states: outcome.states,
            }
        })
    }

    fn always_declined(&self, model: &Gossip) -> Vec<String> {
        let mut names = listed::due(self.profile);
        if names.is_empty() {
            return names;
        }
        let without_effect = listed::without_effect(self.profile);
        for (update, did_something) in model.memo.accepted() {
            let made = listed::name_of(&model.alphabet.updates[update as usize]);
            let made = made.filter(|name| did_something || without_effect.contains(name));
            names.retain(|name| Some(name) != made.as_ref());
        }
        names
    }

    /// The search loads a replica afresh for every step, so the fault may lie in the loading. It also
    /// saves after every step, which may change a replica that keeps running.
    fn confirm(&self, schedule: Schedule, watch: Watch) -> Result<Conclusion, SubjectError> {
        let with_restarts = schedule.steps.iter().flat_map(|step| {
            let restart = step
                .replicas()
                .next()
                .map(|replica| Step::Restart { replica, on: None });
            restart.into_iter().chain([step.clone()])
        });
        let numbered = schedule.steps.iter().zip(schedule.steps.len() as u32..);
        let with_saves = numbered.flat_map(|(step, snapshot)| {
            let save = step
                .replicas()
                .next()
                .map(|replica| Step::Send { replica, snapshot });
            [step.clone()].into_iter().chain(save)
        });
        for candidate in [
            schedule.clone(),
            schedule.with_steps(with_restarts.collect()),
            schedule.with_steps(with_saves.collect()),
        ] {
            let run = Run::new(&candidate, self.profile, &mut *(self.factory)())?;
            if let Some(finding) = run.findings.iter().next() {
                let (case, standing) = shrink(
                    run.case(&candidate, finding),
                    self.profile,
                    self.factory,
                    watch,
                );
                return Ok(Conclusion::Fails(case.into(), standing));
            }
        }
        Ok(Conclusion::Unrepeatable(schedule))
    }
}
