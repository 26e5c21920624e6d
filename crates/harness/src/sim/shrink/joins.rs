//! Ways to make a `join-deltas` step plainer, or to do without it.

use crate::schedule::{Schedule, Step};

/// For the step at `index`, if it joins deltas.
pub fn unjoinings(schedule: &Schedule, index: usize) -> Vec<Schedule> {
    let Step::JoinDeltas {
        replica,
        ref deltas,
        delta,
    } = schedule.steps[index]
    else {
        return Vec::new();
    };
    let with_parts = |deltas: Vec<u32>| {
        let mut candidate = schedule.clone();
        candidate.steps[index] = Step::JoinDeltas {
            replica,
            deltas,
            delta,
        };
        candidate
    };
    let is_made =
        |part: &u32| (schedule.steps[..index].iter()).any(|step| step.delta() == Some(*part));
    let mut candidates = vec![
        dissolved(schedule, delta, deltas),
        with_parts(deltas.iter().copied().filter(is_made).collect()),
    ];
    if let ([first, after @ ..], [before @ .., last]) = (&deltas[..], &deltas[..]) {
        candidates.extend([first, last].map(|&end| dissolved(schedule, delta, &[end])));
        candidates.extend([after, before].map(|rest| with_parts(rest.into())));
    }
    candidates
}

/// The schedule without the step that makes `joined`, and with `parts` wherever that is used.
fn dissolved(schedule: &Schedule, joined: u32, parts: &[u32]) -> Schedule {
    let mut steps = Vec::new();
    for mut step in schedule.steps.iter().cloned() {
        if let Step::DeliverDelta { replica, delta } = step
            && delta == joined
        {
            steps.extend(
                parts
                    .iter()
                    .map(|&delta| Step::DeliverDelta { replica, delta }),
            );
        } else if step.delta() != Some(joined) {
            if let Step::JoinDeltas { deltas, .. } = &mut step
                && let Some(place) = deltas.iter().position(|&delta| delta == joined)
            {
                deltas.splice(place..=place, parts.iter().copied());
            }
            steps.push(step);
        }
    }
    schedule.with_steps(steps)
}
