//! Every small schedule of one subject, on the model checker.
//!
//! A subject's state here is its saved text, so it must be able to load. What the search finds
//! is confirmed and shrunk by the ordinary simulator, and so is an ordinary trace.

mod alphabet;
mod gossip;
mod memo;

use std::sync::Arc;

use gossip::Gossip;

use crate::explore::{Checker, Coverage};
use crate::interrupt::Watch;
use crate::schedule::{Schedule, Step};
use crate::sim::{Case, Plan, Run, Standing, shrink};
use crate::spec::{Kind, Profile};
use crate::subject::{Factory, SubjectError};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub replicas: usize,
    pub updates: u8,
    /// Distinct elements and keys, amounts of a counter, or picks of a custom update.
    pub elements: usize,
    pub merges: u8,
    /// Whether one old snapshot at a time may be held back and delivered later.
    pub stale: bool,
}

impl Bounds {
    pub const MOST_REPLICAS: usize = 8;
}

pub struct Search<'a> {
    pub profile: &'a Profile,
    pub factory: &'a Factory,
    pub bounds: Bounds,
    /// Whether the subject is known to treat all names alike.
    pub symmetric: bool,
    pub jobs: usize,
    pub max_states: u64,
    pub max_memory: u64,
    pub progress: &'a (dyn Fn(u64) + Sync),
}

pub enum Conclusion {
    Holds {
        states: u64,
    },
    /// Nothing failed, but every state has one read.
    Constant,
    /// Nothing failed, but no update could reach another replica.
    Isolated,
    Fails(Case, Standing),
    /// The search saw a wrong read that the same steps do not give again.
    Unrepeatable(Schedule),
    CutShort {
        states: u64,
        why: Coverage,
    },
}

impl Search<'_> {
    pub fn run(&self) -> Result<Conclusion, SubjectError> {
        let watch = Watch::start();
        let has_names = !matches!(
            self.profile.kind,
            Kind::LwwRegister | Kind::Register | Kind::MvRegister
        );
        let mut conclusion = Conclusion::Holds { states: 0 };
        if has_names && self.bounds.elements > 1 {
            conclusion = self.pass(
                Bounds {
                    elements: 1,
                    ..self.bounds
                },
                None,
                watch,
            )?;
        }
        if !matches!(
            conclusion,
            Conclusion::Fails(..) | Conclusion::Unrepeatable(_) | Conclusion::CutShort { .. }
        ) {
            conclusion = self.pass(self.bounds, None, watch)?;
        }
        // More elements may give a shorter story. So may doing without a stale snapshot, whose
        // sending is a step in a story but not in the search.
        for stale in [false, true]
            .into_iter()
            .filter(|&stale| stale <= self.bounds.stale)
        {
            let Conclusion::Fails(case, Standing::Minimal) = &conclusion else {
                break;
            };
            let length = case.plan.schedule.steps.len();
            let depth = length.saturating_sub(1 + usize::from(stale)) as u32;
            match self.pass(
                Bounds {
                    stale,
                    ..self.bounds
                },
                Some(depth),
                watch,
            )? {
                Conclusion::Fails(shorter, standing)
                    if shorter.plan.schedule.steps.len() < length =>
                {
                    conclusion = Conclusion::Fails(shorter, standing);
                }
                _ => {}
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
        let model = Gossip::new(self.profile, (self.factory)(), bounds, self.symmetric);
        // The subject's states and transitions get half of the memory, and the search the rest.
        let memory = self.max_memory / 2;
        let is_full = || model.memo.bytes() > memory;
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
        let states = outcome.states;
        Ok(match (outcome.violations().next(), outcome.coverage) {
            _ if watch.is_raised() => Conclusion::CutShort {
                states,
                why: Coverage::Cancelled,
            },
            (Some((_, trace)), _) => self.confirm(
                model.schedule(trace.steps.iter().map(|(step, _)| step)),
                watch,
            )?,
            (None, Coverage::Exhaustive | Coverage::Bounded) => {
                if bounds.replicas < 2 || bounds.merges == 0 {
                    Conclusion::Isolated
                } else if model.memo.is_constant() {
                    Conclusion::Constant
                } else {
                    Conclusion::Holds { states }
                }
            }
            (None, Coverage::Cancelled) => Conclusion::CutShort {
                states,
                why: Coverage::OutOfMemory,
            },
            (None, why) => Conclusion::CutShort { states, why },
        })
    }

    /// The search loads a replica afresh for every step, so the fault may lie in the loading.
    fn confirm(&self, schedule: Schedule, watch: Watch) -> Result<Conclusion, SubjectError> {
        let with_restarts = schedule.steps.iter().flat_map(|step| {
            let restart = step
                .replicas()
                .next()
                .map(|replica| Step::Restart { replica });
            restart.into_iter().chain([step.clone()])
        });
        for candidate in [
            schedule.clone(),
            schedule.with_steps(with_restarts.collect()),
        ] {
            let plan = Arc::new(Plan::new(candidate, self.profile));
            let run = Run::new(&plan, &mut *(self.factory)())?;
            if let Some(&violation) = run.violations.first() {
                let (case, standing) = shrink(
                    Case {
                        plan,
                        run,
                        violation,
                    },
                    self.profile,
                    self.factory,
                    watch,
                );
                return Ok(Conclusion::Fails(case, standing));
            }
        }
        Ok(Conclusion::Unrepeatable(schedule))
    }
}
