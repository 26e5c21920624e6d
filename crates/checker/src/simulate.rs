//! Seeded random walks.

use hashbrown::HashMap;
use rand::RngCore;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::model::successors;
use super::{Checker, Coverage, Finding, Model, Outcome, Property, Trace};

/// Walks between two reports of progress.
const BATCH: u64 = 1024;

impl<M: Model> Checker<'_, M> {
    /// Takes `samples` random walks of at most `steps` steps, and keeps the
    /// shortest trace seen for each property. A walk that meets one of its own
    /// states has found a cycle. The bounds and budgets of a search, and
    /// stopping at a violation, do not apply.
    ///
    /// # Panics
    ///
    /// As [`search`](Self::search) does.
    pub fn simulate(&self, seed: u64, samples: u64, steps: u32) -> Outcome<M::State, M::Step> {
        run(self, seed, samples, steps)
    }
}

fn run<M: Model>(
    checker: &Checker<'_, M>,
    seed: u64,
    samples: u64,
    steps: u32,
) -> Outcome<M::State, M::Step> {
    let walker = Walker {
        checker,
        properties: checker.model.properties(),
        seed,
        steps,
    };
    let mut outcome = Outcome {
        coverage: Coverage::Sampled,
        states: 0,
        transitions: 0,
        depth: 0,
        findings: Vec::new(),
    };
    let mut best: Vec<Option<Sighting>> = vec![None; walker.properties.len()];
    let pool = checker.pool();
    for first in (0..samples).step_by(BATCH as usize) {
        let batch = (first..samples.min(first.saturating_add(BATCH))).into_par_iter();
        let walks: Vec<Walk> = pool.install(|| batch.map(|sample| walker.walk(sample)).collect());
        for walk in walks {
            outcome.states += u64::from(walk.length) + 1;
            outcome.transitions += u64::from(walk.length);
            outcome.depth = outcome.depth.max(walk.length);
            for (best, seen) in best.iter_mut().zip(walk.sightings) {
                *best = best.take().into_iter().chain(seen).min();
            }
        }
        checker.report(outcome.states, outcome.depth);
        if checker.cancelled() {
            outcome.coverage = Coverage::Cancelled;
            break;
        }
    }
    outcome.findings = (walker.properties.iter().zip(best))
        .map(|(property, best)| Finding::new(property, best.map(|best| walker.replay(best))))
        .collect();
    outcome
}

/// A prefix of a walk that shows a property. Shorter, then earlier, is less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    length: u32,
    sample: u64,
    cycle_start: Option<u32>,
}

struct Walk {
    length: u32,
    /// The first for each property.
    sightings: Vec<Option<Sighting>>,
}

struct Walker<'a, M: Model> {
    checker: &'a Checker<'a, M>,
    properties: Vec<Property<M>>,
    seed: u64,
    steps: u32,
}

impl<M: Model> Walker<'_, M> {
    fn walk(&self, sample: u64) -> Walk {
        let model = self.checker.model;
        let mut sightings = vec![None; self.properties.len()];
        let mut note = |length, cycle_start, shown: &dyn Fn(&Property<M>) -> bool| {
            for (property, sighting) in self.properties.iter().zip(&mut sightings) {
                if sighting.is_none() && shown(property) {
                    *sighting = Some(Sighting {
                        length,
                        sample,
                        cycle_start,
                    });
                }
            }
        };
        let mut visited = (self.properties.iter().any(Property::is_termination)).then(HashMap::new);
        let mut rng = self.rng(sample);
        let (mut state, mut length) = (model.initial(), 0);
        loop {
            note(length, None, &|p| p.shown_by_state(model, &state));
            if let Some(earlier) = visited
                .as_mut()
                .and_then(|v| v.insert(state.clone(), length))
            {
                note(length, Some(earlier), &Property::is_termination);
                visited = None;
            }
            let Some((step, next)) = self.choose(&mut rng, &state) else {
                note(length, None, &|p| p.shown_by_end(model, &state));
                break;
            };
            if length == self.steps || self.checker.cancelled() {
                break;
            }
            length += 1;
            note(length, None, &|p| {
                p.shown_by_step(model, &state, &step, &next)
            });
            state = next;
        }
        Walk { length, sightings }
    }

    fn replay(&self, sighting: Sighting) -> Trace<M::State, M::Step> {
        let mut rng = self.rng(sighting.sample);
        let mut trace = Trace::new(self.checker.model.initial());
        for _ in 0..sighting.length {
            let step = self.choose(&mut rng, trace.last());
            trace.steps.push(step.expect("this walk was taken before"));
        }
        trace.cycle_start = sighting.cycle_start.map(|start| start as usize);
        trace
    }

    /// Each walk has its own generator, so threads can take them in any order.
    fn rng(&self, sample: u64) -> Pcg64 {
        let start = u128::from(self.seed) << 64 | u128::from(sample);
        Pcg64::new(start, sample.into())
    }

    fn choose(&self, rng: &mut Pcg64, state: &M::State) -> Option<(M::Step, M::State)> {
        let steps = successors(self.checker.model, state);
        // Not rand's range sampling, which changes between its releases.
        let nth = (u128::from(rng.next_u64()) * steps.len() as u128) >> 64;
        steps.into_iter().nth(nth as usize)
    }
}
