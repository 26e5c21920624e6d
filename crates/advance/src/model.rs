//! The protocol as a [`Model`] for the checker.

use super::instance::Instance;
use super::layout::Layout;
use super::properties::{Canary, Requirement};
use super::reduce;
use super::rules::{Action, Step, Turn};
use super::state::{Reported, State};
use crdtkit_checker::{Model, Property};

/// What a check looks for.
#[derive(Clone, Debug)]
pub enum Goal {
    Claims(Vec<Requirement>),
    /// The six invariants as one, which is quicker to test, and Termination.
    All,
    Canary(Canary),
}

pub struct Protocol<L> {
    instance: Instance,
    goal: Goal,
    reduce: bool,
    layout: L,
}

impl<L: Layout> Protocol<L> {
    /// With `reduce`, states that differ only in dead fields count as one.
    pub fn new(instance: &Instance, goal: &Goal, reduce: bool) -> Self {
        Self {
            instance: instance.clone(),
            goal: goal.clone(),
            reduce,
            layout: L::default(),
        }
    }

    /// bench/checker gives this to its peer too.
    pub fn all_hold(&self, state: &L::Held) -> bool {
        let (instance, world) = (&self.instance, self.layout.world(state));
        Requirement::all_hold(instance, world, |p| self.layout.pusher(state, p))
    }

    fn holds(&self, claim: Requirement, state: &L::Held) -> bool {
        let pusher = |p| self.layout.pusher(state, p);
        claim.holds(&self.instance, self.layout.world(state), pusher)
    }

    fn reaches(&self, canary: Canary, before: &L::Held, step: Step, after: &L::Held) -> bool {
        let succeeded = |&p: &u8| self.layout.pusher(before, p).report == Some(Reported::Success);
        let successes = self.instance.pushers().filter(succeeded).count();
        let (before, after) = (
            self.turn(before, step.pusher),
            self.turn(after, step.pusher),
        );
        canary.reached(&before, step.action, &after, successes)
    }

    /// The transition function: each step that a pusher can take, and how it leaves things.
    fn turns<'a>(&self, before: Turn<'a>) -> impl Iterator<Item = (Action, Turn<'a>)> {
        before.actions().iter().map(move |&action| {
            let mut turn = before;
            turn.take(action);
            if self.reduce {
                reduce::forget(&mut turn);
            }
            (action, turn)
        })
    }

    fn turn(&self, state: &L::Held, p: u8) -> Turn<'_> {
        let (world, me) = (self.layout.world(state), self.layout.pusher(state, p));
        Turn::new(&self.instance, p, world, me)
    }
}

impl<L: Layout> Model for Protocol<L> {
    type State = L::Held;
    type Step = Step;

    fn initial(&self) -> L::Held {
        self.layout.hold(&State::initial(&self.instance))
    }

    fn steps(&self, state: &L::Held, mut next: impl FnMut(Step, L::Held)) {
        for pusher in self.instance.pushers() {
            let turns = || self.turns(self.turn(state, pusher));
            self.layout.steps(state, pusher, turns, |action, after| {
                next(Step { pusher, action }, after)
            });
        }
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let property = |&claim: &Requirement| {
            let holds = move |model: &Self, state: &L::Held| model.holds(claim, state);
            match claim {
                Requirement::Termination => Property::termination(claim.name(), holds),
                _ => Property::invariant(claim.name(), holds),
            }
        };
        match self.goal {
            Goal::Claims(ref claims) => claims.iter().map(property).collect(),
            Goal::All => vec![
                Property::invariant("All", Self::all_hold),
                property(&Requirement::Termination),
            ],
            Goal::Canary(canary) => vec![Property::step_canary(
                canary.name(),
                move |model: &Self, before, &step, after| {
                    model.reaches(canary, before, step, after)
                },
            )],
        }
    }

    fn rank(&self, state: &L::Held) -> u64 {
        self.layout.rank(state)
    }
}
