//! The model checker, on toy models whose answers are known.

use std::collections::{HashMap, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crdtkit::explore::{Checker, Coverage, Model, Property, Trace, Verdict};
use proptest::prelude::*;

/// Two-phase commit as in Gray and Lamport's "Consensus on Transaction Commit".
struct TwoPhase {
    managers: usize,
    /// The bug: commit once any manager has prepared.
    hasty: bool,
}

/// Sets of resource managers are bit masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Commit {
    prepared: u8,
    committed: u8,
    aborted: u8,
    sent_prepared: u8,
    heard_prepared: u8,
    decision: Option<bool>,
}

impl Model for TwoPhase {
    type State = Commit;
    type Step = (&'static str, usize);

    fn initial(&self) -> Commit {
        Commit::default()
    }

    fn steps(&self, s: &Commit, mut next: impl FnMut(Self::Step, Commit)) {
        let mut step = |enabled: bool, name, rm, change: &dyn Fn(&mut Commit)| {
            if enabled {
                let mut after = *s;
                change(&mut after);
                next((name, rm), after);
            }
        };
        let undecided = s.decision.is_none();
        let needed = if self.hasty { 1 } else { self.managers };
        let ready = s.heard_prepared.count_ones() as usize >= needed;
        step(undecided && ready, "commit", 0, &|s| {
            s.decision = Some(true)
        });
        step(undecided, "abort", 0, &|s| s.decision = Some(false));
        for rm in 0..self.managers {
            let bit = 1 << rm;
            let working = (s.prepared | s.committed | s.aborted) & bit == 0;
            let sent = s.sent_prepared & bit != 0;
            step(undecided && sent, "hear", rm, &|s| s.heard_prepared |= bit);
            step(working, "prepare", rm, &|s| {
                s.prepared |= bit;
                s.sent_prepared |= bit;
            });
            step(working, "give up", rm, &|s| s.aborted |= bit);
            step(!undecided, "obey", rm, &|s| {
                let commit = if s.decision == Some(true) { bit } else { 0 };
                s.prepared &= !bit;
                s.committed = s.committed & !bit | commit;
                s.aborted = s.aborted & !bit | (bit ^ commit);
            });
        }
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::invariant("agree", |_, s: &Commit| s.committed == 0 || s.aborted == 0),
            Property::canary("commits", |_, s: &Commit| s.committed != 0),
        ]
    }
}

fn two_phase(managers: usize, hasty: bool) -> TwoPhase {
    TwoPhase { managers, hasty }
}

/// A graph given by its edges, starting at node 0.
#[derive(Clone, Debug, Default)]
struct Graph {
    edges: Vec<(u8, u8)>,
    bad: Vec<u8>,
    improper: Vec<u8>,
    /// Offer the node's number as its rank, whether or not that is true.
    ranked: bool,
    watched_edge: Option<usize>,
}

/// All nodes hash alike, and `via` is not part of a node's identity.
#[derive(Clone, Copy, Debug, Eq)]
struct Node {
    id: u8,
    via: Option<usize>,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Model for Graph {
    type State = Node;
    type Step = usize;

    fn initial(&self) -> Node {
        Node { id: 0, via: None }
    }

    fn steps(&self, node: &Node, mut next: impl FnMut(usize, Node)) {
        for (edge, &(from, id)) in self.edges.iter().enumerate() {
            if from == node.id {
                let via = Some(edge);
                next(edge, Node { id, via });
            }
        }
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let mut all = vec![
            Property::invariant("good", |g: &Self, node| !g.bad.contains(&node.id)),
            Property::termination("ends", |g: &Self, node| !g.improper.contains(&node.id)),
        ];
        let canary = |edge| Property::step_canary("edge", move |_, _, &step, _| step == edge);
        all.extend(self.watched_edge.map(canary));
        all
    }

    fn rank(&self, node: &Node) -> u64 {
        if self.ranked { node.id.into() } else { 0 }
    }

    fn heap_bytes(&self, _: &Node) -> usize {
        1000
    }
}

impl Graph {
    fn new(edges: &[(u8, u8)]) -> Self {
        Self {
            edges: edges.to_vec(),
            ..Self::default()
        }
    }

