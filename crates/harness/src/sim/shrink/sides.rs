//! Ways to make the sides of a schedule plainer.

use crate::history::{Replica, Side};
use crate::schedule::{Schedule, Step};

/// Fewer changes of side come first. Then a fault that one side has alone is told on that side.
pub fn complexity(schedule: &Schedule) -> (bool, usize, bool, usize) {
    let sides = schedule.first_sides().0;
    let old = sides.values().filter(|&&side| side.index() == 1).count();
    let steps = schedule.steps.iter().flat_map(Step::first_round);
    let changes = steps.filter_map(Step::side).count();
    (
        !sides.is_empty(),
        changes,
        0 < old && old < sides.len(),
        old,
    )
}

pub fn simplifications(schedule: &Schedule) -> Vec<Schedule> {
    if schedule.sides.is_empty() {
        return Vec::new();
    }
    let pair = schedule.sides.pair();
    let mut candidates = Vec::from(pair.map(|side| confined(schedule, side, |_| true)));
    for replica in schedule.replicas() {
        candidates.extend(pair.map(|side| confined(schedule, side, |it| it == replica)));
    }
    for (index, step) in schedule.steps.iter().enumerate() {
        let &Step::Restart {
            replica,
            on: Some(side),
        } = step
        else {
            continue;
        };
        // The replica stays where it was, or has been on that side from the start.
        let mut stays = schedule.clone();
        stays.steps[index] = Step::Restart { replica, on: None };
        let mut early = stays.clone();
        early.sides.0.insert(replica, side);
        candidates.extend([stays, early]);
    }
    candidates.push(schedule.clone());
    candidates.extend(in_one_process(schedule));
    let kept = candidates.into_iter().map(Schedule::with_sides_kept);
    kept.collect()
}

/// The same steps, if they are now split between two processes of one adapter.
pub fn in_one_process(schedule: &Schedule) -> Option<Schedule> {
    (schedule.sides.are_processes()).then(|| schedule.without_sides())
}

/// The chosen replicas are on one side throughout.
fn confined(schedule: &Schedule, side: Side, is_chosen: impl Fn(Replica) -> bool) -> Schedule {
    let mut confined = schedule.clone();
    let chosen = schedule.replicas().into_iter().filter(|&it| is_chosen(it));
    confined
        .sides
        .0
        .extend(chosen.map(|replica| (replica, side)));
    for step in &mut confined.steps {
        if let Step::Restart { replica, on } = step
            && is_chosen(*replica)
        {
            *on = None;
        }
    }
    confined
}
