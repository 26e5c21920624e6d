//! What a user describes: a transition system and its properties.

use std::fmt;

/// A transition system.
///
/// Every method must give equal answers, in the same order, for equal states:
/// the checker keeps no edges, and asks again when it needs a trace.
pub trait Model: Sync + Sized {
    /// Stored as is, once for each distinct value, so keep it small. `Eq`
    /// alone tells states apart; of two equal ones the first found is kept.
    type State: Clone + Eq + std::hash::Hash + Send + Sync;

    /// Labels a transition in a trace.
    type Step;

    /// The state in which every run starts.
    fn initial(&self) -> Self::State;

    /// Calls `next` with each step that `state` allows and the state it leads
    /// to. Among equally short traces, steps listed earlier win.
    fn steps(&self, state: &Self::State, next: impl FnMut(Self::Step, Self::State));

    /// What to check.
    fn properties(&self) -> Vec<Property<Self>>;

    /// The bytes that `state` owns on the heap, for the memory budget.
    fn heap_bytes(&self, _state: &Self::State) -> usize {
        0
    }

    /// A number that every step is expected to raise, to check termination
    /// faster. It is verified, not trusted: if every step does raise it there
    /// is no cycle, and otherwise the checker searches for one.
    fn rank(&self, _state: &Self::State) -> u64 {
        0
    }
}

/// What a [`Property`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PropertyKind {
    /// Something holds in every reachable state.
    Invariant,
    /// Some state or step is reachable, so the model is not vacuous.
    Canary,
    /// Every run ends, and ends properly.
    Termination,
}

type StateTest<M> = Box<dyn Fn(&M, &<M as Model>::State) -> bool + Send + Sync>;
type StepTest<M> = Box<
    dyn Fn(&M, &<M as Model>::State, &<M as Model>::Step, &<M as Model>::State) -> bool
        + Send
        + Sync,
>;

enum Test<M: Model> {
    Invariant(StateTest<M>),
    StateCanary(StateTest<M>),
    StepCanary(StepTest<M>),
    ProperEnd(StateTest<M>),
}

/// A named claim about a [`Model`].
pub struct Property<M: Model> {
    pub(super) name: String,
    test: Test<M>,
}

impl<M: Model> Property<M> {
    /// `holds` must be true of every reachable state.
    pub fn invariant(
        name: impl Into<String>,
        holds: impl Fn(&M, &M::State) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Test::Invariant(Box::new(holds)))
    }

    /// `reached` must be true of some reachable state.
    pub fn canary(
        name: impl Into<String>,
        reached: impl Fn(&M, &M::State) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Test::StateCanary(Box::new(reached)))
    }

    /// `reached` must be true of some step, given between the states before
    /// and after it. A step into a known state counts too.
    pub fn step_canary(
        name: impl Into<String>,
        reached: impl Fn(&M, &M::State, &M::Step, &M::State) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Test::StepCanary(Box::new(reached)))
    }

    /// There must be no cycle, and `proper_end` must be true of every state
    /// that allows no step. No fairness is assumed: a step that leads back to
    /// its own state is a cycle.
    pub fn termination(
        name: impl Into<String>,
        proper_end: impl Fn(&M, &M::State) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Test::ProperEnd(Box::new(proper_end)))
    }

    fn new(name: impl Into<String>, test: Test<M>) -> Self {
        let name = name.into();
        Self { name, test }
    }

    pub(super) fn kind(&self) -> PropertyKind {
        match self.test {
            Test::Invariant(_) => PropertyKind::Invariant,
            Test::StateCanary(_) | Test::StepCanary(_) => PropertyKind::Canary,
            Test::ProperEnd(_) => PropertyKind::Termination,
        }
    }

    pub(super) fn is_termination(&self) -> bool {
        self.kind() == PropertyKind::Termination
    }

    pub(super) fn is_about_steps(&self) -> bool {
        matches!(self.test, Test::StepCanary(_))
    }

    /// Whether a trace to `state` is this property's counterexample or witness.
    pub(super) fn shown_by_state(&self, model: &M, state: &M::State) -> bool {
        match &self.test {
            Test::Invariant(holds) => !holds(model, state),
            Test::StateCanary(reached) => reached(model, state),
            _ => false,
        }
    }

    /// The same for a trace that ends in `step`.
    pub(super) fn shown_by_step(
        &self,
        model: &M,
        from: &M::State,
        step: &M::Step,
        to: &M::State,
    ) -> bool {
        matches!(&self.test, Test::StepCanary(reached) if reached(model, from, step, to))
    }

    /// The same for a trace to a `state` that allows no step.
    pub(super) fn shown_by_end(&self, model: &M, state: &M::State) -> bool {
        matches!(&self.test, Test::ProperEnd(proper) if !proper(model, state))
    }
}

impl<M: Model> fmt::Debug for Property<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind(), self.name)
    }
}

/// The steps that `state` allows, for the paths where speed does not matter.
pub(super) fn successors<M: Model>(model: &M, state: &M::State) -> Vec<(M::Step, M::State)> {
    let mut all = Vec::new();
    model.steps(state, |step, next| all.push((step, next)));
    all
}