    /// A textbook search: each node that `start` reaches, with the edges to it.
    fn paths(&self, start: u8) -> Vec<(u8, Vec<usize>)> {
        let mut paths = HashMap::from([(start, vec![])]);
        let (mut queue, mut order) = (VecDeque::from([start]), vec![]);
        while let Some(node) = queue.pop_front() {
            let path = paths[&node].clone();
            for (edge, &(from, to)) in self.edges.iter().enumerate() {
                if from == node && !paths.contains_key(&to) {
                    paths.insert(to, [&path[..], &[edge]].concat());
                    queue.push_back(to);
                }
            }
            order.push((node, path));
        }
        order
    }

    fn loop_length(&self, node: u8) -> Option<usize> {
        let closes = |(last, _): &(u8, _)| self.edges.contains(&(*last, node));
        let (_, path) = self.paths(node).into_iter().find(closes)?;
        Some(path.len() + 1)
    }
}

fn labels<S, T: Copy>(trace: &Trace<S, T>) -> Vec<T> {
    trace.steps.iter().map(|(step, _)| *step).collect()
}

#[test]
fn two_phase_commit_has_its_known_counts() {
    for (managers, states) in [(3, 288), (5, 8_832), (7, 296_448)] {
        let outcome = Checker::new(&two_phase(managers, false)).search();
        assert_eq!(outcome.states, states);
        assert_eq!(outcome.depth as usize, 3 * managers + 1);
        assert_eq!(outcome.verdict(), Verdict::Proved);
    }
}

#[test]
fn a_hasty_commit_has_a_shortest_counterexample() {
    let model = two_phase(3, true);
    let all = Checker::new(&model).search();
    let steps = [
        ("prepare", 0),
        ("hear", 0),
        ("commit", 0),
        ("obey", 0),
        ("give up", 1),
    ];
    assert_eq!(labels(all.trace("agree").unwrap()), steps);

    let first = Checker::new(&model).stop_at_first_violation().search();
    assert_eq!(first.coverage, Coverage::StoppedAtViolation);
    assert_eq!(first.trace("agree"), all.trace("agree"));
    assert_eq!(
        first.states,
        Checker::new(&model).max_depth(5).search().states
    );
    assert!(first.states < all.states);
}

#[test]
fn no_result_depends_on_the_number_of_jobs() {
    // Large enough for levels of several batches.
    let model = two_phase(7, true);
    let outcomes = |jobs| {
        let checker = || Checker::new(&model).jobs(jobs);
        [
            checker().max_depth(10).search(),
            checker().stop_at_first_violation().search(),
            checker().max_states(100_000).search(),
            checker().max_memory(1 << 20).search(),
            checker().simulate(7, 2_000, 20),
        ]
    };
    assert_eq!(outcomes(1), outcomes(5));
}

#[test]
fn a_partial_check_is_never_a_proof() {
    let model = two_phase(3, false);
    let bounded = |depth| Checker::new(&model).max_depth(depth).search().verdict();
    assert_eq!(bounded(7), Verdict::Inconclusive, "no commit in 7 steps");
    assert_eq!(bounded(8), Verdict::Unrefuted);
    assert_eq!(bounded(11), Verdict::Proved, "the states ran out first");
    let sampled = Checker::new(&model).simulate(0, 5_000, 20);
    assert_eq!(sampled.verdict(), Verdict::Unrefuted);
}

#[test]
fn budgets_end_in_inconclusive() {
    let model = two_phase(3, false);
    let within = |states| Checker::new(&model).max_states(states).search();
    assert_eq!(within(288).verdict(), Verdict::Proved);
    for states in [0, 1, 287] {
        let outcome = within(states);
        assert_eq!(
            (outcome.coverage, outcome.states),
            (Coverage::OutOfStates, states)
        );
        assert_eq!(outcome.verdict(), Verdict::Inconclusive);
    }

    let line = Graph::new(&[(0, 1), (1, 2), (2, 3)]);
    let outcome = Checker::new(&line).max_memory(2_500).search();
    assert_eq!(
        (outcome.coverage, outcome.states),
        (Coverage::OutOfMemory, 2)
    );
}

#[test]
fn a_cycle_search_that_does_not_fit_proves_nothing() {
    let ring = Graph::new(&[(0, 1), (1, 0)]);
    let within = |bytes| Checker::new(&ring).max_memory(bytes).search();
    let just_the_states = (2_000..).map(within).find(|o| o.states == 2).unwrap();
    assert_eq!(just_the_states.verdict(), Verdict::Inconclusive);
    assert_eq!(within(10_000).verdict(), Verdict::Violated);
}

#[test]
fn progress_is_reported_and_a_check_can_be_cancelled() {
    let model = two_phase(5, false);
    let (cancel, depths) = (AtomicBool::new(false), Mutex::new(vec![]));
    let checker = Checker::new(&model)
        .cancel_when(|| cancel.load(Ordering::Relaxed))
        .on_progress(|progress| {
            depths.lock().unwrap().push(progress.depth);
            cancel.fetch_or(progress.depth == 3, Ordering::Relaxed);
        });
    let outcome = checker.search();
    assert_eq!(outcome.coverage, Coverage::Cancelled);
    assert_eq!(outcome.verdict(), Verdict::Inconclusive);
    assert_eq!(*depths.lock().unwrap(), [1, 2, 3]);
    assert_eq!(
        checker.simulate(0, u64::MAX, 9).coverage,
        Coverage::Cancelled
    );
}

#[test]
fn a_step_canary_sees_steps_into_known_states() {
    let mut graph = Graph::new(&[(0, 1), (0, 2), (1, 2), (3, 0)]);
    graph.watched_edge = Some(2);
    let outcome = Checker::new(&graph).search();
    assert_eq!(labels(outcome.trace("edge").unwrap()), [0, 2]);
    assert_eq!(outcome.verdict(), Verdict::Proved);

    graph.watched_edge = Some(3);
    assert_eq!(Checker::new(&graph).search().verdict(), Verdict::Vacuous);
}

#[test]
fn the_depth_bound_is_not_mistaken_for_an_end() {
    let mut line = Graph::new(&[(0, 1), (1, 2)]);
    line.improper = vec![1, 2];
    for (depth, verdict) in [(1, Verdict::Unrefuted), (2, Verdict::Violated)] {
        assert_eq!(
            Checker::new(&line).max_depth(depth).search().verdict(),
            verdict
        );
        assert_eq!(Checker::new(&line).simulate(0, 1, depth).verdict(), verdict);
    }
}

#[test]
fn simulation_finds_violations_and_lassos_and_follows_its_seed() {
    let model = two_phase(3, true);
    let run = |seed| Checker::new(&model).simulate(seed, 300, 30);
    let outcome = run(1);
    let last = outcome.trace("agree").unwrap().last();
    assert!(last.committed != 0 && last.aborted != 0);
    assert_eq!(outcome, run(1));
    assert_ne!(outcome, run(2));

    let lasso = Graph::new(&[(0, 1), (1, 2), (2, 1)]);
    let outcome = Checker::new(&lasso).simulate(0, 1, 10);
    let trace = outcome.trace("ends").unwrap();
    assert_eq!((labels(trace), trace.cycle_start), (vec![0, 1, 2], Some(1)));
}

proptest! {
    #[test]
    fn random_graphs_agree_with_a_textbook_search(
        edges in prop::collection::vec((0..10u8, 0..10u8), 0..24),
        bad in prop::collection::vec(0..10u8, 0..3),
        improper in prop::collection::vec(0..10u8, 0..3),
        ranked: bool,
    ) {
        let graph = Graph { edges, bad, improper, ranked, watched_edge: None };
        let outcome = Checker::new(&graph).jobs(2).search();
        let paths = graph.paths(0);
        prop_assert_eq!(outcome.states, paths.len() as u64);

        let first = |test: &dyn Fn(u8) -> bool| paths.iter().find(|(node, _)| test(*node));
        let to_bad = first(&|node| graph.bad.contains(&node)).map(|(_, path)| path.clone());
        prop_assert_eq!(outcome.trace("good").map(labels), to_bad);
        for (edge, node) in outcome.trace("good").iter().flat_map(|trace| &trace.steps) {
            prop_assert_eq!(node.via, Some(*edge));
        }

        let is_final = |node| graph.edges.iter().all(|&(from, _)| from != node);
        let trace = outcome.trace("ends");
        if let Some((_, path)) = first(&|node| is_final(node) && graph.improper.contains(&node)) {
            prop_assert_eq!(trace.map(labels), Some(path.clone()));
        } else if let Some((node, stem)) = first(&|node| graph.loop_length(node).is_some()) {
            let trace = trace.unwrap();
            prop_assert_eq!(trace.cycle_start, Some(stem.len()));
            prop_assert_eq!(Some(trace.steps.len() - stem.len()), graph.loop_length(*node));
            prop_assert_eq!(trace.last().id, *node);
        } else {
            prop_assert!(trace.is_none());
        }
    }
}
