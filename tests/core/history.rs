//! Random histories of three replicas that update, merge and swap deltas.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::lattice::{Lattice, Update};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Update(Update),
    /// Merges any earlier state of any replica.
    MergeState(Index),
    /// Merges any earlier delta, which may leave a gap.
    MergeDelta(Index),
}

/// Steps, each with the replica that takes it.
pub fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let step = prop_oneof![
        3 => (0..5u8, 0..4u8).prop_map(|(kind, item)| Step::Update(Update { kind, item })),
        1 => any::<Index>().prop_map(Step::MergeState),
        2 => any::<Index>().prop_map(Step::MergeDelta),
    ];
    prop::collection::vec((0..3usize, step), 0..40)
}

/// Runs `test` on the same cases every time, and shrinks a failure.
pub fn check<S: Strategy>(cases: S, test: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = runner.run(&cases, |case| {
        test(case);
        Ok(())
    });
    outcome.unwrap();
}

pub struct History<S> {
    pub replicas: [S; 3],
    /// The empty state, then the acting replica's state after each step.
    pub states: Vec<S>,
    /// The empty state, then the delta of each update.
    pub deltas: Vec<S>,
}

impl<S: Lattice> History<S> {
    pub fn play(steps: &[(usize, Step)]) -> Self {
        let mut history = Self {
            replicas: Default::default(),
            states: vec![S::default()],
            deltas: vec![S::default()],
        };
        for (serial, &(at, step)) in (0..).zip(steps) {
            let replica = &mut history.replicas[at];
            match step {
                Step::Update(update) => {
                    let delta = replica.update(at as u64, serial, update);
                    history.deltas.push(delta);
                }
                Step::MergeState(pick) => replica.join_in_place(pick.get(&history.states)),
                Step::MergeDelta(pick) => replica.join_in_place(pick.get(&history.deltas)),
            }
            history.states.push(replica.clone());
        }
        history
    }

    /// Every state and delta that occurred.
    pub fn all(&self) -> Vec<&S> {
        self.states.iter().chain(&self.deltas).collect()
    }
}
