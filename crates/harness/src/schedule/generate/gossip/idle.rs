//! A few updates, and then rounds in which nothing new happens, to see whether a state grows.

use super::tidy;
use crate::history::Replica;
use crate::schedule::generate::builder::Input;
use crate::schedule::idling::MOST_ROUNDS;
use crate::schedule::{Fault, Idling, Schedule, Step, Workload};
use crate::spec::Feature;

/// Enough rounds to see a state that doubles.
pub fn short(input: Input) -> Option<Schedule> {
    build(input, 40)
}

pub fn long(input: Input) -> Option<Schedule> {
    build(input, MOST_ROUNDS)
}

fn build(input: Input, rounds: u32) -> Option<Schedule> {
    let (profile, workload) = (input.profile, input.workload);
    // With one element, every action meets what another has left.
    let small = Workload {
        replicas: workload.replicas.min(2),
        ops: workload.ops.min(8),
        rounds: 1,
        elements: 1,
        faults: workload.faults.clone(),
    };
    let mut schedule = tidy::build(Input {
        workload: &small,
        ..input
    })?;
    let on = |fault| workload.faults.contains(&fault);
    let (replica, peer, has_peer) = (Replica::at(0), Replica::at(1), small.replicas > 1);
    let repeats_delta = has_peer && profile.has_deltas() && on(Fault::Duplicate);
    if repeats_delta && let Step::Update { delta, .. } = &mut schedule.steps[small.ops] {
        *delta = Some(1);
    }
    let ways = [
        (Idling::Merge(peer), has_peer),
        (
            Idling::Restart,
            profile.has(Feature::Load) && on(Fault::Restart),
        ),
        (
            Idling::LiveMerge(peer),
            has_peer && profile.has(Feature::LiveMerge),
        ),
        (Idling::DeliverDelta(1), repeats_delta),
    ];
    let possible = ways.into_iter().filter(|&(_, is_possible)| is_possible);
    (schedule.steps).extend(possible.map(|(by, _)| Step::Idle {
        replica,
        by,
        rounds,
    }));
    Some(schedule)
}
