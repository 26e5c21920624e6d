//! What a check found, and how much of the model it covered.

use super::{Model, Property, PropertyKind};

/// The result of a search or a simulation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome<State, Step> {
    /// How much of the model was visited.
    pub coverage: Coverage,
    /// Distinct states for a search. A simulation counts every visit.
    pub states: u64,
    /// Steps taken, including those into a known state.
    pub transitions: u64,
    /// The steps to the furthest state visited.
    pub depth: u32,
    /// One for each property, in the model's order.
    pub findings: Vec<Finding<State, Step>>,
}

/// How much of a model was visited, and why no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// Every reachable state.
    Exhaustive,
    /// Every state within the depth bound.
    Bounded,
    /// The states on some random walks.
    Sampled,
    /// Every state up to the level at which a violation showed.
    StoppedAtViolation,
    /// The budget of states ran out.
    OutOfStates,
    /// The budget of memory ran out.
    OutOfMemory,
    /// Cancelled from outside. Only here do the counts vary between runs.
    Cancelled,
}

impl Coverage {
    #[doc(hidden)]
    pub fn spent_budget(self) -> Option<&'static str> {
        match self {
            Self::OutOfStates => Some("states"),
            Self::OutOfMemory => Some("memory"),
            Self::Exhaustive
            | Self::Bounded
            | Self::Sampled
            | Self::StoppedAtViolation
            | Self::Cancelled => None,
        }
    }
}

/// An [`Outcome`] in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every property holds on the whole state space.
    Proved,
    /// A bounded or sampled check found no violation and reached every
    /// canary. That is not a proof.
    Unrefuted,
    /// There is a counterexample.
    Violated,
    /// Nothing is violated, but a canary is unreachable.
    Vacuous,
    /// The check was cut short, or a partial one missed a canary.
    Inconclusive,
}

/// What was found for one property.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<State, Step> {
    /// The property's name.
    pub name: String,
    /// What the property asks for.
    pub kind: PropertyKind,
    /// The way to a canary, or a counterexample to any other property.
    pub trace: Option<Trace<State, Step>>,
}

/// A run of the model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace<State, Step> {
    /// Where the run starts.
    pub initial: State,
    /// Each step with the state after it.
    pub steps: Vec<(Step, State)>,
    /// For a lasso: the steps from this index on can be repeated for ever.
    pub cycle_start: Option<usize>,
}

impl<State, Step> Outcome<State, Step> {
    /// Sums up the findings in the light of the coverage.
    pub fn verdict(&self) -> Verdict {
        let missed_canary = (self.findings.iter())
            .any(|finding| finding.kind == PropertyKind::Canary && finding.trace.is_none());
        match self.coverage {
            _ if self.violations().next().is_some() => Verdict::Violated,
            Coverage::Exhaustive if missed_canary => Verdict::Vacuous,
            Coverage::Exhaustive => Verdict::Proved,
            Coverage::Bounded | Coverage::Sampled if !missed_canary => Verdict::Unrefuted,
            _ => Verdict::Inconclusive,
        }
    }

    /// The name and counterexample of each violated property.
    pub fn violations(&self) -> impl Iterator<Item = (&str, &Trace<State, Step>)> {
        (self.findings.iter())
            .filter(|finding| finding.kind != PropertyKind::Canary)
            .filter_map(|finding| Some((finding.name.as_str(), finding.trace.as_ref()?)))
    }

    /// The trace found for the property of this name, if any.
    pub fn trace(&self, name: &str) -> Option<&Trace<State, Step>> {
        let finding = self.findings.iter().find(|finding| finding.name == name)?;
        finding.trace.as_ref()
    }
}

impl<State, Step> Finding<State, Step> {
    pub(super) fn new<M: Model>(property: &Property<M>, trace: Option<Trace<State, Step>>) -> Self {
        Self {
            name: property.name.clone(),
            kind: property.kind(),
            trace,
        }
    }
}

impl<State, Step> Trace<State, Step> {
    pub(super) fn new(initial: State) -> Self {
        Self {
            initial,
            steps: Vec::new(),
            cycle_start: None,
        }
    }

    /// The state in which the run ends.
    pub fn last(&self) -> &State {
        self.steps.last().map_or(&self.initial, |(_, state)| state)
    }
}
