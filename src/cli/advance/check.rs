//! Runs the checker on an instance, and puts into words how much it covered.

use crdtkit::explore::{Checker, Coverage, Progress, Trace};
use crdtkit_advance::instance::Instance;
use crdtkit_advance::layout::{Layout, Packed, Plain};
use crdtkit_advance::model::{Goal, Protocol};
use crdtkit_advance::properties::Requirement;
use crdtkit_advance::rules::Step;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::Status;
use crdtkit_harness::report::words::{counted, grouped};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Exhaustive,
    Bounded { depth: u32 },
    Sampled { seed: u64, samples: u64, steps: u32 },
}

/// All that can change a result.
#[derive(Clone, Copy)]
pub struct Settings {
    pub mode: Mode,
    pub reduce: bool,
    pub max_states: Option<u64>,
    pub max_memory: u64,
    /// Says how to get further than a search whose budget ran out.
    pub advice: fn(Coverage) -> &'static str,
}

impl Settings {
    pub fn header(&self) -> Vec<String> {
        let mode = match self.mode {
            Mode::Exhaustive => "exhaustive search".into(),
            Mode::Bounded { depth } => format!("search bounded at depth {depth}"),
            Mode::Sampled {
                seed,
                samples,
                steps,
            } => format!(
                "simulation, {} of at most {}, seed {seed}",
                counted(samples, "random walk"),
                counted(steps.into(), "step")
            ),
        };
        let reduction = match self.reduce {
            true => "fields that nothing reads again are forgotten",
            false => "none",
        };
        vec![format!("mode: {mode}"), format!("reduction: {reduction}")]
    }
}

pub struct Runner<'a> {
    pub settings: Settings,
    pub jobs: usize,
    pub interrupt: Watch,
    /// The command that checks the row of this name again.
    pub rerun: &'a (dyn Fn(&str) -> String + Sync),
    /// Told the name of the case in hand and how far it has come.
    pub progress: &'a (dyn Fn(&str, Progress) + Sync),
}

/// An outcome, free of the layout that its states had.
pub struct Checked {
    pub settings: Settings,
    pub coverage: Coverage,
    pub states: u64,
    depth: u32,
    /// For each property of the goal.
    pub paths: Vec<Option<Path>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Path {
    pub steps: Vec<Step>,
    pub cycle_start: Option<usize>,
}

impl Runner<'_> {
    /// Checks every claim, in the order of [`Requirement::all`]. They are told apart, in a second
    /// pass, only if one of them fails.
    pub fn check_all(&self, name: &str, instance: &Instance) -> Checked {
        let mut checked = self.check(name, instance, &Goal::All, true);
        if checked.paths.iter().any(Option::is_some) {
            return self.check(name, instance, &Goal::Claims(Requirement::all()), false);
        }
        checked.paths.resize_with(Requirement::all().len(), || None);
        checked
    }

    pub fn check(&self, name: &str, instance: &Instance, goal: &Goal, stop_early: bool) -> Checked {
        match self.settings.mode {
            Mode::Sampled { .. } => self.check_as::<Plain>(name, instance, goal, stop_early),
            _ => self.check_as::<Packed>(name, instance, goal, stop_early),
        }
    }

    fn check_as<L: Layout>(
        &self,
        name: &str,
        instance: &Instance,
        goal: &Goal,
        stop_early: bool,
    ) -> Checked {
        let settings = self.settings;
        let model = Protocol::<L>::new(instance, goal, settings.reduce);
        let mut checker = Checker::new(&model)
            .jobs(self.jobs)
            .max_states(settings.max_states.unwrap_or(u64::MAX))
            .max_memory(settings.max_memory)
            .cancel_when(|| self.interrupt.is_raised())
            .on_progress(|progress| (self.progress)(name, progress));
        if stop_early {
            checker = checker.stop_at_first_violation();
        }
        let outcome = match settings.mode {
            Mode::Exhaustive => checker.search(),
            Mode::Bounded { depth } => checker.max_depth(depth).search(),
            Mode::Sampled {
                seed,
                samples,
                steps,
            } => checker.simulate(seed, samples, steps),
        };
        let path = |trace: Trace<_, Step>| Path {
            steps: trace.steps.into_iter().map(|(step, _)| step).collect(),
            cycle_start: trace.cycle_start,
        };
        Checked {
            settings,
            coverage: outcome.coverage,
            states: outcome.states,
            depth: outcome.depth,
            paths: (outcome
                .findings
                .into_iter()
                .map(|found| found.trace.map(path)))
            .collect(),
        }
    }
}

impl Checked {
    pub fn is_exhaustive(&self) -> bool {
        self.coverage == Coverage::Exhaustive
    }

    /// Whether a path found is known to be a shortest one.
    pub fn finds_shortest(&self) -> bool {
        !matches!(self.settings.mode, Mode::Sampled { .. })
    }

    pub fn size(&self) -> String {
        let Self { states, depth, .. } = *self;
        match self.settings.mode {
            Mode::Sampled { .. } => format!("{} visited", counted(states, "state")),
            _ => format!("{}, depth {depth}", counted(states, "distinct state")),
        }
    }

    /// What it means that no counterexample was found.
    pub fn no_violation(&self) -> (Status, String) {
        let partial = |scope| (Status::Pass, format!("no violation {scope} (not a proof)"));
        match self.coverage {
            Coverage::Exhaustive => (Status::Pass, "holds".into()),
            Coverage::Bounded => partial("within the bound"),
            Coverage::Sampled => partial("in the sample"),
            _ => (Status::Inconclusive, "inconclusive".into()),
        }
    }

    /// Why the check was cut short, and what to do about it.
    pub fn doubt(&self) -> Option<String> {
        let budget = match self.coverage.spent_budget() {
            None => return (self.coverage == Coverage::Cancelled).then(|| "interrupted".into()),
            Some(_) if self.coverage == Coverage::OutOfStates => counted(self.states, "state"),
            Some(_) => format!("{} MiB", grouped(self.settings.max_memory >> 20)),
        };
        let advice = (self.settings.advice)(self.coverage);
        Some(format!(
            "the budget of {budget} ran out; {advice}, or bound or sample the search"
        ))
    }
}

impl Path {
    /// Such as "in 5 steps".
    pub fn length(&self) -> String {
        let steps = |count: usize| counted(count as u64, "step");
        match self.cycle_start {
            None => format!("in {}", steps(self.steps.len())),
            Some(stem) => format!(
                "by a cycle of {} after {}",
                steps(self.steps.len() - stem),
                steps(stem)
            ),
        }
    }
}
